"""The fewest terms that have room for some courses, going by their sizes alone."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import inf

from recommendations.engine.linear import TOLERANCE

# So many of the commonest sizes of course are tried as the unit to count in.
UNITS_TRIED = 6


def terms_to_hold(amount: float, rooms: Sequence[float]) -> float:
    """How many of the first terms have this much room together. It may be infinite."""
    return next((count for count, room in enumerate(accumulate([0, *rooms])) if room >= amount - TOLERANCE), inf)


def terms_for_sizes(rooms: Sequence[float], certain: Counter[float], optional: Counter[float], credits: float) -> float:
    """For all the `certain` courses, and `optional` ones of so many `credits`. Both say how many there are of each size.

    A term of 9 credits holds only 8 if all courses have 2 or 4. Counting whole units of one size shows such waste.
    """
    units = [size for size, _ in (certain + optional).most_common(UNITS_TRIED) if size]
    return max((_terms_counting_in(unit, rooms, certain, optional, credits) for unit in units), default=0)


def _terms_counting_in(
    unit: float, rooms: Sequence[float], certain: Counter[float], optional: Counter[float], credits: float
) -> float:
    def units_in(size: float) -> float:
        return (max(size, 0) + TOLERANCE) // unit

    needed = sum(units_in(size) * count for size, count in certain.items())
    # At best, the credits come from the courses that have the fewest units for their size.
    for size in sorted(filter(None, optional), key=lambda size: units_in(size) / size):
        taken = min(credits, size * optional[size])
        needed, credits = needed + taken / size * units_in(size), credits - taken
    return terms_to_hold(needed, [units_in(room) for room in rooms])
