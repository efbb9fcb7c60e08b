"""Courserec's speed, measured against its goals: `python -m benchmarks`."""
