from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from recommendations.advising.casework.programme.report import programmes_of
from recommendations.advising.demand import page
from recommendations.advising.people.access import Viewer, advised_by
from recommendations.advising.people.pages import advisor_page


@advisor_page
@require_safe
def index(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    programmes = programmes_of(viewer)
    if not programmes or (programme := request.GET.get("programme", programmes[0])) not in programmes:
        raise Http404
    if "download" in request.GET:
        return page.download(programme, request.GET)
    context = page.context_for(request.GET, programme, viewer, advised_by(viewer))
    return render(request, "demand/index.html", context | {"tab": "programme", "programmes": programmes})
