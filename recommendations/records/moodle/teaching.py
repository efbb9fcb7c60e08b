"""Stores who teaches whom in a running offering."""

from collections.abc import Mapping, Sequence

from recommendations.records.bulk import store_rows
from recommendations.records.moodle.fetching import Participant
from recommendations.records.moodle.models import Activity, Teaching
from recommendations.records.moodle.offerings import MoodleOffering


def store_teaching(
    offering: MoodleOffering, activity: Sequence[Activity], enrolments: Mapping[str, Sequence[Participant]]
) -> None:
    """A row that still holds keeps its id, so that a teacher's open form outlasts a sync."""
    wanted = {
        (row.pk, each.user.id, teacher)
        for row in activity
        for each in enrolments[row.student_id]
        if each.active and each.course.visible
        for teacher in each.teachers
    }
    rows = Teaching.objects.filter(activity__course=offering.course_id, activity__term=offering.term)
    stored = {row[1:]: row[0] for row in rows.values_list("pk", "activity", "account", "teacher_user_id")}
    if gone := [pk for key, pk in stored.items() if key not in wanted]:
        Teaching.objects.filter(pk__in=gone).delete()
    new = sorted(wanted - stored.keys())
    store_rows([Teaching(activity_id=a, account_id=user, teacher_user_id=t) for a, user, t in new])
