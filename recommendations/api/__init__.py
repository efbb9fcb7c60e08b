"""The REST API, over the functions that the pages call."""
