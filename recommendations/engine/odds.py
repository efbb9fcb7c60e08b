"""Chances are scaled through their odds, so that none exceeds 1."""

import numpy as np

# It stays below 1 in `demand/packing.py` too, so that a chance of 1 there is always a registration.
SUREST = 0.999
ROUNDS = 4


def adding_up_to(chances: np.ndarray, students: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The chances, scaled so that each student's come close to their total. `students` says whose each chance is."""
    chances = chances.clip(max=SUREST)
    for _ in range(ROUNDS):
        sums = np.bincount(students, chances, len(totals)).clip(min=1e-6)
        odds = chances / (1 - chances) * (totals / sums)[students]
        chances = (odds / (1 + odds)).clip(max=SUREST)
    return chances
