"""Figures about a whole programme."""
