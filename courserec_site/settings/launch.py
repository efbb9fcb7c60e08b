"""Launches and their cookies."""
