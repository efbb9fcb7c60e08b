"""Other sets for next semester, side by side. Each shows the credits and graduation that choosing it leads to."""

from dataclasses import dataclass

from recommendations.advising.guidance.models import Choice
from recommendations.advising.guidance.shapes import CourseName
from recommendations.advising.intentions.context import StudentContext, context_of
from recommendations.advising.plans.schedules import Schedule, schedule_of
from recommendations.engine.steering.background import expected_credits
from recommendations.engine.steering.preferences import Load
from recommendations.records.models import Student

# By name: the student's context if they chose the scenario, and their set then.
Alternatives = dict[str, tuple[StudentContext, list[str]]]


@dataclass(frozen=True)
class Scenario:
    """`name` is a `Load`, `now` or `later` for a retake, or `plan` for a plan's own first term.

    `credits` include the registered ones.
    """

    name: str
    is_current: bool
    courses: list[CourseName]
    credits: float
    # The range of the credits that may be expected from `courses`. Only on request, and where all have an estimate.
    expected: tuple[int, int] | None
    # None without requirements to graduate by.
    graduation: Schedule | None
    last_attempts: list[CourseName]


def compare_loads(student: Student, grades: bool = False) -> list[Scenario]:
    """A lighter, the usual and a fuller set, less those that would be no different. Empty without advice."""
    context = context_of(student)
    return loads(context, grades) if context and context.records.has_advice else []


def compare_retake(student: Student, course_id: str, grades: bool = False) -> list[Scenario]:
    """The set with and without a failed course. The first is left out if the course cannot join the set."""
    context = context_of(student)
    return retake(context, course_id, grades) if context and context.records.has_advice else []


def loads(context: StudentContext, grades: bool) -> list[Scenario]:
    alternatives: Alternatives = {}
    if not context.takes_term_off:
        contexts = {load: context.with_load(load) for load in Load}
        for load, after in contexts.items():
            if load == Load.USUAL or after.suggestion != contexts[Load.USUAL].suggestion:
                alternatives[load.value] = after, after.suggestion
    if all(set(course_set) != set(context.course_set) for _, course_set in alternatives.values()):
        alternatives["plan"] = context, context.course_set
    return _compared(context, alternatives, grades)


def retakes(context: StudentContext) -> list[str]:
    """The failed courses that are in the set or among the other choices."""
    advised = dict.fromkeys([*context.course_set, *context.selection.worth])
    eligibility, index = context.records.expected, context.records.catalogue.index
    return [course_id for course_id in advised if eligibility.attempts[0, index[course_id]]]


def retake(context: StudentContext, course_id: str, grades: bool) -> list[Scenario]:
    if course_id not in retakes(context):
        return []
    current = context, context.course_set
    if course_id in context.course_set:
        return _compared(
            context, {"now": current, "later": context.with_choice(course_id, Choice.Kind.POSTPONED)}, grades
        )
    after, course_set = context.with_choice(course_id, Choice.Kind.ADDED)
    now: Alternatives = {"now": (after, course_set)} if course_id in course_set else {}
    return _compared(context, now | {"later": current}, grades)


def _compared(context: StudentContext, alternatives: Alternatives, grades: bool) -> list[Scenario]:
    records, grades = context.records, grades and context.records.grades_allowed
    return [
        Scenario(
            name,
            set(course_set) == set(context.course_set),
            [records.name(course_id) for course_id in course_set],
            context.load_of(course_set),
            expected_credits(records.catalogue, records.rows, course_set) if grades else None,
            graduation,
            [records.name(c) for c in course_set if records.expected.verdict(c).last_attempt],
        )
        for (name, (_, course_set)), graduation in zip(
            alternatives.items(), _graduations(context, alternatives), strict=True
        )
    ]


def _graduations(context: StudentContext, alternatives: Alternatives) -> list[Schedule | None]:
    if not context.records.has_requirements:
        return [None] * len(alternatives)
    if (plan := context.intentions.main_plan) is None:
        solutions = context.planner.lengths([course_set for _, course_set in alternatives.values()])
    else:
        planned = context.planner.as_it_stands(plan)
        solutions = [
            planned
            if planned and set(course_set) == set(context.course_set)
            else context.plan_after(after, course_set, polish=False)
            for after, course_set in alternatives.values()
        ]
    return [schedule_of(solution, context.records) for solution in solutions]
