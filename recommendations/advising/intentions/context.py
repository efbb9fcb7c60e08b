"""A student's set for next term, from their records and their intentions.

The *suggestion* is the run's set under today's records and the choices of the student and their advisor. Without a
main plan, that is the *set*. With one, the set is the plan's first term, and a different suggestion is only offered.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from recommendations.advising.guidance.models import Choice, LastSeen
from recommendations.advising.intentions.planning import Planner
from recommendations.advising.intentions.records import StudentRecords
from recommendations.advising.intentions.stated import Intentions
from recommendations.engine.errors import InputError
from recommendations.engine.planner.solver import Solution
from recommendations.engine.steering.preferences import Load, Preferences
from recommendations.engine.steering.selection import SteeredSet, Wishes
from recommendations.engine.timetable.weeks import WeekPlanner
from recommendations.engine.vocabulary import WaiverKind
from recommendations.records.models import Institution, Student, Term

# Inside `reading_once`, by student id: the records that have been read.
_read: ContextVar[dict[str, StudentRecords]] = ContextVar("records_read")


@dataclass(frozen=True, eq=False)
class StudentContext:
    """All but `planner` needs `records.has_advice`."""

    records: StudentRecords
    intentions: Intentions

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.records, self.intentions)

    @property
    def week(self) -> WeekPlanner:
        return self.planner.week

    @cached_property
    def preferences(self) -> Preferences:
        steering = self.intentions.steering
        weights = tuple(steering.weights)
        if weights and not self.records.grades_allowed:
            # An order by expected grade would give away what the institution has turned off: the run's share stays.
            share = self.records.run_options.weights[2]
            weights = (*weights[:2], sum(weights[:2]) * share / (1 - share)) if share < 1 else ()
        return Preferences(weights, tuple(steering.departments), Load(steering.load))

    @cached_property
    def selection(self) -> SteeredSet:
        records, intentions = self.records, self.intentions
        retakes = [course_id for course_id in records.retakes if course_id in records.expectations.stated]
        wanted = [
            c
            for c in dict.fromkeys([*retakes, *intentions.recommended, *intentions.pins])
            if c not in intentions.kept_out
        ]
        substitutes = {
            waiver.course_id: waiver.replaces_id
            for waiver in records.waivers
            if waiver.kind == WaiverKind.SUBSTITUTE and waiver.replaces_id
        }
        unwanted = intentions.kept_out | records.eligibility.ended
        wishes = Wishes(self.preferences, wanted, intentions.additions, unwanted, substitutes)
        return records.worked_out(_steered_set, records, self.week, wishes)

    @cached_property
    def last_seen(self) -> LastSeen | None:
        """As it was when it was first asked for."""
        return LastSeen.objects.filter(student=self.records.student).first()

    @property
    def suggestion(self) -> list[str]:
        return self.selection.chosen

    @cached_property
    def course_set(self) -> list[str]:
        """The set, the best course first. Registered courses are not part of it."""
        plan = self.intentions.main_plan
        return self.selection.in_order(self.planner.first_term(plan)) if plan else self.suggestion

    @property
    def takes_term_off(self) -> bool:
        plan = self.intentions.main_plan
        return plan is not None and self.records.term in plan.terms_off

    @property
    def follows_suggestion(self) -> bool:
        return not self.takes_term_off and set(self.course_set) == set(self.suggestion)

    def load_of(self, course_ids: Collection[str]) -> float:
        """The term's credits with these courses, as a plan counts them: registered ones too, and a share of a long course."""
        expected = self.records.expected
        return float(expected.carried[0] + sum(map(expected.load_of, course_ids)))

    def supposing(self, intentions: Intentions) -> "StudentContext":
        return StudentContext(self.records, intentions)

    def with_load(self, load: Load) -> "StudentContext":
        return self.supposing(self.intentions.with_steering(load=load))

    def set_after(
        self, after: "StudentContext", joining: Collection[str] = (), leaving: Collection[str] = ()
    ) -> list[str]:
        """The set once the student's intentions are those of `after`.

        A set that was the suggestion becomes the new suggestion, with or without a plan. A plan that has gone its own
        way changes only by the courses `joining` and `leaving`, and by what their rules demand.
        """
        return after.suggestion if self.follows_suggestion else self.edited_set(after, joining, leaving)

    def edited_set(self, after: "StudentContext", joining: Collection[str], leaving: Collection[str]) -> list[str]:
        return after.selection.edited(self.course_set, () if self.takes_term_off else joining, leaving)

    def with_choice(
        self, course_id: str, kind: Choice.Kind, instead_of: str | None = None
    ) -> tuple["StudentContext", list[str]]:
        """The context and the set if the student made this choice."""
        after = self.supposing(self.intentions.with_choice(course_id, kind, instead_of))
        if kind in Choice.REFUSALS:
            return after, self.set_after(after, leaving=[course_id])
        return after, self.set_after(after, joining=[course_id], leaving=[instead_of] if instead_of else [])

    def plan_after(self, after: "StudentContext", course_set: Collection[str], polish: bool = True) -> Solution:
        """The main plan, or a new one, carried on to graduation from this set.

        It is as short as the pace allows, unless the student has spread their plan over more terms by hand.
        Without `polish` it ends in the same term, but its other terms may differ from those that would be stored.
        """
        plan = self.intentions.main_plan
        shortest = after.planner.completed(plan, course_set, polish=polish)
        # Telling whether a plan is spread out takes a search, which is spared unless the plan would get shorter.
        if plan and shortest.draft and shortest.terms < self.planner.length(plan) and self._is_spread_out:
            return after.planner.completed(plan, course_set, shorten=False)
        return shortest

    @cached_property
    def _is_spread_out(self) -> bool:
        plan = self.intentions.main_plan
        return plan is not None and self.planner.is_spread_out(plan)


def _steered_set(records: StudentRecords, week: WeekPlanner, wishes: Wishes) -> SteeredSet:
    options, is_stated = records.run_options, bool(records.stated_limit)
    is_mix = options.method == "hybrid"
    return SteeredSet(
        records.work, records.rows, records.run_set, records.limit, is_stated, options.weights, week, is_mix, wishes
    )


@contextmanager
def reading_once() -> Iterator[None]:
    """For a change and the page that shows it: they share one reading of the records. Intentions are read each time."""
    token = _read.set({})
    try:
        yield
    finally:
        _read.reset(token)


def records_anew(student: Student) -> StudentRecords:
    """Read now, even inside `reading_once`, as they must be once the student's expectations have changed."""
    _read.get({})[student.pk] = records = StudentRecords(student)
    return records


def context_of(student: Student) -> StudentContext | None:
    """None while the institution has no grade scale or no terms."""
    try:
        records = _read.get({}).get(student.pk) or records_anew(student)
    except InputError:
        if Institution.objects.exists() and Term.objects.exists():
            raise
        return None
    return StudentContext(records, Intentions.read(student, records.term, bool(records.timetable)))


def required_context_of(student: Student) -> StudentContext:
    if (context := context_of(student)) is None:
        raise InputError(
            _("Your university has not loaded its courses and results yet. Come back later, or ask your advisor.")
        )
    return context
