from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from recommendations.advising.people.pages import student_page
from recommendations.advising.plans import actions, editing, proposals
from recommendations.advising.plans.boards import board_of
from recommendations.advising.plans.candidates import MAX_QUERY, candidates
from recommendations.advising.plans.chain import chain_of
from recommendations.advising.plans.models import MAX_NAME, Plan
from recommendations.advising.plans.progress import Progress, progress_of
from recommendations.engine.errors import InputError
from recommendations.records.models import Institution, Student, Term

# A course can be moved this many terms past the plan's last.
TERMS_BEYOND = 4


def _with_records(view: Callable[..., HttpResponse]) -> Callable[..., Any]:
    """A student's page that needs the catalogue."""

    @wraps(view)
    def shown(request: HttpRequest, student: Student, **kwargs: Any) -> HttpResponse:
        if not (Institution.objects.exists() and Term.objects.exists()):
            return render(request, "plans/no_records.html")
        return view(request, student, **kwargs)

    return student_page(shown)


def _own(student: Student, pk: int) -> Plan:
    return get_object_or_404(student.plans.prefetch_related("courses", "reviews"), pk=pk)


@require_safe
@_with_records
def progress_page(request: HttpRequest, student: Student) -> HttpResponse:
    from recommendations.advising.plans.situation import Situation

    situation, plan = Situation(student), editing.main_plan(student)
    context = {
        "tab": "progress",
        "progress": progress_of(student, situation.outlook),
        "board": plan and board_of(plan, situation),
        "waivers": student.waivers.select_related("course", "replaces"),
    }
    return render(request, "plans/progress.html", context)


@require_safe
@_with_records
def plan_page(request: HttpRequest, student: Student, pk: int | None = None) -> HttpResponse:
    from recommendations.advising.plans.situation import Situation

    situation, plans = Situation(student), list(student.plans.all())
    context: dict[str, Any] = {"tab": "plans", "plans": plans, "max_name": MAX_NAME}
    context["progress"] = Progress(situation.outlook, 0, planned=())
    if pk is None and not plans:
        return render(request, "plans/start.html", context)
    plan = _own(student, plans[0].pk if pk is None else pk)
    board, terms = board_of(plan, situation), situation.outlook.terms
    context |= {
        "plan": plan,
        "board": board,
        "chain": chain_of(board, situation.outlook),
        "terms": terms[: len(board.columns) + TERMS_BEYOND],
        "following": next(iter(terms[len(board.columns) :]), None),
        "situation": situation,
        "focus": request.GET.get("focus"),
    }
    return render(request, "plans/plan.html", context)


@require_safe
@_with_records
def add_page(request: HttpRequest, student: Student, pk: int) -> HttpResponse:
    plan, term, query = _own(student, pk), request.GET.get("term", ""), request.GET.get("q", "")[:MAX_QUERY]
    try:
        found = candidates(plan, term, query)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("plans:plan", pk)
    context = {"tab": "plans", "plan": plan, "term": term, "query": query, "max_query": MAX_QUERY, "candidates": found}
    return render(request, "plans/add.html", context)


@require_safe
@_with_records
def proposal_page(request: HttpRequest, student: Student, pk: int, repair: bool) -> HttpResponse:
    plan = _own(student, pk)
    proposal = proposals.propose(plan, repair)
    context = {"tab": "plans", "plan": plan, "repair": repair, "proposal": proposal, "placed": proposal.courses.items()}
    return render(request, "plans/proposal.html", context)


@require_POST
@_with_records
def create(request: HttpRequest, student: Student) -> HttpResponse:
    """`start` is "fastest", "empty", or the number of the plan to copy."""
    from recommendations.advising.plans.situation import Situation

    start = request.POST.get("start", "")
    source = next((plan for plan in student.plans.all() if str(plan.pk) == start), None)
    try:
        situation = Situation(student)
        plan = editing.create(student, request.POST.get("name", ""), source, situation)
        if start == "fastest" and proposals.fill(plan, situation).blockers:
            return redirect("plans:fastest", plan.pk)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("plans:index")
    messages.success(request, _("The plan “%(name)s” was created.") % {"name": plan.name})
    return redirect("plans:plan", plan.pk)


@require_POST
@_with_records
def edit(request: HttpRequest, student: Student, pk: int) -> HttpResponse:
    plan, focus = get_object_or_404(student.plans, pk=pk), ""
    try:
        message, focus = actions.perform(plan, request.POST)
        messages.success(request, message)
    except InputError as error:
        messages.error(request, str(error))
    if plan.pk is None:
        return redirect("plans:index")
    return redirect(reverse("plans:plan", args=[pk], query={"focus": focus or "heading"}))
