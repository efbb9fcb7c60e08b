from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from recommendations.advising.intentions.context import required_context_of
from recommendations.advising.people.pages import student_page
from recommendations.advising.plans import actions, editing, forms, proposals
from recommendations.advising.plans.boards import board_of
from recommendations.advising.plans.candidates import MAX_QUERY, candidates
from recommendations.advising.plans.chain import chain_of
from recommendations.advising.plans.models import MAX_NAME, Plan
from recommendations.advising.plans.paces import paces_of
from recommendations.advising.throttling.pages import throttled
from recommendations.engine.errors import InputError
from recommendations.records.models import Institution, Student, Term

# A course can be moved this many terms past the plan's last.
TERMS_BEYOND = 4


def _with_records(view: Callable[..., Any]) -> Callable[..., Any]:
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
@throttled(2)
def plan_page(request: HttpRequest, student: Student, pk: int | None = None) -> HttpResponse:
    context, plans = required_context_of(student), list(student.plans.all())
    values: dict[str, Any] = {"tab": "plans", "plans": plans, "max_name": MAX_NAME, "records": context.records}
    if pk is None and not plans:
        return render(request, "plans/start.html", values)
    plan = _own(student, plans[0].pk if pk is None else pk)
    board, terms = board_of(plan, context), context.records.eligibility.terms
    values |= {
        "plan": plan,
        "board": board,
        "paces": paces_of(board, context),
        "chain": chain_of(board),
        "terms": terms[: len(board.columns) + TERMS_BEYOND],
        "following": next(iter(terms[len(board.columns) :]), None),
        "newest": max(other.pk for other in plans),
        "focus": request.GET.get("focus"),
    }
    return render(request, "plans/plan.html", values)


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
@throttled(5)
def proposal_page(request: HttpRequest, student: Student, pk: int, goal: proposals.Goal) -> HttpResponse:
    plan = _own(student, pk)
    proposal = proposals.propose(plan, goal)
    context = {"tab": "plans", "plan": plan, "goal": goal, "proposal": proposal, "placed": proposal.courses.items()}
    return render(request, "plans/proposal.html", context)


@require_POST
@_with_records
@throttled(5)
def create(request: HttpRequest, student: Student) -> HttpResponse:
    """`start` is "fastest" to build a plan, "empty", or the number of the plan to copy."""
    start, name = request.POST.get("start", ""), request.POST.get("name", "")
    source = next((plan for plan in student.plans.all() if str(plan.pk) == start), None)
    try:
        with transaction.atomic():
            if plan := editing.just_created(student, name, forms.number_in(request.POST, "newest", "0")):
                return redirect("plans:plan", plan.pk)
            context = required_context_of(student)
            plan = editing.create(student, name, source, context)
            if start == "fastest" and not proposals.fill(plan, context):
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
        message, focus = _edited(plan, request.POST)
        messages.success(request, message)
    except InputError as error:
        messages.error(request, str(error))
    if plan.pk is None:
        return redirect("plans:index")
    return redirect(reverse("plans:plan", args=[pk], query={"focus": focus or "heading"}))


def _edited(plan: Plan, data: QueryDict) -> actions.Done:
    if data.get("action") == "replace":
        courses, repeats = dict(forms.placed_in(data)), forms.placed_in(data, "repeat_")
        editing.replace(plan, courses, forms.number_in(data, "version"), repeats)
        return actions.Done(_("The changes were saved."))
    if data.get("action") == "delete":
        editing.delete(plan, forms.number_in(data, "version"))
        return actions.Done(_("The plan “%(name)s” was deleted.") % {"name": plan.name})
    course_id, term, name = (data.get(field, "") for field in ("course", "term", "name"))
    return actions.perform(plan, forms.action_in(data), course_id, term, name, forms.credits_in(data))
