"""The chance that a student has no record after the advised term, without having graduated."""
