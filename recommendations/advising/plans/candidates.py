"""The courses that a student could add to a term of a plan."""

from typing import NamedTuple

from recommendations.advising.course_search import matches
from recommendations.advising.guidance.week.clashes import clash_of
from recommendations.advising.intentions.context import required_context_of
from recommendations.advising.plans import editing
from recommendations.advising.plans.boards import Entry
from recommendations.advising.plans.models import Plan
from recommendations.advising.plans.wording import sentence
from recommendations.engine.planner.checker import NOTES, ProblemKind, try_in

SHOWN = 24
# Only this many of the best ranked matches are checked against the plan.
CHECKED = 300
MAX_QUERY = 100


class Candidates(NamedTuple):
    """The `term` of an entry is where the plan has it already, or "". `found` counts those not shown as well."""

    entries: list[Entry]
    found: int


def candidates(plan: Plan, term: str, query: str = "") -> Candidates:
    """The matches for `query` or, without one, the programme's courses. Those that fit and count come first."""
    context = required_context_of(plan.student)
    editing.require_known(context, [], [term])
    planner, catalogue = context.planner, context.records.catalogue
    draft, worth = planner.draft(plan), planner.preferences.worth
    eligibility = planner.context_for(draft)
    if query.strip():
        ids = [match.course_id for match in matches(catalogue, query[:MAX_QUERY])]
    else:
        ids = [c for c in context.records.listed or catalogue.course_ids if eligibility.plannable[catalogue.index[c]]]
        ids = [c for c in ids if eligibility.place_of(c, draft.courses.get(c, "")) is None]
    wanted = planner.check(draft).audit.wanted
    ids.sort(key=lambda course_id: (course_id not in wanted, -worth.get(course_id, 0), course_id))
    found = try_in(eligibility, draft, term, ids[:CHECKED])

    first_term = planner.first_term(plan) if term == context.records.term else None
    clashes = {c: why.text for c in found if first_term is not None and (why := clash_of(context, c, first_term))}

    def trouble(course_id: str) -> tuple[bool, bool, bool]:
        kinds = {problem.kind for problem in found[course_id]}
        return bool(kinds - NOTES) or course_id in clashes, course_id not in wanted, ProblemKind.UNCONFIRMED in kinds

    entries = [
        Entry(
            course_id,
            catalogue.title(course_id),
            draft.courses.get(course_id, ""),
            eligibility.credits_of(course_id),
            wanted.get(course_id, ""),
            pinned=False,
            registered=course_id in eligibility.booked,
            problems=[sentence(problem, catalogue.title) for problem in found[course_id] if problem.kind not in NOTES]
            + ([clashes[course_id]] if course_id in clashes else []),
            notes=[sentence(note, catalogue.title) for note in found[course_id] if note.kind in NOTES],
        )
        for course_id in sorted(found, key=trouble)[:SHOWN]
    ]
    return Candidates(entries, len(ids))
