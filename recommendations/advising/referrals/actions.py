"""What a teacher can do: see their classes, refer a student in one, and follow their own referrals."""

from datetime import timedelta

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from recommendations.advising.audit import log
from recommendations.advising.casework.flags.actions import raise_referral
from recommendations.advising.casework.flags.reconciling import flags_lock
from recommendations.advising.casework.inputs import one_line
from recommendations.advising.people.access import Viewer, taught_by
from recommendations.advising.referrals.models import Referral
from recommendations.engine.errors import InputError
from recommendations.records.moodle.models import Teaching

MAX_REASON = 500
# One teacher must not be able to bury the advisors' queue.
MOST_A_DAY = 50


def class_lists(viewer: Viewer) -> QuerySet[Teaching]:
    """The viewer's students by course and name."""
    rows = taught_by(viewer).select_related("account", "activity__course")
    return rows.order_by("activity__course", "account__name", "pk")


def referrals_of(viewer: Viewer) -> QuerySet[Referral]:
    return Referral.objects.filter(teacher=viewer.person).select_related("flag")


@flags_lock()
def refer(viewer: Viewer, enrolment_id: int, reason: str) -> Referral:
    """Refer the student of this row of `class_lists`. The same words again, as from a double click, make no second one."""
    enrolment, text = get_object_or_404(class_lists(viewer), pk=enrolment_id), one_line(reason)
    if not 0 < len(text) <= MAX_REASON:
        raise InputError(_("Give the reason in up to %(limit)d characters.") % {"limit": MAX_REASON})
    if referrals_of(viewer).filter(created_at__gt=timezone.now() - timedelta(days=1)).count() >= MOST_A_DAY:
        raise InputError(
            _("You can refer up to %(limit)d students a day. Please go on tomorrow.") % {"limit": MOST_A_DAY}
        )
    activity, teacher = enrolment.activity, viewer.person
    # The day is part of it, so that the same concern can be raised again after it was closed.
    identity = (teacher.pk, activity.course_id, timezone.localdate(), text.casefold())
    subject = salted_hmac("courserec.referral", repr(identity)).hexdigest()[:32]
    flag = raise_referral(activity.student, subject, enrolment.course_title, str(teacher), text)
    log.record(viewer, "referral", [activity.student_id], as_teacher=True)
    defaults = {"teacher": teacher, "student_name": enrolment.student_name}
    return Referral.objects.get_or_create(flag=flag, defaults=defaults)[0]
