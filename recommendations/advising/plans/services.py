"""What the advisors' workspace asks of plans: sending and reviewing them, and counting planned seats."""

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.people.access import students_of
from recommendations.advising.plans import editing
from recommendations.advising.plans.models import MAX_COMMENT, Plan, PlannedCourse, Review
from recommendations.engine.errors import InputError
from recommendations.records.models import Advisor, Student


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
