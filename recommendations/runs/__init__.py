"""Runs: computing everyone's advice from the stored records, storing it, and publishing it."""
