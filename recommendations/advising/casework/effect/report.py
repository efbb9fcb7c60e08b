"""Did it help? Three comparisons over the whole institution, of which only the lottery's shows a cause.

Each counts a student once a term. Students who opted out of training are left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from django.core.cache import cache
from django.db.models import Avg, Count, Exists, OuterRef, Q, QuerySet, Sum, Variance

from recommendations.advising.casework.effect import intervals
from recommendations.advising.casework.effect.intervals import Estimate
from recommendations.advising.casework.models import AdvisedSet, FlagEpisode, Lot, Lottery
from recommendations.runs.published import risk_is_hidden

# With fewer students than this in either group, a comparison says "too few to tell".
FEWEST = 30
_CACHE_KEY, _KEPT_SECONDS = "did-it-help", 24 * 3600


class Verdict(StrEnum):
    TOO_FEW = "too_few"
    UNCLEAR = "unclear"
    HELPED = "helped"
    HARMED = "harmed"


@dataclass(frozen=True)
class ComparedGroup:
    """One side of a comparison. Rates are from 0 to 1."""

    students: int
    came_back: Estimate
    # How many were expected to come back, by their risk at the time.
    predicted: float | None = None
    # In the lottery: how many of them an advisor reached that term, for whatever flag.
    reached: float | None = None
    # For the sets: the mean share of their courses that they passed that term.
    passed: Estimate | None = None


@dataclass(frozen=True)
class Comparison:
    """`first` was reached, was flagged by lot, or followed the set. `second` was not, or did not."""

    first: ComparedGroup
    second: ComparedGroup

    @property
    def difference(self) -> Estimate:
        return intervals.difference(self.first.came_back, self.second.came_back)


@dataclass(frozen=True)
class EffectReport:
    """A comparison is None where there are too few to tell."""

    lottery_enabled: bool
    lottery: Comparison | None
    outreach: Comparison | None
    advice: Comparison | None

    @property
    def verdict(self) -> Verdict:
        """It rests on the lottery alone: advisors choose whom to reach, and students whether to follow advice."""
        if self.lottery is None:
            return Verdict.TOO_FEW
        effect = self.lottery.difference
        return Verdict.HELPED if effect.low > 0 else Verdict.HARMED if effect.high < 0 else Verdict.UNCLEAR


def effect_report() -> EffectReport:
    comparisons = cache.get(_CACHE_KEY) or count_afresh()
    return EffectReport(Lottery.objects.filter(enabled=True).exists(), **comparisons)


def count_afresh() -> dict[str, Comparison | None]:
    """The comparisons are kept between screenings, which alone add outcomes. Counting all terms is too slow for a page."""
    lots = Lot.objects.filter(came_back__isnull=False, student__no_training=False)
    sets = AdvisedSet.objects.filter(came_back__isnull=False, share_passed__isnull=False, student__no_training=False)
    comparisons = {
        "lottery": _compared(*(_drawn(lots.filter(flagged=flagged)) for flagged in (True, False))),
        "outreach": _compared(*_by_contact()),
        "advice": _compared(*(_advised(sets.filter(followed=followed)) for followed in (True, False))),
    }
    cache.set(_CACHE_KEY, comparisons, _KEPT_SECONDS)
    return comparisons


def forget_counts() -> None:
    """Call this when a student may no longer be counted, or an outcome has changed."""
    cache.delete(_CACHE_KEY)


def _compared(first: ComparedGroup | None, second: ComparedGroup | None) -> Comparison | None:
    return Comparison(first, second) if first and second else None


def _drawn(lots: QuerySet[Lot]) -> ComparedGroup | None:
    """Everyone counts as they were drawn, reached or not. Leaving out those who were not would spoil the fairness."""
    contacts = FlagEpisode.objects.filter(flag__student=OuterRef("student"), term=OuterRef("term"))
    count, back = lots.count(), lots.filter(came_back=True).count()
    if count < FEWEST:
        return None
    reached = lots.filter(Exists(contacts.exclude(contacted_at=None))).count()
    return ComparedGroup(count, intervals.rate(back, count), reached=reached / count)


def _by_contact() -> Iterator[ComparedGroup | None]:
    """Flagged students who were reached in a term, and then the others. Each counts with their first risk of the term."""
    episodes = FlagEpisode.objects.counted().filter(came_back__isnull=False).exclude(risk_is_hidden("flag__student"))
    same_term = FlagEpisode.objects.filter(flag__student=OuterRef("flag__student"), term=OuterRef("term"))
    earlier = same_term.filter(pk__lt=OuterRef("pk"), risk__isnull=False)
    first = episodes.filter(~Exists(earlier), risk__isnull=False)
    sums = {"students": Count("pk"), "back": Count("pk", filter=Q(came_back=True)), "risks": Sum("risk", default=0)}
    everyone = first.aggregate(**sums)
    reached = first.filter(Exists(same_term.exclude(contacted_at=None))).aggregate(**sums)
    for group in (reached, {name: everyone[name] - reached[name] for name in sums}):
        count = group["students"]
        if count < FEWEST:
            yield None
        else:
            yield ComparedGroup(count, intervals.rate(group["back"], count), predicted=1 - group["risks"] / count)


def _advised(sets: QuerySet[AdvisedSet]) -> ComparedGroup | None:
    found = sets.aggregate(
        students=Count("pk"),
        back=Count("pk", filter=Q(came_back=True)),
        with_risk=Count("risk"),
        mean_risk=Avg("risk"),
        passed=Avg("share_passed"),
        spread=Variance("share_passed"),
    )
    if (count := found["students"]) < FEWEST:
        return None
    return ComparedGroup(
        count,
        intervals.rate(found["back"], count),
        predicted=1 - found["mean_risk"] if found["with_risk"] >= max(FEWEST, 0.9 * count) else None,
        passed=intervals.mean(found["passed"], found["spread"], count),
    )
