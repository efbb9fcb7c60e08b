"""Degree progress and plans to graduation."""
