"""What each view takes and gives. Every field is listed, so that nothing internal is exposed by accident."""
