from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.csrf import csrf_failure
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from recommendations.advising.people.launching import landing_page
from recommendations.advising.people.middleware import viewer_of
from recommendations.advising.people.models import Site


@require_safe
@never_cache
def home(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    if viewer is None:
        return render(request, "people/home.html")
    if viewer.student or viewer.advisor:
        return redirect(landing_page(viewer))
    contact = Site.objects.filter(issuer=viewer.person.issuer).values_list("contact", flat=True).first()
    return render(request, "people/unmatched.html", {"person": viewer.person, "contact": contact})


@never_cache
def form_refused(request: HttpRequest, reason: str = "") -> HttpResponse:
    if request.path.startswith("/admin/"):
        return csrf_failure(request, reason)
    return render(request, "people/form_refused.html" if viewer_of(request) else "people/expired.html", status=403)
