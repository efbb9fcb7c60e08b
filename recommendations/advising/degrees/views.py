from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from recommendations.advising.degrees import changing
from recommendations.advising.degrees.progress import progress_of
from recommendations.advising.intentions.context import context_of
from recommendations.advising.people.pages import student_page
from recommendations.advising.plans.boards import board_of
from recommendations.advising.throttling.pages import throttled
from recommendations.engine.errors import InputError
from recommendations.records.models import Student


@require_safe
@student_page
def progress(request: HttpRequest, student: Student) -> HttpResponse:
    if (context := context_of(student)) is None:
        return render(request, "plans/no_records.html")
    plan, title = context.intentions.main_plan, context.records.catalogue.title
    values = {
        "tab": "progress",
        "records": context.records,
        "progress": progress_of(student, context),
        "board": plan and board_of(plan, context),
        "can_change": not context.records.graduated and bool(changing.programme_choices(context)),
        "waivers": [(one, title(one.course_id), title(one.replaces_id or "")) for one in context.records.waivers],
        "approvals": student.approvals.order_by("pk"),
    }
    return render(request, "degrees/progress.html", values)


@require_safe
@student_page
@throttled(2)
def choices(request: HttpRequest, student: Student) -> HttpResponse:
    if (context := context_of(student)) is None:
        return render(request, "plans/no_records.html")
    found = changing.programme_choices(context)
    values = {
        "tab": "progress",
        "choices": found,
        "degrees": [choice for choice in found if choice.kind == "degree"],
        "near_minors": changing.near_minors(context),
    }
    return render(request, "degrees/choices.html", values)


@require_safe
@student_page
@throttled(5)
def comparison(request: HttpRequest, student: Student) -> HttpResponse:
    """The query has the programme, as `change_to` or as `add`."""
    if (context := context_of(student)) is None:
        return render(request, "plans/no_records.html")
    replace = "change_to" in request.GET
    try:
        found = changing.compare(context, request.GET.get("change_to" if replace else "add", ""), replace)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("degrees:choices")
    return render(request, "degrees/comparison.html", {"tab": "progress", "comparison": found})
