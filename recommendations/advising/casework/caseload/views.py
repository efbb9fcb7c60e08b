from dataclasses import fields, replace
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
from django_htmx.http import push_url

from recommendations.advising.audit import log
from recommendations.advising.casework.caseload import exporting, handing_over, listing
from recommendations.advising.casework.models import SavedView
from recommendations.advising.casework.pages import Form, date_field, done, get_or_post, show
from recommendations.advising.paging import Pageable
from recommendations.advising.people.access import Viewer, advised_by
from recommendations.advising.people.pages import advisor_page
from recommendations.advising.spreadsheet_downloads import FORMATS
from recommendations.engine.errors import InputError

PAGE = 25


class AssignForm(Form):
    advisor = forms.ModelChoiceField(handing_over.colleagues(), required=False)
    until = date_field(_("Access ends on"))


@advisor_page
@get_or_post
def caseload(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """A POST changes nothing. Paging and filtering use it to bring the ticks along, which may not fit into a URL."""
    try:
        filters = filters_of(request)
    except InputError as error:
        return _refused(request, error, listing.Filters())
    return _show_list(request, viewer, filters)


def _show_list(request: HttpRequest, viewer: Viewer, filters: listing.Filters) -> HttpResponse:
    page = Paginator(Pageable(listing.ordered_ids(viewer, filters)), PAGE).get_page(request.GET.get("page"))
    rows, ticked = listing.rows_of(list(page)), {pk for pk in request.POST.getlist("student") if "\0" not in pk}
    elsewhere = list(advised_by(viewer).filter(pk__in=ticked - set(page)).order_by("name", "pk"))
    log.record(viewer, "caseload", [*page, *(student.pk for student in elsewhere)])
    programmes, cohorts = listing.groups_of(viewer)
    searches_current = filters.q and not filters.status
    former = replace(filters, status="former")
    response = show(
        request,
        "caseload",
        tab="students",
        page=page,
        rows=rows,
        ticked=ticked,
        ticked_elsewhere=elsewhere,
        has_risk=any(row["risk"] is not None for row in rows),
        has_rules=any(row["credits_missing"] is not None for row in rows),
        has_advisors=any(row["advisor"] is not None for row in rows),
        filters=filters,
        query=urlencode(filters.given()),
        former_matches=listing.matching(viewer, former).count() if searches_current else 0,
        former_url=_url(former),
        choices=listing.CHOICES,
        programmes={"": _("All"), **{name: name for name in programmes}},
        cohorts={"": _("All"), **{name: name for name in cohorts}},
        views=[(view, urlencode(view.filters)) for view in SavedView.objects.filter(advisor=viewer.advisor)],
        colleagues=handing_over.colleagues().exclude(pk=viewer.person.advisor_id or 0),
        usual_days=handing_over.USUAL_DAYS,
    )
    return push_url(response, f"{_url(filters)}&page={page.number}")


@advisor_page
@require_safe
def export(request: HttpRequest, viewer: Viewer, file_format: str) -> HttpResponse:
    if file_format not in FORMATS:
        raise Http404
    try:
        return exporting.export(viewer, filters_of(request), file_format)
    except InputError as error:
        return _refused(request, error, listing.Filters())


@advisor_page
@require_POST
def assign(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The ticked students or, with `everyone`, all who match the filters."""
    filters, form = listing.Filters(), AssignForm(request.POST)
    try:
        filters, student_ids = filters_of(request), request.POST.getlist("student")
        if "everyone" in request.POST:
            student_ids = list(listing.matching(viewer, filters).values_list("pk", flat=True))
        if not form.is_valid() or "advisor" not in request.POST:
            raise InputError(_("Choose a colleague who is appointed as an advisor, and a valid date."))
        advisor = form.cleaned_data["advisor"]
        lent = handing_over.assign(viewer, student_ids, advisor and advisor.pk, form.cleaned_data["until"])
    except InputError as error:
        # Shown again, and not redirected to, so that the ticks and the choices stay.
        messages.error(request, str(error))
        response = _show_list(request, viewer, filters)
        response.status_code = 400
        return response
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
        listing.save_view(viewer, request.POST.get("name", ""), filters := filters_of(request))
    except InputError as error:
        return _refused(request, error, filters)
    return done(request, _("The view is saved."), _url(filters))


@advisor_page
@require_POST
def delete_view(request: HttpRequest, viewer: Viewer, view_id: int) -> HttpResponse:
    get_object_or_404(SavedView, advisor=viewer.advisor, pk=view_id).delete()
    return done(request, _("The view is deleted."), reverse("casework:caseload"))


def filters_of(request: HttpRequest) -> listing.Filters:
    # Links carry the filters in their address. Only the filter form, which has no such address, posts them.
    given = request.GET or request.POST
    return listing.Filters(**{f.name: given.get(f.name, "").strip() for f in fields(listing.Filters)})


def _url(filters: listing.Filters) -> str:
    return f"{reverse('casework:caseload')}?{urlencode(filters.given())}"


def _refused(request: HttpRequest, error: InputError, filters: listing.Filters) -> HttpResponse:
    messages.error(request, str(error))
    return redirect(_url(filters))
