"""A plan laid out by term and checked against today's records.

Show one, read-only, with `{% include "plans/_plan.html" with board=board_of(plan) %}`.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.advising.guidance.shapes import Statement
from recommendations.advising.guidance.week.clashes import clashes_in
from recommendations.advising.intentions.context import StudentContext, required_context_of
from recommendations.advising.plans import wording
from recommendations.advising.plans.models import Plan
from recommendations.engine.degrees.wording import Wording
from recommendations.engine.planner.checker import Check
from recommendations.engine.planner.context import Draft
from recommendations.engine.planner.problems import ProblemKind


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
    # A further pass of a course that is repeated for credit.
    repeat: bool = False

    @property
    def anchor(self) -> str:
        return anchor_of(f"{self.course_id} {self.term}", "repeat") if self.repeat else anchor_of(self.course_id)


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
    """`stranded` has the courses that need a new term. `gaps` say what the plan leaves out of the requirements.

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
    # What the plan takes for granted beyond passing every course, such as a grade.
    suppositions: list[str]
    graduates: bool
    graduation: str | None
    broken: bool
    check: Check

    @property
    def credits(self) -> float:
        return sum(self.check.loads)

    @property
    def semesters(self) -> int:
        return len(self.check.loads)


def anchor_of(name: str, kind: str = "course") -> str:
    """An element id for a name that may hold any character."""
    return f"{kind}-{name.encode(errors='replace').hex()}"


def board_of(plan: Plan, context: StudentContext | None = None, draft: Draft | None = None) -> Board:
    """The plan as it is stored or, with `draft`, as it would be."""
    context = context or required_context_of(plan.student)
    planner, title = context.planner, context.records.catalogue.title
    stored = planner.stored_draft(plan)
    shown, held_back = (draft, []) if draft else (planner.draft(plan), planner.held_back(plan, stored))
    checked = planner.check(shown)
    findings = [Finding(_why_held_back(context, course_id), anchor_of(course_id)) for course_id in held_back]
    for problem in checked.problems:
        anchor = anchor_of(problem.course_id) if problem.course_id else anchor_of(problem.term, "term")
        if problem not in checked.of_courses:
            anchor = "status"
        findings.append(Finding(wording.sentence(problem, title), anchor))
    findings += [Finding(why.text, anchor_of(c)) for c, why in _clashes(context, checked).items()]
    problems = defaultdict(list)
    for text, anchor in findings:
        problems[anchor].append(text)
    entries = _entries(context, shown, held_back, checked, problems)
    place_of = checked.context.place_of
    ahead = [e for e in entries if e.course_id not in held_back and place_of(e.course_id, e.term) is not None]
    graduates = checked.graduates and not held_back
    # Courses that were met elsewhere have a notice of their own.
    supposed = [one for one in checked.suppositions if one.kind != ProblemKind.MET_ELSEWHERE] if graduates else []
    # With nothing left to take, only an average or an approval can be unmet, and the plan supposes those.
    unmet = checked.audit.requirements if checked.audit.missing else ()
    words = Wording(context.records.catalogue, _, ngettext, wording.number)
    return Board(
        plan,
        shown.limit,
        _columns(shown, checked, ahead, problems),
        [entry for entry in entries if entry.problems and entry not in ahead],
        findings,
        [gap for requirement in unmet if (gap := words.missing(requirement))],
        [title(course_id) for course_id in checked.audit.unconfirmed],
        [wording.sentence(supposition, title) for supposition in supposed],
        graduates,
        planner.last_term(checked) if graduates else None,
        draft is None and bool(unforeseen(plan, planner.check(stored) if held_back else checked)),
        checked,
    )


def problem_sizes(checked: Check) -> dict[str, float]:
    """Each problem and each gap in the requirements, under a key that lasts, with its size."""
    sizes = {f"{problem.kind}|{problem.course_id}|{problem.term}": problem.amount for problem in checked.problems}
    return sizes | {f"missing|{r.programme}|{r.name}": r.missing for r in checked.audit.requirements if r.missing}


def unforeseen(plan: Plan, checked: Check) -> set[str]:
    """The keys of the problems that have appeared or grown through no edit of the student's."""
    return {key for key, size in problem_sizes(checked).items() if size > plan.known_problems.get(key, -1)}


def _clashes(context: StudentContext, checked: Check) -> dict[str, Statement]:
    if not context.records.timetable:
        return {}
    first = [c for c, place in checked.places.items() if place == 0 and c not in checked.context.booked]
    return clashes_in(context, context.selection.in_order(first) if context.records.has_advice else first)


def _why_held_back(context: StudentContext, course_id: str) -> str:
    if course_id in context.intentions.excluded:
        text = _("Your advisor has taken %(course)s out of %(term)s.")
    else:
        text = _("You have set %(course)s aside for %(term)s.")
    return text % {"course": context.records.catalogue.title(course_id), "term": context.records.term}


def _entries(
    context: StudentContext, draft: Draft, held_back: list[str], checked: Check, problems: dict[str, list[str]]
) -> list[Entry]:
    """The planned and the registered courses, the latter first."""
    records, booked, title = context.records, checked.context.booked, context.records.catalogue.title
    notes = defaultdict(list)
    for note in checked.notes:
        notes[note.course_id].append(wording.sentence(note, title))
    for course_id in context.intentions.avoided & checked.places.keys():
        notes[course_id].append(_("It was taken out of your advice. Keep it only if your degree needs it."))
    for course_id in checked.places.keys() & records.retakes:
        notes[course_id].append(_("Only if you need to retake it."))
    counts_for = {
        course_id: requirement.name
        for requirement in reversed(checked.audit.requirements)
        for part in requirement.walk()
        if part.chosen and not part.total
        for item in part.items
        for course_id in item.through or [item.course_id]
    }
    entries = []
    for course_id, term in {*draft.courses.items(), *((c, records.term) for c in (*booked, *held_back))}:
        registered = course_id in booked and term == records.term
        entries.append(
            Entry(
                course_id,
                title(course_id),
                term,
                checked.context.credits_of(course_id) if course_id in records.catalogue.index else None,
                counts_for.get(course_id, ""),
                course_id in draft.pins and not registered,
                registered,
                [] if registered and draft.courses.get(course_id, term) != term else problems[anchor_of(course_id)],
                notes[course_id],
            )
        )
    firsts = {entry.course_id: entry for entry in entries}
    entries += [
        firsts[course_id]._replace(term=term, pinned=False, registered=False, problems=[], notes=[], repeat=True)
        for course_id, term in draft.repeats
        if course_id in firsts
    ]
    for course_id in checked.places:
        if (span := checked.context.span_of(course_id)) > 1:
            notes[course_id].append(_("It runs over %(count)d terms, which share its credits.") % {"count": span})
    return sorted(entries, key=lambda entry: (not entry.registered, entry.requirement, entry.course_id))


def _columns(draft: Draft, checked: Check, entries: list[Entry], problems: dict[str, list[str]]) -> list[Column]:
    """The terms from the first up to the last that has a course or is a term off."""
    used = [checked.context.place.get(term, 0) for term in (*draft.off, *(entry.term for entry in entries))]
    used.append(max(len(checked.loads) - 1, 0))
    return [
        Column(
            term,
            term in draft.off,
            checked.loads[place] if place < len(checked.loads) else 0,
            [entry for entry in entries if entry.term == term],
            problems[anchor_of(term, "term")],
        )
        for place, term in enumerate(checked.context.terms[: max(used, default=0) + 1])
    ]
