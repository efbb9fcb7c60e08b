"""A plan laid out by term and checked against today's records.

Show one, read-only, with `{% include "plans/_plan.html" with board=board_of(plan) %}`.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from recommendations.advising.plans import wording
from recommendations.advising.plans.models import Plan

if TYPE_CHECKING:
    from recommendations.advising.plans.situation import Situation
    from recommendations.engine.planner.checker import Check
    from recommendations.engine.planner.context import Draft


class Entry(NamedTuple):
    """A course on the board. `problems` and `notes` are translated sentences."""

    course_id: str
    title: str
    term: str
    credits: float | None
    requirement: str
    pinned: bool
    registered: bool
    problems: list[str]
    notes: list[str]

    @property
    def anchor(self) -> str:
        return anchor_of(self.course_id)


class Column(NamedTuple):
    term: str
    off: bool
    credits: float
    entries: list[Entry]
    problems: list[str]

    @property
    def anchor(self) -> str:
        return anchor_of(self.term, "term")


class Finding(NamedTuple):
    """A sentence, and the id of the element that it is about."""

    text: str
    anchor: str


@dataclass(frozen=True)
class Board:
    """`stranded` has the courses that are in no term ahead. `gaps` say what the plan leaves out of the requirements.

    `graduation` is the last term of a plan that `graduates`; it is None too where nothing is left to take.
    `broken` means that a change in the records, not an edit, has brought a problem or a gap.
    """

    plan: Plan
    limit: float
    columns: list[Column]
    stranded: list[Entry]
    problems: list[Finding]
    gaps: list[str]
    # The titles of required courses that seem to have been met elsewhere.
    unconfirmed: list[str]
    graduates: bool
    graduation: str | None
    broken: bool
    check: "Check"

    @property
    def credits(self) -> float:
        return sum(self.check.loads)

    @property
    def semesters(self) -> int:
        return len(self.check.loads)


def anchor_of(name: str, kind: str = "course") -> str:
    """An element id for a name that may hold any character."""
    return f"{kind}-{name.encode(errors='replace').hex()}"


def board_of(plan: Plan, situation: "Situation | None" = None, draft: "Draft | None" = None) -> Board:
    """The plan as it is stored or, with `draft`, as it would be."""
    from recommendations.advising.plans.situation import Situation, unforeseen
    from recommendations.engine.planner.checker import check

    situation = situation or Situation(plan.student)
    outlook, title, shown = situation.outlook, situation.catalogue.title, draft or situation.draft(plan)
    checked = check(outlook, shown)
    problems, notes, findings = defaultdict(list), defaultdict(list), []
    for problem in checked.problems:
        anchor = anchor_of(problem.course_id) if problem.course_id else anchor_of(problem.term, "term")
        findings.append(Finding(wording.sentence(problem, title), anchor))
        problems[anchor].append(findings[-1].text)
    for note in checked.notes:
        notes[note.course_id].append(wording.sentence(note, title))
    counts_for = {
        course_id: requirement.name
        for requirement in reversed(checked.audit.requirements)
        for item in requirement.items
        for course_id in item.through or [item.course_id]
    }

    def entry(course_id: str, term: str) -> Entry:
        registered = course_id in outlook.booked and term == outlook.terms[0]
        return Entry(
            course_id,
            title(course_id),
            term,
            outlook.credits_of(course_id) if course_id in outlook.catalogue.index else None,
            counts_for.get(course_id, ""),
            course_id in shown.pins and not registered,
            registered,
            [] if registered else problems[anchor_of(course_id)],
            notes[course_id],
        )

    placed = {*shown.courses.items(), *((course_id, outlook.terms[0]) for course_id in outlook.booked)}
    entries = sorted((entry(*pair) for pair in placed), key=lambda e: (not e.registered, e.requirement, e.course_id))
    ahead = [one for one in entries if outlook.place_of(one.course_id, one.term) is not None]
    used = [outlook.place.get(term, 0) for term in (*shown.off, *(term for _, term in placed))]
    columns = [
        Column(
            term,
            term in shown.off,
            checked.loads[place] if place < len(checked.loads) else 0,
            [one for one in ahead if one.term == term],
            problems[anchor_of(term, "term")],
        )
        for place, term in enumerate(outlook.terms[: max(used, default=0) + 1])
    ]
    return Board(
        plan,
        shown.limit,
        columns,
        [one for one in entries if one.problems and one not in ahead],
        findings,
        [wording.gap(requirement, title) for requirement in checked.audit.requirements if requirement.missing],
        [title(course_id) for course_id in checked.audit.unconfirmed],
        checked.graduates,
        outlook.terms[len(checked.loads) - 1] if checked.graduates and checked.loads else None,
        draft is None and bool(unforeseen(plan, checked)),
        checked,
    )
