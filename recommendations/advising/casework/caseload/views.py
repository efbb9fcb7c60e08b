from dataclasses import fields
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST, require_safe

from recommendations.advising.audit import log
from recommendations.advising.casework.caseload import exporting, handing_over, listing
from recommendations.advising.casework.models import SavedView
from recommendations.advising.casework.pages import Form, date_field, done, show
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.pages import advisor_page
from recommendations.engine.errors import InputError

PAGE = 25


class AssignForm(Form):
    advisor = forms.ModelChoiceField(handing_over.colleagues(), required=False)
    until = date_field(_("Access ends on"))


@advisor_page
@require_safe
def caseload(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    try:
        filters = _filters(request)
    except InputError as error:
        return _refused(request, error, listing.Filters())
    page = Paginator(listing.Pageable(viewer, filters), PAGE).get_page(request.GET.get("page"))
    rows = listing.rows_of(list(page))
    log.record(viewer, "caseload", [row["student_id"] for row in rows])
    programmes, cohorts = listing.groups_of(viewer)
    return show(
        request,
        "caseload",
        tab="students",
        page=page,
        rows=rows,
        has_risk=any(row["risk"] is not None for row in rows),
        has_advisors=any(row["advisor"] is not None for row in rows),
        filters=filters,
        query=urlencode(filters.given()),
        choices=listing.CHOICES,
        programmes={"": _("All"), **{name: name for name in programmes}},
        cohorts={"": _("All"), **{name: name for name in cohorts}},
        views=[(view, urlencode(view.filters)) for view in SavedView.objects.filter(advisor=viewer.advisor)],
        colleagues=handing_over.colleagues().exclude(pk=viewer.person.advisor_id or 0),
        usual_days=handing_over.USUAL_DAYS,
    )


@advisor_page
@require_safe
def export(request: HttpRequest, viewer: Viewer, file_format: str) -> HttpResponse:
    if file_format not in exporting.FORMATS:
        raise Http404
    try:
        return exporting.export(viewer, _filters(request), file_format)
    except InputError as error:
        return _refused(request, error, listing.Filters())


@advisor_page
@require_POST
def assign(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The ticked students or, with `everyone`, all who match the filters."""
    filters, form = listing.Filters(), AssignForm(request.POST)
    try:
        filters, student_ids = _filters(request), request.POST.getlist("student")
        if "everyone" in request.POST:
            student_ids = list(listing.matching(viewer, filters).values_list("pk", flat=True))
        if not form.is_valid() or "advisor" not in request.POST:
            raise InputError(_("Choose a colleague who is appointed as an advisor, and a valid date."))
        advisor = form.cleaned_data["advisor"]
        lent = handing_over.assign(viewer, student_ids, advisor and advisor.pk, form.cleaned_data["until"])
    except InputError as error:
        return _refused(request, error, filters)
    if lent:
        text = ngettext(
            "Your colleague can now see %(count)d more student, for a limited time.",
            "Your colleague can now see %(count)d more students, for a limited time.",
            lent,
        )
        messages.info(request, text % {"count": lent})
    count = len(set(student_ids))
    text = ngettext("%(count)d student is reassigned.", "%(count)d students are reassigned.", count)
    return done(request, text % {"count": count}, _url(filters))


@advisor_page
@require_POST
def save_view(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    filters = listing.Filters()
    try:
        listing.save_view(viewer, request.POST.get("name", ""), filters := _filters(request))
    except InputError as error:
        return _refused(request, error, filters)
    return done(request, _("The view is saved."), _url(filters))


@advisor_page
@require_POST
def delete_view(request: HttpRequest, viewer: Viewer, view_id: int) -> HttpResponse:
    get_object_or_404(SavedView, advisor=viewer.advisor, pk=view_id).delete()
    return done(request, _("The view is deleted."), reverse("casework:caseload"))


def _filters(request: HttpRequest) -> listing.Filters:
    return listing.Filters(**{f.name: request.GET.get(f.name, "").strip() for f in fields(listing.Filters)})


def _url(filters: listing.Filters) -> str:
    return f"{reverse('casework:caseload')}?{urlencode(filters.given())}"


def _refused(request: HttpRequest, error: InputError, filters: listing.Filters) -> HttpResponse:
    messages.error(request, str(error))
    return redirect(_url(filters))
