"""Advisors' notes and their follow-ups."""
