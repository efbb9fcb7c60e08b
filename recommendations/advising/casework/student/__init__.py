"""One student on one page."""
