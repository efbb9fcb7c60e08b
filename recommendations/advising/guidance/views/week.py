"""The page "My week", and what its buttons do."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.dates import WEEKDAYS, WEEKDAYS_ABBR
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from recommendations.advising.guidance.week import choices
from recommendations.advising.guidance.week.calendar_file import calendar_download
from recommendations.advising.guidance.week.shapes import Week
from recommendations.advising.guidance.week.timetable import week_for
from recommendations.advising.people.pages import student_page
from recommendations.advising.throttling.pages import throttled
from recommendations.engine.errors import InputError
from recommendations.records.models import Student


class HoursForm(forms.Form):
    weekdays = forms.TypedMultipleChoiceField(choices=list(WEEKDAYS.items()), coerce=int, required=False)
    starts = forms.TimeField()
    ends = forms.TimeField()


class CalendarForm(forms.Form):
    first_day = forms.DateField(required=False)
    last_day = forms.DateField(required=False)


@student_page
@require_safe
@throttled(2)
def show(request: HttpRequest, student: Student) -> HttpResponse:
    return _page(request, week_for(student, _option(request.GET)))


@student_page
@require_POST
@throttled(2)
def change(request: HttpRequest, student: Student) -> HttpResponse:
    try:
        messages.success(request, _changed(student, request.POST))
    except InputError as error:
        messages.error(request, str(error))
        return _page(request, week_for(student, _option(request.POST)), request.POST, 400)
    return redirect("guidance:week")


@student_page
@require_safe
@throttled(2)
def calendar(request: HttpRequest, student: Student) -> HttpResponse:
    if (week := week_for(student, _option(request.GET))) is None:
        return _page(request, None)
    try:
        days = _cleaned(CalendarForm(request.GET), _("Give the first and the last day of classes."))
        return calendar_download(week, **days)
    except InputError as error:
        messages.error(request, str(error))
        return _page(request, week, request.GET, 400)


def _changed(student: Student, data: QueryDict) -> str:
    """Does what the form asks, and returns what to tell the student."""
    action = data.get("action")
    if action in ("block", "free"):
        hours = _cleaned(HoursForm(data), _("Give the hours as times of day, such as 09:00."))
        (choices.block_hours if action == "block" else choices.free_hours)(student, **hours)
        return _("Those hours are blocked.") if action == "block" else _("Those hours are free again.")
    if action == "prefer":
        choices.prefer(student, data.get("day_part", ""), "fewer_days" in data)
        return _("Your week is updated.")
    if action == "unpin":
        choices.unpin_sections(student, data.get("course", ""), data.get("kind", ""))
        return _("Your week is updated.")
    sections = list(zip(data.getlist("course"), data.getlist("kind"), data.getlist("section"), strict=False))
    if not sections:
        raise InputError(_("The form was incomplete, so nothing was saved."))
    choices.pin_sections(student, sections)
    return _("Pinned. Remember to register with your university.")


def _page(request: HttpRequest, week: Week | None, typed: QueryDict | None = None, status: int = 200) -> HttpResponse:
    """`typed` is a refused form, whose values are shown again."""
    if week is None:
        return redirect("guidance:next")
    ticked = typed.getlist("weekdays") if typed else []
    weekdays = [(day, WEEKDAYS_ABBR[day], name, str(day) in ticked) for day, name in WEEKDAYS.items()]
    context = {"tab": "next", "week": week, "typed": typed, "weekdays": weekdays, "day_parts": _day_parts(week)}
    return render(request, "guidance/week.html", context, status=status)


def _day_parts(week: Week) -> list[tuple[str, str]]:
    names = {"morning": _("Mornings"), "afternoon": _("Afternoons"), "evening": _("Evenings")}
    usual = names.get(week.usual_day_part)
    return [("", _("%(hours)s, as so far") % {"hours": usual} if usual else _("Any time of day")), *names.items()]


def _cleaned(form: forms.Form, refusal: str) -> dict[str, Any]:
    if not form.is_valid():
        raise InputError(refusal)
    return form.cleaned_data


def _option(data: QueryDict) -> int:
    try:
        return int(data.get("option", 1))
    except ValueError:
        return 1
