"""Where a course could count towards several requirements, the one where it helps most."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from recommendations.engine.linear import Model

SECONDS = 2.0


class Offer(NamedTuple):
    """A course's credits, the requirements that would take them, and its stage: the lower, the surer."""

    credits: float
    groups: tuple[int, ...]
    stage: int


def allocate(offers: Mapping[str, Offer], needs: Sequence[float]) -> dict[str, int]:
    """Each course's requirement, so that the fewest credits are missing, and then the surest ones count most."""
    if all(len(offer.groups) == 1 for offer in offers.values()):
        return {course: offer.groups[0] for course, offer in offers.items()}
    shares = _shares(tuple(sorted(Counter(offers.values()).items())), tuple(needs))
    places = {offer: iter(groups) for offer, groups in shares.items()}
    return {course: next(places[offer]) for course, offer in sorted(offers.items())}


@lru_cache(maxsize=4096)
def _shares(counts: tuple[tuple[Offer, int], ...], needs: tuple[float, ...]) -> dict[Offer, list[int]]:
    """Courses that make the same offer are interchangeable, which keeps the program tiny and lets students share it."""
    model, given = Model(), dict[Offer, dict[int, int]]()
    for offer, count in counts:
        # Of two requirements that gain as much, the one listed first gets the course.
        given[offer] = {group: model.variable(cost=group * 1e-4, upper=count) for group in offer.groups}
        model.require(dict.fromkeys(given[offer].values(), 1), count, count)
    stages = sorted({offer.stage for offer, _ in counts})
    for stage in stages:
        for group, need in enumerate(needs):
            covered = model.variable(cost=-1000 if stage == stages[-1] else -1, upper=need, whole=False)
            paid = {to[group]: offer.credits for offer, to in given.items() if group in to and offer.stage <= stage}
            model.require(paid | {covered: -1}, low=0)
    values = model.solve(SECONDS).values
    if values is None:
        return {offer: [offer.groups[0]] * count for offer, count in counts}
    return {offer: [g for g, share in to.items() for _ in range(round(values[share]))] for offer, to in given.items()}
