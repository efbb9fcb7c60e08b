"""The limit on pages that solve a plan."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render

from recommendations.advising.people.middleware import viewer_of
from recommendations.advising.throttling.limits import charge_person

View = Callable[..., HttpResponseBase]


def throttled(cost: int) -> Callable[[View], View]:
    """Counts a page as `cost` requests of the launched person, as the API counts the same operation."""

    def decorate(view: View) -> View:
        @wraps(view)
        def limited(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            viewer = viewer_of(request)
            if viewer and (seconds := charge_person(viewer.person.pk, cost)):
                response = render(request, "throttling/wait.html", status=HTTPStatus.TOO_MANY_REQUESTS)
                response["Retry-After"] = seconds
                return response
            return view(request, *args, **kwargs)

        return limited

    return decorate
