"""Concerns that teachers raise about the students in their courses. Each becomes a flag for the advisors."""
