"""Flags: what raises them, how they keep their identity, and what advisors do with them."""
