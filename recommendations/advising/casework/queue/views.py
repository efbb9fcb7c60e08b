from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from recommendations.advising.audit import log
from recommendations.advising.casework.pages import show
from recommendations.advising.casework.queue.items import SECTIONS, Queue
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.pages import advisor_page

PAGE = 15


@advisor_page
@require_safe
def queue(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    section = next((name for name in SECTIONS if name == request.GET.get("show")), "")
    waiting = Queue(viewer, everyones=request.GET.get("whose") == "all")
    page = Paginator(waiting.student_ids(section), PAGE).get_page(request.GET.get("page"))
    log.record(viewer, "queue", page.object_list)
    entries = waiting.entries(list(page), section)
    query = urlencode({name: request.GET[name] for name in ("show", "whose") if name in request.GET})
    return show(request, "queue", tab="queue", queue=waiting, section=section, page=page, entries=entries, query=query)
