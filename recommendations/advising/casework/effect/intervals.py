"""Rates and differences with 95% intervals."""

from math import hypot, sqrt
from statistics import NormalDist
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def rate(successes: int, count: int) -> Estimate:
    """With Wilson's interval, which stays between 0 and 1 and holds for small groups."""
    value, pull = successes / count, _Z**2 / count
    centre = (value + pull / 2) / (1 + pull)
    margin = _Z * sqrt(value * (1 - value) / count + pull / (4 * count)) / (1 + pull)
    return Estimate(value, centre - margin, centre + margin)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Of two independent groups. For two Wilson intervals this is Newcombe's method."""
    value = first.value - second.value
    below = hypot(first.value - first.low, second.high - second.value)
    above = hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above)


def mean(value: float, variance: float, count: int) -> Estimate:
    margin = _Z * sqrt(variance / count)
    return Estimate(value, value - margin, value + margin)
