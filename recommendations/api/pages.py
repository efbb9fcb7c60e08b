"""The API's description, which holds nobody's data and so needs no sign-in."""

from functools import cache

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import translation
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from rest_framework.exceptions import NotFound


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_schema(), "application/json")


@require_safe
@never_cache
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")


@csrf_exempt
@never_cache
def not_found(request: HttpRequest) -> HttpResponse:
    """The same answer as for something outside the caller's scope."""
    return JsonResponse({"detail": NotFound.default_detail}, status=404, json_dumps_params={"separators": (",", ":")})


@cache
def _schema() -> bytes:
    with translation.override("en"):
        return OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True))
