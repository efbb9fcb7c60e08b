"""The synthetic university and the stand-in Moodle."""
