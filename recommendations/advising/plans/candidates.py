"""The courses that a student could add to a term of a plan."""

import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from recommendations.advising.plans import editing
from recommendations.advising.plans.boards import Entry
from recommendations.advising.plans.models import Plan
from recommendations.advising.plans.wording import sentence

if TYPE_CHECKING:
    from recommendations.engine.catalogue import Catalogue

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
    from recommendations.advising.plans.situation import Situation
    from recommendations.engine.planner.checker import NOTES, Kind, try_in

    situation = Situation(plan.student)
    editing.require_known(situation, [], [term])
    outlook, catalogue, draft = situation.outlook, situation.catalogue, situation.draft(plan)
    audit, worth = situation.check(plan).audit, situation.tastes.worth
    if words := _plain(query[:MAX_QUERY]).split():
        ids = [course_id for course_id, text in _texts(catalogue).items() if all(word in text for word in words)]
    else:
        listed = {course for curriculum in outlook.history.curricula() for course in curriculum.semesters}
        ids = [catalogue.course_ids[course] for course in listed or range(catalogue.size) if outlook.plannable[course]]
        ids = [course_id for course_id in ids if outlook.place_of(course_id, draft.courses.get(course_id, "")) is None]
    wanted = audit.wanted()
    ids.sort(key=lambda course_id: (course_id not in wanted, -worth.get(course_id, 0), course_id))
    found = try_in(outlook, draft, term, ids[:CHECKED])

    def trouble(course_id: str) -> tuple[bool, bool, bool]:
        kinds = {problem.kind for problem in found[course_id]}
        return bool(kinds - NOTES), course_id not in wanted, Kind.UNCONFIRMED in kinds

    shown = sorted(found, key=trouble)[:SHOWN]
    entries = [
        Entry(
            course_id,
            catalogue.title(course_id),
            draft.courses.get(course_id, ""),
            outlook.credits_of(course_id),
            wanted.get(course_id, ""),
            pinned=False,
            registered=course_id in outlook.booked,
            problems=[sentence(one, catalogue.title) for one in found[course_id] if one.kind not in NOTES],
            notes=[sentence(one, catalogue.title) for one in found[course_id] if one.kind in NOTES],
        )
        for course_id in shown
    ]
    return Candidates(entries, len(ids))


def _plain(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


@lru_cache(maxsize=1)
def _texts(catalogue: "Catalogue") -> dict[str, str]:
    return {course_id: _plain(f"{course_id} {catalogue.title(course_id)}") for course_id in catalogue.course_ids}
