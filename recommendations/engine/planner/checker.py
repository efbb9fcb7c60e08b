"""Every problem of a plan. Students' edits and the solver's plans pass through this one check."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from recommendations.engine.catalogue import Availability
from recommendations.engine.degrees.academic import StandingStatus
from recommendations.engine.degrees.audit import Audit
from recommendations.engine.eligibility import Obstacle
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.planner.context import Draft, Facts, Placed, PlanContext
from recommendations.engine.planner.deadlines import as_problems, is_kept, open_deadlines
from recommendations.engine.planner.problems import NOTES, Problem, ProblemKind
from recommendations.engine.planner.suppositions import averages_out_of_reach, suppositions

__all__ = ["NOTES", "Check", "Problem", "ProblemKind", "check", "try_in"]


@dataclass(frozen=True)
class Check:
    """`places` has the courses that are still ahead, registered ones included, and `repeats` their further passes.

    `loads` has the credits of each term up to the last that is used. `of_courses` are the problems of single courses and
    terms, and `problems` those together with the degree's.
    """

    of_courses: list[Problem]
    notes: list[Problem]
    places: dict[str, int]
    repeats: list[Placed]
    loads: list[float]
    context: PlanContext

    @cached_property
    def planned(self) -> list[Placed]:
        """All passes that the plan adds to those under way."""
        return [*((name, at) for name, at in self.places.items() if name not in self.context.booked), *self.repeats]

    @cached_property
    def audit(self) -> Audit:
        return self.context.audit_with(self.planned)

    @cached_property
    def problems(self) -> list[Problem]:
        context = self.context
        if context.audit.academic.status == StandingStatus.BARRED:
            return [Problem(ProblemKind.BARRED), *self.of_courses]
        missed = (deadline for deadline in open_deadlines(context) if not is_kept(context, deadline, self.planned))
        averages = sorted(averages_out_of_reach(context, self.planned), key=lambda problem: problem.name)
        # While courses are missing from the plan, their grades may still lift an average.
        return [
            *self.of_courses,
            *as_problems(context, missed),
            *(averages if averages and not self.audit.lacks_courses else ()),
        ]

    @cached_property
    def suppositions(self) -> list[Problem]:
        return suppositions(self.context, self.planned, self.audit)

    @property
    def graduates(self) -> bool:
        return bool(self.audit.curricula) and not self.problems and not self.audit.lacks_courses


def check(context: PlanContext, draft: Draft) -> Check:
    """A course with a problem still counts for those after it, so that each problem is named once, at its cause."""
    found: list[Problem] = []
    places, repeats = dict.fromkeys(context.booked, 0), list[Placed]()
    entries = [*draft.courses.items(), *draft.repeats]
    for course_id, term in sorted(entries, key=lambda entry: (entry[0], context.place.get(entry[1], -1))):
        problem, place = _placed(context, course_id, term)
        found += [problem] if problem else []
        if place is None:
            continue
        if course_id not in places:
            places[course_id] = place
        elif context.is_repeatable(course_id) and (course_id, place) not in [*places.items(), *repeats]:
            repeats.append((course_id, place))
        else:
            found.append(Problem(ProblemKind.TWICE, course_id, term, others=(course_id,)))

    planned = [*((name, at) for name, at in places.items() if name not in context.booked), *repeats]
    ends = [*context.under_way.values(), *(place + context.span_of(name) for name, place in planned)]
    loads = context.carried[: max(ends, default=0)]
    before, beside = context.facts(planned, len(loads))
    for course_id, place in planned:
        for covered in range(place, min(place + context.span_of(course_id), len(loads))):
            loads[covered] += context.load_of(course_id)
        found += _of_course(context, draft, course_id, place, places, before, beside)
    found += [
        Problem(ProblemKind.OVERLOAD, term=context.terms[place], amount=load, limit=draft.limit)
        for place, load in enumerate(loads)
        if load > max(draft.limit, context.carried[place]) + TOLERANCE
    ]
    for course_id, span in context.under_way.items():
        found += [Problem(ProblemKind.TERM_OFF, course_id, term) for term in context.terms[:span] if term in draft.off]
    found.sort(key=lambda problem: context.place.get(problem.term, -1))
    notes = [problem for problem in found if problem.kind in NOTES]
    return Check([problem for problem in found if problem.kind not in NOTES], notes, places, repeats, loads, context)


def try_in(context: PlanContext, draft: Draft, term: str, course_ids: Iterable[str]) -> dict[str, list[Problem]]:
    """The problems and notes that each of these courses would have, if it alone were added to `term`."""
    checked, place = check(context, draft), context.place[term]
    before, beside = context.facts(checked.planned, place + 1)
    return {
        course_id: [Problem(ProblemKind(bar), course_id, term)]
        if (bar := context.barred(course_id))
        else [Problem(ProblemKind.TERM_GONE, course_id, term)]
        if context.place_of(course_id, term) is None
        else list(_of_course(context, draft, course_id, place, checked.places, before, beside))
        for course_id in course_ids
    }


def _placed(context: PlanContext, course_id: str, term: str) -> tuple[Problem | None, int | None]:
    """What keeps the course out of the term altogether, and its place if it is still to be taken there."""
    if course_id not in context.catalogue.index:
        return Problem(ProblemKind.NOT_IN_CATALOGUE, course_id, term), None
    bar, place = context.barred(course_id), context.place_of(course_id, term)
    if place is None:
        # The term has come. All is well if the course was taken, or need not be.
        was_taken = context.is_repeatable(course_id) and context.may_repeat[0, context.catalogue.index[course_id]]
        is_due = bar in (None, Obstacle.NO_ATTEMPTS) and not was_taken
        return Problem(ProblemKind.TERM_GONE, course_id, term) if is_due else None, None
    if bar == Obstacle.REGISTERED and (place == 0 or context.is_repeatable(course_id)):
        return None, place or None
    return Problem(ProblemKind(bar), course_id, term) if bar else None, place if bar in (
        None,
        Obstacle.NO_ATTEMPTS,
    ) else None


def _of_course(
    context: PlanContext, draft: Draft, course_id: str, place: int, places: dict[str, int], before: Facts, beside: Facts
) -> Iterator[Problem]:
    catalogue = context.catalogue
    course, term = catalogue.index[course_id], context.terms[place]
    rivals = sorted(catalogue.course_ids[rival] for rival in catalogue.clashes(course))
    if earlier := tuple(rival for rival in rivals if rival in places and (places[rival], rival) < (place, course_id)):
        yield Problem(ProblemKind.TWICE, course_id, term, others=earlier)
    covered = context.terms[place : place + context.span_of(course_id)]
    yield from (Problem(ProblemKind.TERM_OFF, course_id, off) for off in covered if off in draft.off)
    if context.offered[course, place] == Availability.NOT_OFFERED:
        published = (context.offered[:, place] == Availability.OFFERED).any()
        yield Problem(ProblemKind.NOT_OFFERED if published else ProblemKind.OUT_OF_SEASON, course_id, term)
    elif context.offered[course, place] == Availability.UNKNOWN:
        yield Problem(ProblemKind.MAY_NOT_RUN, course_id, term)
    kinds = (ProblemKind.PREREQUISITES, ProblemKind.COREQUISITES)
    for kind, rule, facts in zip(kinds, context.rules(course_id), (before, beside), strict=True):
        if lacking := context.unmet(rule, facts.possible[:, place]):
            yield Problem(kind, course_id, term, lacking)
        elif lacking := context.unmet(rule, facts.sure[:, place]):
            yield Problem(ProblemKind.UNCONFIRMED, course_id, term, lacking)
    if int(context.attempts[0, course]) + 1 == catalogue.max_attempts[course]:
        yield Problem(ProblemKind.LAST_ATTEMPT, course_id, term)
