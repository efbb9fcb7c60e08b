from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from recommendations.advising.casework.pages import show
from recommendations.advising.casework.programme.report import FLAG_DAYS, programmes_of, report
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.pages import advisor_page
from recommendations.engine.vocabulary import MIN_GROUP


@advisor_page
@require_safe
def programme(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if not (programmes := programmes_of(viewer)):
        raise Http404
    found = report(viewer, request.GET.get("programme", programmes[0]))
    return show(
        request, "programme", tab="programme", report=found, programmes=programmes, least=MIN_GROUP, days=FLAG_DAYS
    )
