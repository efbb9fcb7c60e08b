"""Checks for load balancers and monitors."""

from django.conf import settings
from django.db import Error
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare

from courserec_site.metrics import CONTENT_TYPE, exposition
from courserec_site.models import Heartbeat


def alive(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


def ready(request: HttpRequest) -> HttpResponse:
    """Whether pages can be served. They need the database, and neither Redis nor a worker."""
    try:
        Heartbeat.objects.exists()
    except Error:
        return HttpResponse("the database cannot be used\n", content_type="text/plain", status=503)
    return alive(request)


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(exposition(), content_type=CONTENT_TYPE)
