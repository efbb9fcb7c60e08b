"""What people do with the advice."""
