"""Compares files with what is stored, and stores the difference. `service` is the way in."""
