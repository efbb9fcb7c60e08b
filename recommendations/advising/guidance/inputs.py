"""Checks on what people type. Each failure is an `InputError` in the person's language."""

from django.utils.translation import gettext as _

from recommendations.engine.errors import InputError
from recommendations.records.models import ID_LENGTH, Course, Student

MAX_TEXT = 2000


def written(text: str, if_blank: str = "") -> str:
    """`text`, trimmed. With `if_blank`, which is the message for it, a blank is refused."""
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    if len(text) > MAX_TEXT:
        raise InputError(
            _("The text has %(length)d characters. Please shorten it to %(limit)d.")
            % {"length": len(text), "limit": MAX_TEXT}
        )
    if if_blank and not text:
        raise InputError(if_blank)
    return text


def known_course(course_id: str) -> Course:
    """The course with this id, in any letter case where that is unambiguous."""
    typed = course_id.replace("\0", "").strip()[: ID_LENGTH + 1]
    if not typed:
        raise InputError(_("Choose a course."))
    found = list(Course.objects.filter(pk=typed) or Course.objects.filter(pk__iexact=typed)[:2])
    if len(found) != 1:
        raise InputError(_("There is no course with the code “%(code)s”.") % {"code": typed})
    return found[0]


def lock(student: Student) -> None:
    """Inside a transaction: waits for others who are changing this student's choices, so that limits hold."""
    Student.objects.select_for_update(no_key=True).get(pk=student.pk)
