"""The solver's answer as plain values: what to take in which term on the way to graduation, or to one course."""

from dataclasses import dataclass
from typing import NamedTuple

from recommendations.advising.intentions.records import StudentRecords
from recommendations.advising.plans.wording import sentence
from recommendations.engine.planner.solver import Solution


class Step(NamedTuple):
    term: str
    course_ids: list[str]


@dataclass(frozen=True)
class Schedule:
    """It supposes that every course is passed at the first try, those in progress too.

    `steps` are the terms that have courses, registered ones aside. `term` is the last term, and `semesters` counts
    from the next one up to it. `term` is None where nothing is left to take, or where `blockers` (translated
    sentences) say why there is no schedule. `shortest` is False where time ran out before a shorter one was ruled out.
    """

    term: str | None
    semesters: int
    steps: list[Step]
    shortest: bool
    blockers: list[str]


def schedule_of(solution: Solution, records: StudentRecords) -> Schedule:
    courses = solution.draft.courses if solution.draft else {}
    steps = [Step(term, [c for c in courses if courses[c] == term]) for term in records.eligibility.terms]
    return Schedule(
        solution.last_term,
        solution.terms,
        [step for step in steps if step.course_ids],
        solution.shortest,
        [sentence(problem, records.catalogue.title) for problem in solution.blockers],
    )
