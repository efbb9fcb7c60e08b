"""What the engine said, and when."""
