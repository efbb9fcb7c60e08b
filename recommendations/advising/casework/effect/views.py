from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from recommendations.advising.casework.effect.report import FEWEST, effect_report
from recommendations.advising.casework.pages import show
from recommendations.advising.casework.programme.report import programmes_of
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.pages import advisor_page


@advisor_page
@require_safe
def effect(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """For those who may read a programme's figures."""
    if not programmes_of(viewer):
        raise Http404
    return show(request, "effect", tab="programme", report=effect_report(), fewest=FEWEST)
