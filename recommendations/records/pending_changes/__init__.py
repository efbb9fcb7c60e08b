"""Changes of the records whose consequences, such as a new run, have not been dealt with yet."""
