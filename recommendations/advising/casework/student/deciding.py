"""An advisor's decisions on courses, questions and plans, within their scope and into the timeline."""

from django.db import transaction
from django.shortcuts import get_object_or_404

from recommendations.advising.casework.inputs import signature
from recommendations.advising.casework.models import Decision
from recommendations.advising.guidance import advisor_actions
from recommendations.advising.guidance.models import AdvisorChoice, Question
from recommendations.advising.people.access import Viewer, advised_by, advisee_or_404
from recommendations.advising.plans.models import Plan
from recommendations.advising.plans.services import shared_plans
from recommendations.records.models import Waiver


@transaction.atomic
def decide(viewer: Viewer, student_id: str, action: str, course: str, reason: str, replaces: str = "") -> Decision:
    """`action` is a `AdvisorChoice.Kind` or a `WaiverKind`. The student sees it, with `reason`, at once."""
    student, by = advisee_or_404(viewer, student_id), signature(viewer)
    made: AdvisorChoice | Waiver
    if action == AdvisorChoice.Kind.RECOMMENDED:
        made = advisor_actions.recommend_course(student, course, reason, by)
    elif action == AdvisorChoice.Kind.EXCLUDED:
        made = advisor_actions.exclude_course(student, course, reason, by)
    else:
        made = advisor_actions.grant_waiver(student, course, action, reason, by, replaces)
    return student.decisions.create(action=action, course=_courses(made), reason=made.reason, actor_name=by)


@transaction.atomic
def withdraw(viewer: Viewer, student_id: str, course: str = "", waiver_id: int | None = None) -> Decision | None:
    """A waiver, or else the recommendation or exclusion of `course`. None if it is gone already."""
    student = advisee_or_404(viewer, student_id)
    gone: AdvisorChoice | Waiver | None
    if waiver_id is not None:
        gone = advisor_actions.withdraw_waiver(student, waiver_id)
    elif gone := student.advisor_choices.filter(course=course).first():
        advisor_actions.withdraw_choice(student, course)
    if gone is None:
        return None
    return student.decisions.create(
        action=Decision.Action.WITHDRAWN, course=_courses(gone), actor_name=signature(viewer)
    )


def question_or_404(viewer: Viewer, question_id: int) -> Question:
    return get_object_or_404(Question, student__in=advised_by(viewer), pk=question_id)


def plan_or_404(viewer: Viewer, plan_id: int) -> Plan:
    """A draft that the student has never sent is theirs alone."""
    return get_object_or_404(shared_plans(advised_by(viewer)), pk=plan_id)


def _courses(made: AdvisorChoice | Waiver) -> str:
    replaced = made.replaces if isinstance(made, Waiver) else None
    return f"{made.course} → {replaced}" if replaced else str(made.course)
