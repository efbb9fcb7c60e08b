"""The operations, by topic. Each module declares the shapes of its answers, and shows nothing that they do not name."""
