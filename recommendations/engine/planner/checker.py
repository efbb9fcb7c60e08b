"""Every problem of a plan. Students' edits and the solver's plans pass through this one check."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from recommendations.engine.catalogue import Availability
from recommendations.engine.eligibility import Obstacle
from recommendations.engine.expressions import Rule
from recommendations.engine.planner.audit import Audit
from recommendations.engine.planner.context import TOLERANCE, Draft, Facts, PlanContext


class Kind(StrEnum):
    # What breaks a plan.
    NOT_IN_CATALOGUE = "not_in_catalogue"
    TERM_GONE = "term_gone"
    PASSED = "passed"
    DONE = "done"
    IN_PROGRESS = "in_progress"
    REGISTERED = "registered"
    MET_ELSEWHERE = "met_elsewhere"
    EQUIVALENT = "equivalent"
    NO_ATTEMPTS = "no_attempts"
    TWICE = "twice"
    TERM_OFF = "term_off"
    NOT_OFFERED = "not_offered"
    OUT_OF_SEASON = "out_of_season"
    PREREQUISITES = "prerequisites"
    COREQUISITES = "corequisites"
    OVERLOAD = "overload"
    # What is only worth knowing.
    UNCONFIRMED = "unconfirmed"
    MAY_NOT_RUN = "may_not_run"
    LAST_ATTEMPT = "last_attempt"
    # What keeps the solver from any plan.
    NO_CURRICULUM = "no_curriculum"
    NEVER_OFFERED = "never_offered"
    TOO_LARGE = "too_large"
    OUT_OF_REACH = "out_of_reach"
    LOOP = "loop"
    TOO_FEW_CREDITS = "too_few_credits"
    PINNED_TOO_EARLY = "pinned_too_early"
    PINS = "pins"
    TOO_LONG = "too_long"
    OUT_OF_TIME = "out_of_time"


NOTES = {Kind.UNCONFIRMED, Kind.MAY_NOT_RUN, Kind.LAST_ATTEMPT}


@dataclass(frozen=True)
class Problem:
    """`rule` is what is lacking. `name` is a requirement or a second term, and `amount` is set against `limit`."""

    kind: Kind
    course_id: str = ""
    term: str = ""
    rule: Rule | None = None
    others: tuple[str, ...] = ()
    name: str = ""
    amount: float = 0
    limit: float = 0


@dataclass(frozen=True)
class Check:
    """`places` has the courses that are still ahead, registered ones included, as positions in `PlanContext.terms`.

    `loads` has the credits of each term up to the last that is used.
    """

    problems: list[Problem]
    notes: list[Problem]
    places: dict[str, int]
    loads: list[float]
    context: PlanContext

    @cached_property
    def audit(self) -> Audit:
        return Audit(self.context, [name for name in self.places if name not in self.context.booked])

    @property
    def graduates(self) -> bool:
        return bool(self.audit.requirements) and not self.problems and not self.audit.missing


def check(context: PlanContext, draft: Draft) -> Check:
    """A course with a problem still counts for those after it, so that each problem is named once, at its cause."""
    found, places = [], {}
    for course_id, term in sorted(draft.courses.items()):
        if course_id not in context.catalogue.index:
            found.append(Problem(Kind.NOT_IN_CATALOGUE, course_id, term))
            continue
        bar, place = context.barred(course_id), context.place_of(course_id, term)
        if place is None:
            # The term has come. All is well if the course was taken, or need not be.
            if bar in (None, Obstacle.NO_ATTEMPTS):
                found.append(Problem(Kind.TERM_GONE, course_id, term))
        elif (bar, place) != (Obstacle.REGISTERED, 0):
            if bar:
                found.append(Problem(Kind(bar), course_id, term))
            if bar in (None, Obstacle.NO_ATTEMPTS):
                places[course_id] = place

    count = max(places.values(), default=0 if context.booked else -1) + 1
    before, beside = context.facts(places, count)
    loads = [context.booked_credits * (place == 0) for place in range(count)]
    for course_id, place in places.items():
        loads[place] += context.credits_of(course_id)
        found += _of_course(context, draft, course_id, places, before, beside)
    found += [
        Problem(Kind.OVERLOAD, term=context.terms[place], amount=loads[place], limit=draft.limit)
        for place in sorted(set(places.values()))
        if loads[place] > draft.limit + TOLERANCE
    ]
    if context.terms[0] in draft.off:
        found += [Problem(Kind.TERM_OFF, course_id, context.terms[0]) for course_id in context.booked]
    found.sort(key=lambda problem: context.place.get(problem.term, -1))
    return Check(
        [problem for problem in found if problem.kind not in NOTES],
        [problem for problem in found if problem.kind in NOTES],
        dict.fromkeys(context.booked, 0) | places,
        loads,
        context,
    )


def try_in(context: PlanContext, draft: Draft, term: str, course_ids: Iterable[str]) -> dict[str, list[Problem]]:
    """The problems and notes that each of these courses would have, if it alone were added to `term`."""
    places, place = check(context, draft).places, context.place[term]
    before, beside = context.facts(places, place + 1)
    return {
        course_id: [Problem(Kind(bar), course_id, term)]
        if (bar := context.barred(course_id))
        else [Problem(Kind.TERM_GONE, course_id, term)]
        if context.place_of(course_id, term) is None
        else list(_of_course(context, draft, course_id, places | {course_id: place}, before, beside))
        for course_id in course_ids
    }


def _of_course(
    context: PlanContext, draft: Draft, course_id: str, places: dict[str, int], before: Facts, beside: Facts
) -> Iterator[Problem]:
    catalogue, place = context.catalogue, places[course_id]
    course, term = catalogue.index[course_id], context.terms[place]
    twins = sorted(catalogue.course_ids[twin] for twin in catalogue.equivalent_to.get(course, ()))
    if earlier := tuple(twin for twin in twins if twin in places and (places[twin], twin) < (place, course_id)):
        yield Problem(Kind.TWICE, course_id, term, others=earlier)
    if term in draft.off:
        yield Problem(Kind.TERM_OFF, course_id, term)
    if context.offered[course, place] == Availability.NOT_OFFERED:
        published = (context.offered[:, place] == Availability.OFFERED).any()
        yield Problem(Kind.NOT_OFFERED if published else Kind.OUT_OF_SEASON, course_id, term)
    elif context.offered[course, place] == Availability.UNKNOWN:
        yield Problem(Kind.MAY_NOT_RUN, course_id, term)
    kinds = (Kind.PREREQUISITES, Kind.COREQUISITES)
    for kind, rule, facts in zip(kinds, context.rules(course_id), (before, beside), strict=True):
        if lacking := context.unmet(rule, facts.possible[:, place]):
            yield Problem(kind, course_id, term, lacking)
        elif lacking := context.unmet(rule, facts.sure[:, place]):
            yield Problem(Kind.UNCONFIRMED, course_id, term, lacking)
    if int(context.attempts[0, course]) + 1 == catalogue.institution.max_attempts:
        yield Problem(Kind.LAST_ATTEMPT, course_id, term)
