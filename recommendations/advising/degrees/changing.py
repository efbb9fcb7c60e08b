"""What if I change: another programme, or one more. Nothing here is saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import gettext as _

from recommendations.advising.degrees.outline import CourseLine, Outline, course_line, outline_of
from recommendations.advising.intentions.context import StudentContext
from recommendations.advising.plans.wording import sentence
from recommendations.engine.curricula import Curriculum
from recommendations.engine.degrees import changes
from recommendations.engine.errors import InputError
from recommendations.engine.planner.solver import Solution
from recommendations.engine.vocabulary import ProgrammeKind


class ProgrammeChoice(NamedTuple):
    programme: str
    title: str
    kind: ProgrammeKind


class NearMinor(NamedTuple):
    """A minor that `courses` more would complete, and the titles of the courses that would bring it nearer."""

    programme: str
    title: str
    courses: int
    options: list[str]


@dataclass(frozen=True)
class Graduation:
    """Under the student's choices. `last_term` is None where nothing is left to take, or no way was `found`."""

    found: bool
    last_term: str | None
    terms: int
    credits_missing: float
    blockers: list[str]


@dataclass(frozen=True)
class Comparison:
    """`counted` would count for the new programme, and `lost` would stop counting for any requirement but a total."""

    programme: str
    title: str
    replace: bool
    before: Graduation
    after: Graduation
    counted: list[CourseLine]
    lost: list[CourseLine]
    outline: Outline

    @property
    def extra_terms(self) -> int | None:
        return self.after.terms - self.before.terms if self.before.found and self.after.found else None


def programme_choices(context: StudentContext) -> list[ProgrammeChoice]:
    found = changes.programme_choices(context.records.eligibility)
    return sorted((ProgrammeChoice(one.programme, one.title, one.kind) for one in found), key=lambda one: one.title)


def near_minors(context: StudentContext) -> list[NearMinor]:
    title = context.records.catalogue.title
    return [
        NearMinor(minor.programme, minor.title, minor.courses, list(map(title, minor.options)))
        for minor in changes.near_minors(context.records.eligibility)
    ]


def compare(context: StudentContext, programme: str, replace: bool) -> Comparison:
    """With `replace`, the programme takes the place of the student's main one. Otherwise it is added."""
    choice = next((one for one in programme_choices(context) if one.programme == programme), None)
    if choice is None:
        raise InputError(_("Choose one of the programmes that are open to you."))
    if replace and choice.kind != ProgrammeKind.DEGREE:
        raise InputError(_("%(title)s can be added to a degree, but cannot replace one.") % {"title": choice.title})
    catalogue, change = context.records.catalogue, changes.what_if(context.records.eligibility, programme, replace)

    def graduation(solution: Solution, missing: float) -> Graduation:
        blockers = [sentence(problem, catalogue.title) for problem in solution.blockers]
        return Graduation(solution.draft is not None, solution.last_term, solution.terms, missing, blockers)

    before, after = _ways_to_graduate(context, change.curricula, replace)
    return Comparison(
        programme,
        choice.title,
        replace,
        before=graduation(before, change.before.missing),
        after=graduation(after, change.after.missing),
        counted=[course_line(item, catalogue) for item in change.counted],
        lost=[course_line(item, catalogue) for item in change.lost],
        outline=outline_of(change.after),
    )


def _ways_to_graduate(
    context: StudentContext, curricula: Sequence[Curriculum], replace: bool
) -> tuple[Solution, Solution]:
    """Without and with the change. The first ends in the term that the student's other pages give."""
    planner, plan = context.planner, context.intentions.main_plan
    course_set = context.course_set if context.records.has_advice and not context.takes_term_off else None
    before = planner.as_it_stands(plan) if plan else None
    if before is None:
        before = planner.in_programmes(plan, context.records.history.curricula(), course_set)
    after = planner.in_programmes(plan, curricula, None if replace else course_set)
    # A plan that is spread out has room for an addition, which does not make it shorter.
    has_room = not replace and before.draft and after.draft and after.terms < before.terms
    return before, before if has_room else after
