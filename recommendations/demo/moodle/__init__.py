"""A stand-in for Moodle that signs real launches: for the demo, browser tests and load tests."""
