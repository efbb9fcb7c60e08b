"""Finds the rows of one table in another."""

import numpy as np
import pandas as pd


def positions_among(rows: pd.DataFrame, others: pd.DataFrame, key: list[str]) -> np.ndarray:
    """For each of `rows`, the position of the last of `others` with the same key, or -1.

    The keys become numbers first, since a merge on their text would copy a million rows several times.
    """
    if others.empty or rows.empty:
        return np.full(len(rows), -1)
    numbers = np.zeros(len(others) + len(rows), np.int64)
    for column in key:
        codes, values = pd.concat([others[column], rows[column]]).factorize(use_na_sentinel=False)
        # Numbered afresh for each column, so that the product cannot overflow.
        numbers = pd.factorize(numbers * len(values) + codes)[0]
    positions = np.full(numbers.max() + 1, -1)
    np.maximum.at(positions, numbers[: len(others)], np.arange(len(others)))
    return positions[numbers[len(others) :]]
