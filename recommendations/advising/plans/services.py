"""What the advice pages, the advisors' workspace and the API ask of plans."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.people.access import students_of
from recommendations.advising.plans import editing
from recommendations.advising.plans.models import MAX_COMMENT, Plan, PlannedCourse, Review
from recommendations.advising.plans.wording import sentence
from recommendations.engine.errors import InputError
from recommendations.records.models import Advisor, Student

if TYPE_CHECKING:
    from recommendations.advising.plans.situation import Situation
    from recommendations.engine.history import History
    from recommendations.engine.planner.solver import Solution

# The time limit of an answer that is only a part of a page.
ASIDE_SECONDS = 0.25


class Step(NamedTuple):
    term: str
    course_ids: list[str]


@dataclass(frozen=True)
class Way:
    """A way to a goal, if every course is passed at the first try, those in progress too.

    `steps` are the terms that have courses, registered ones aside. `term` is the last term, and `semesters` counts
    from the next one up to it. `term` is None where nothing is left to take, or where `blockers` (translated
    sentences) say why there is no way. `shortest` is False where time ran out before a shorter way was ruled out.
    """

    term: str | None
    semesters: int
    steps: list[Step]
    shortest: bool
    blockers: list[str]


def accept_set(student: Student, term: str, course_ids: Collection[str], history: "History | None" = None) -> Plan:
    """Pin these courses to `term` in the student's main plan, which is made if need be.

    They replace a set accepted earlier for that term. Whatever else the student has planned stays.
    """
    from recommendations.advising.plans.situation import Situation

    if not course_ids:
        raise InputError(_("There is no course to add."))
    situation = Situation(student, history)
    with transaction.atomic():
        plan = editing.main_plan_or_new(student, situation)
        with editing.changing(plan, situation=situation):
            editing.require_known(situation, course_ids, [term])
            plan.courses.filter(term=term, from_advice=True).exclude(course_id__in=course_ids).delete()
            plan.terms_off = [off for off in plan.terms_off if off != term]
            PlannedCourse.objects.bulk_create(
                (
                    PlannedCourse(plan=plan, course_id=course_id, term=term, pinned=True, from_advice=True)
                    for course_id in dict.fromkeys(course_ids)
                ),
                update_conflicts=True,
                unique_fields=["plan", "course_id"],
                update_fields=["term", "pinned"],
            )
    return plan


def planned_in(student: Student, term: str) -> set[str]:
    """The ids of the courses that the student's main plan has in `term`."""
    entries = PlannedCourse.objects.filter(plan__student=student, plan__is_main=True, term=term)
    return set(entries.values_list("course_id", flat=True))


def earliest_graduation(student: Student, next_term_courses: Collection[str]) -> Way:
    """The shortest way to graduate if next term holds just these courses, beside any that are registered.

    Later terms keep the credit limit and the terms off of the main plan.
    """
    return earliest_graduations(student, [next_term_courses])[0]


def earliest_graduations(
    student: Student, choices: Collection[Collection[str]], history: "History | None" = None
) -> list[Way]:
    """`earliest_graduation` for several choices. Pass the student's `history` of today if you have it."""
    from recommendations.advising.plans.situation import Situation
    from recommendations.engine.planner.solver import after_each

    situation = Situation(student, history)
    for course_ids in choices:
        editing.require_known(situation, course_ids)
    found = after_each(situation.outlook, situation.draft(editing.main_plan(student)), [*choices], ASIDE_SECONDS)
    return [_way(situation, solution) for solution in found]


def way_to(student: Student, course_id: str, history: "History | None" = None) -> Way:
    """The shortest way to take a course. The last step holds the course itself, with its corequisites.

    It has no steps and no blockers for a course that is done, in progress or registered.
    """
    from recommendations.advising.plans.situation import Situation
    from recommendations.engine.eligibility import Obstacle
    from recommendations.engine.planner.solver import solve

    situation = Situation(student, history)
    editing.require_known(situation, [course_id])
    if situation.outlook.barred(course_id) not in (None, Obstacle.NO_ATTEMPTS, Obstacle.EQUIVALENT):
        return Way(None, 0, [], True, [])
    draft = situation.draft(None)
    if not situation.stated_limit:
        draft = replace(draft, limit=max(draft.limit, situation.outlook.credits_of(course_id)))
    return _way(situation, solve(situation.outlook, draft, situation.tastes, target=course_id, seconds=ASIDE_SECONDS))


def send(plan: Plan, sent: bool = True) -> None:
    """Put the plan before the student's advisors, or take it back."""
    with transaction.atomic():
        editing.locked(plan)
        if sent and not plan.courses.exists():
            raise InputError(_("Add a course before you send this plan."))
        plan.sent_at = (plan.sent_at or timezone.now()) if sent else None
        plan.save(update_fields=["sent_at"])


def awaiting_review(students: QuerySet[Student]) -> QuerySet[Plan]:
    """The plans that these students have sent, the longest waiting first."""
    return (
        Plan.objects.filter(student__in=students, sent_at__isnull=False).select_related("student").order_by("sent_at")
    )


def shared_plans(students: QuerySet[Student]) -> QuerySet[Plan]:
    """The plans that these students have sent, now or earlier. Each has a `status` and a `last_review`."""
    plans = Plan.objects.filter(student__in=students)
    shared = plans.filter(sent_at__isnull=False) | plans.filter(pk__in=Review.objects.values("plan"))
    return shared.prefetch_related("courses", "reviews")


def review(plan: Plan, advisor: Advisor, approved: bool, comment: str, version: int) -> Review:
    """Approve a sent plan, or ask for changes. `version` is `plan.version` as shown: a newer plan is not judged unseen."""
    comment = comment.replace("\r\n", "\n").strip()
    if len(comment) > MAX_COMMENT or "\0" in comment:
        raise InputError(_("A comment is text of up to %(limit)d characters.") % {"limit": MAX_COMMENT})
    if not approved and not comment:
        raise InputError(_("Say what the student should change."))
    if not students_of(advisor).filter(pk=plan.student_id).exists():
        raise InputError(_("Only this student's advisors can review the plan."))
    with transaction.atomic():
        if not editing.locked(plan, version).sent_at:
            raise InputError(_("This plan is not waiting for review any more."))
        plan.sent_at = None
        plan.save(update_fields=["sent_at"])
        return plan.reviews.create(
            student_id=plan.student_id,
            plan_name=plan.name,
            advisor=advisor,
            advisor_name=advisor.name,
            approved=approved,
            comment=comment,
            content=plan.content(),
        )


def planned_seats(students: QuerySet[Student], term: str) -> dict[str, int]:
    """By course id, how many of these students have it in `term` of their main plan. One query."""
    entries = PlannedCourse.objects.filter(plan__student__in=students, plan__is_main=True, term=term)
    return dict(entries.values_list("course_id").annotate(seats=Count("*")))


def _way(situation: "Situation", solution: "Solution") -> Way:
    courses = solution.draft.courses if solution.draft else {}
    steps = [Step(term, [c for c in courses if courses[c] == term]) for term in situation.outlook.terms]
    return Way(
        solution.last_term,
        solution.terms,
        [step for step in steps if step.course_ids],
        solution.shortest,
        [sentence(problem, situation.catalogue.title) for problem in solution.blockers],
    )
