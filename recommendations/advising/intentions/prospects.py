"""What follows from one student's records alone. A process keeps it between their requests."""

from collections.abc import Collection, Mapping

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.current_courses.expectations import Expectations
from recommendations.engine.degrees.overview import Overview, overview_of
from recommendations.engine.history import History
from recommendations.engine.planner.context import PlanContext
from recommendations.engine.remaining import RemainingWork
from recommendations.runs.histories import kept_per_catalogue


class Prospects:
    """Each method supposes that the courses in progress are passed, all but the `retakes`. Do not change its answer."""

    def __init__(self, history: History, results: Mapping[str, str]) -> None:
        self._history, self._results = history, results
        self._eligibilities = {frozenset[str](): PlanContext(history, results)}
        self._overviews: dict[frozenset[str], Overview] = {}
        self._work: dict[frozenset[str], RemainingWork] = {}

    def eligibility(self, retakes: Collection[str] = ()) -> PlanContext:
        if (key := frozenset(retakes)) not in self._eligibilities:
            history = Expectations(self._history, {}, dict.fromkeys(key, False)).expected_history()
            self._eligibilities[key] = PlanContext(history, self._results)
        return self._eligibilities[key]

    def overview(self, retakes: Collection[str] = ()) -> Overview:
        if (key := frozenset(retakes)) not in self._overviews:
            self._overviews[key] = overview_of(self.eligibility(key))
        return self._overviews[key]

    def work(self, retakes: Collection[str]) -> RemainingWork:
        if (key := frozenset(retakes)) not in self._work:
            self._work[key] = RemainingWork(self.eligibility(key), self.overview(key))
        return self._work[key]


def prospects_of(history: History, results: Mapping[str, str]) -> Prospects:
    """`history` is one student's, and is a new object once their records change. `results` are as for `PlanContext`."""
    return _kept(history.catalogue, history, frozenset(results.items()))


@kept_per_catalogue
def _kept(catalogue: Catalogue, history: History, results: frozenset[tuple[str, str]]) -> Prospects:
    return Prospects(history, dict(results))
