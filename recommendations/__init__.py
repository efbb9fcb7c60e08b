"""Course advice and dropout early warning, from grade records."""

__version__ = "1.1.0"
