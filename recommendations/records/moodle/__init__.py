"""Records and activity read from Moodle's web services."""
