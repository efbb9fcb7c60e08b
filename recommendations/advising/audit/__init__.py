"""Who saw whose record."""
