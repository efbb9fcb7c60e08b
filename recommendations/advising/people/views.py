from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.csrf import csrf_failure
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from recommendations.advising.people import drafts, sessions
from recommendations.advising.people.access import Viewer, visible_to
from recommendations.advising.people.launching import landing_page
from recommendations.advising.people.middleware import viewer_of, visit_of
from recommendations.advising.people.models import Site
from recommendations.advising.people.pages import session_ended


@require_safe
@never_cache
def home(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    if viewer is None:
        return render(request, "people/home.html")
    if viewer.student or viewer.advisor:
        return redirect(landing_page(viewer))
    person = viewer.person
    teaches = viewer.teaches or (person.is_teacher and not person.advisor_id)
    template = "people/teacher.html" if teaches else "people/unmatched.html"
    return render(request, template, {"person": person, "contact": Site.contact_for(person.issuer)})


@require_POST
@never_cache
def save_draft(request: HttpRequest) -> HttpResponse:
    """The body holds the fields. An expired session may save too, since that shows nothing."""
    if (visit := visit_of(request)) is None:
        raise Http404
    student = None
    if student_id := request.GET.get("student", "").replace("\0", ""):
        student = get_object_or_404(visible_to(Viewer.of(visit.person)), pk=student_id)
    drafts.save(visit.person, request.GET.get("page", ""), request.GET.get("action", ""), request.POST.dict(), student)
    return HttpResponse(status=204)


@require_POST
@never_cache
def sign_out(request: HttpRequest) -> HttpResponse:
    if visit := visit_of(request):
        sessions.sign_out(visit.person)
    return redirect("people:signed_out")


@require_safe
@never_cache
def signed_out(request: HttpRequest) -> HttpResponse:
    return redirect("people:home") if viewer_of(request) else render(request, "people/signed_out.html")


@never_cache
def form_refused(request: HttpRequest, reason: str = "") -> HttpResponse:
    if request.path.startswith("/admin/"):
        return csrf_failure(request, reason)
    return render(request, "people/form_refused.html", status=403) if viewer_of(request) else session_ended(request)
