"""Course advice and dropout early warning, from grade records."""
