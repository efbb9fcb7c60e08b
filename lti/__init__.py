"""LTI 1.3, the protocol alone. It knows nothing of students."""
