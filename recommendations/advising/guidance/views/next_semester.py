"""The page "Your next semester", and what its buttons do."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from recommendations.advising.guidance import choices, news
from recommendations.advising.guidance.advice import advice_for_swap, show_advice
from recommendations.advising.intentions.context import reading_once
from recommendations.advising.people.pages import View, student_page
from recommendations.advising.throttling.pages import throttled
from recommendations.engine.errors import InputError
from recommendations.engine.steering.preferences import COMPONENTS
from recommendations.records.models import Course, Student


class Outcome(NamedTuple):
    text: str
    # The course whose change a button beside the message takes back.
    undo: str = ""
    # The change can be seen where it was made, so the message is only read out.
    quiet: bool = False
    level: str = "success"
    # The text is a question, which a button beside it answers with yes.
    asks_to_end_term_off: bool = False


def asks_for_grades(request: HttpRequest) -> bool:
    return request.GET.get("grades") == "1"


@student_page
@require_safe
def show(request: HttpRequest, student: Student) -> HttpResponse:
    return _page(request, student)


@student_page
@require_safe
def swap(request: HttpRequest, student: Student) -> HttpResponse:
    course_id = request.GET.get("course", "")
    advice = advice_for_swap(student, course_id)
    if course_id not in advice.course_ids:
        messages.info(request, _("That course is no longer in your set."))
        return redirect("guidance:next")
    leaving = advice.chosen[advice.course_ids.index(course_id)]
    return render(request, "guidance/swap.html", {"tab": "next", "advice": advice, "leaving": leaving})


def _action(act: Callable[[HttpRequest, Student], Outcome]) -> View:
    """Answers htmx with the page as it is after `act`, and a plain form with a redirect to it."""

    @student_page
    @require_POST
    @throttled(2)
    @wraps(act)
    def view(request: HttpRequest, student: Student) -> HttpResponse:
        try:
            with reading_once():
                outcome = act(request, student)
                if "HX-Request" in request.headers:
                    return _page(request, student, outcome)
        except choices.TermIsOff as question:
            return _page(request, student, Outcome(str(question), level="warning", asks_to_end_term_off=True), 400)
        except InputError as error:
            return _page(request, student, Outcome(str(error), level="error"), 400)
        (messages.warning if outcome.level == "warning" else messages.success)(request, outcome.text)
        return redirect(reverse("guidance:next") + ("?grades=1" if asks_for_grades(request) else ""))

    return view


@_action
def choose(request: HttpRequest, student: Student) -> Outcome:
    data = request.POST
    if "accept" in data:
        choices.accept(student, data.getlist("shown"), end_term_off="end_term_off" in data)
        return Outcome(_("Your set is in your plan. Remember to register for the courses with your university."))
    if "noted" in data:
        choices.take_note(student)
        return Outcome(_("Noted."), quiet=True)
    if "read" in data:
        news.mark_read(student, _time(data["read"]))
        return Outcome(_("Noted."), quiet=True)
    for name, to_pass in (("expect_pass", True), ("expect_retake", False), ("unsay", None)):
        if name in data:
            choices.expect(student, data[name], to_pass)
            return Outcome(_("Your advice is updated."), quiet=True)
    if "pin" in data:
        course, displaced = choices.pin(student, data["pin"])
        if displaced:
            text = _("%(course)s is pinned in your set. To make room, we took out: %(others)s.")
            others = ", ".join(other.title for other in displaced)
            return Outcome(text % {"course": _title(course), "others": others}, course.pk, level="warning")
        return Outcome(_("%(course)s is pinned in your set.") % {"course": _title(course)}, quiet=True)
    if "postpone" in data:
        course = choices.dismiss(student, data["postpone"], this_term_only=True)
        return Outcome(_("%(course)s is left for a later semester.") % {"course": _title(course)}, course.pk)
    if "dismiss" in data:
        course = choices.dismiss(student, data["dismiss"])
        return Outcome(
            _("%(course)s is dismissed, and will not be suggested again.") % {"course": _title(course)}, course.pk
        )
    if "swap" in data:
        old, new, displaced = choices.swap(student, data["swap"], data.get("for", ""))
        names = {"old": ", ".join([_title(old), *(other.title for other in displaced)]), "new": _title(new)}
        return Outcome(
            _("%(new)s takes the place of %(old)s.") % names, new.pk, level="warning" if displaced else "success"
        )
    course = choices.undo(student, data.get("undo", ""))
    return Outcome(_("Your change to %(course)s is undone.") % {"course": _title(course)})


@_action
def steer(request: HttpRequest, student: Student) -> Outcome:
    data = request.POST
    try:
        weights = {name: float(data[name]) for name in COMPONENTS if name in data}
    except ValueError:
        raise InputError(_("Interest, timing and grade each take a number from 0 to 100.")) from None
    choices.steer(student, weights, data.getlist("departments"), data.get("load", "usual"), "use_in_plan" in data)
    return Outcome(_("Your advice is updated."), quiet=True)


def _page(request: HttpRequest, student: Student, outcome: Outcome | None = None, status: int = 200) -> HttpResponse:
    advice = show_advice(student, asks_for_grades(request))
    context = {
        "tab": "next",
        "advice": advice,
        "news": news.news_for(student, advice.staff),
        "outcome": outcome,
        "query": "?grades=1" if advice.grades_shown else "",
    }
    return render(request, "guidance/next.html", context, status=status)


def _title(course: Course) -> str:
    return course.title or course.pk


def _time(text: object) -> datetime:
    try:
        return datetime.strptime(str(text), "%Y-%m-%dT%H:%M:%S.%f%z")
    except ValueError:
        raise InputError(_("The form was incomplete, so nothing was saved.")) from None
