"""What a part of an address stands for, within the caller's scope. Anything else is a 404."""

from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from recommendations.advising.casework.converters import AnyText
from recommendations.advising.casework.flags.actions import flag_or_404
from recommendations.advising.casework.mail.sending import mail_or_404
from recommendations.advising.casework.models import SavedView, Template
from recommendations.advising.casework.notes.actions import note_or_404
from recommendations.advising.casework.student.deciding import plan_or_404, question_or_404
from recommendations.advising.plans.models import Plan
from recommendations.api.callers import Audience, Caller
from recommendations.records.models import Course
from recommendations.records.uploads.models import Upload
from recommendations.runs.models import Run


class Id:
    """An id of the institution's, slashes and all: servers decode `%2F` before Django sees it."""

    regex = ".+?"

    def to_python(self, value: str) -> str:
        if "\0" in value:
            raise ValueError("No id holds a null character.")
        return value

    def to_url(self, value: str) -> str:
        return value


def subject(caller: Caller, audience: Audience, name: str, key: Any) -> Any:
    """The thing that the parameter `name` names. One that names no stored thing is passed on as it is."""
    viewer = caller.viewer
    match name:
        case "student_id":
            return _by_id(caller.students(audience), key)
        case "course_id":
            return _by_id(Course.objects.all(), key)
        case "plan_id":
            return _plan(caller, audience, key)
        case "flag_id":
            return flag_or_404(viewer, key)
        case "note_id":
            return note_or_404(viewer, key)
        case "question_id":
            return question_or_404(viewer, key)
        case "mail_id":
            return mail_or_404(viewer, key)
        case "view_id":
            return get_object_or_404(SavedView, advisor=viewer.advisor, pk=key)
        case "template_id":
            return get_object_or_404(Template, owner=viewer.advisor, pk=key)
        case "upload_id":
            return get_object_or_404(uploads_of(caller), pk=key)
        case "run_id":
            return get_object_or_404(Run, pk=key)
    return key


def uploads_of(caller: Caller) -> QuerySet[Upload]:
    """A preview quotes its files, so a token sees only those that it sent."""
    return Upload.objects.filter(uploaded_by=caller.signature)


def _by_id(rows: QuerySet, text: str) -> Any:
    """An id as it is or, for one such as `..` that no address can hold, as the pages escape it."""
    spellings = [text]
    with suppress(ValueError):
        spellings.append(AnyText().to_python(text))
    for spelling in dict.fromkeys(spellings):
        if found := rows.filter(pk=spelling).first():
            return found
    raise Http404


def _plan(caller: Caller, audience: Audience, plan_id: int) -> Plan:
    if audience in (Audience.STUDENT, Audience.SHARED):
        own = Plan.objects.filter(student=caller.student, pk=plan_id).prefetch_related("courses", "reviews")
        if plan := own.select_related("student").first():
            return plan
    if audience == Audience.STUDENT:
        raise Http404
    return plan_or_404(caller.viewer, plan_id)
