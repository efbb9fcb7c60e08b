"""Times the endpoints in the API's URL configuration, for each kind of caller. It runs inside an installation.

A change is rolled back after it is timed, so its time leaves out the commit. No worker runs, so no mail is sent.
"""

import logging
import sys
from collections.abc import Callable
from functools import partial

from django.db import transaction
from django.test import override_settings
from django.urls import URLPattern

from benchmarks.api_cases import Case, make_cases
from benchmarks.probing import probe
from recommendations.api.urls import urlpatterns

METHODS = ("get", "put", "post", "patch", "delete")
# Each has a saved view and a mail template, of which an advisor can keep only so many.
STUDENTS = 18


@override_settings(API_RATE_PERSON=sys.maxsize, API_RATE_TOKEN=sys.maxsize, EMAIL_HOST="127.0.0.1")
def measure(requests: int) -> None:
    logging.disable(logging.WARNING)
    cases, untimed = make_cases(min(requests + 1, STUDENTS)), []
    for pattern in filter(lambda pattern: pattern.name, urlpatterns):
        view = getattr(pattern.callback, "view_class", None)
        for method in [method for method in METHODS if hasattr(view, method)] or ["get"]:
            name = f"{method.upper()} {pattern.name}"
            statuses = [
                probe(f"{name} as {caller}", partial(request, cases, pattern, method, caller), requests)
                for caller in cases[0].clients
            ]
            if min(statuses) >= 300:
                untimed.append(f"{name} (HTTP {min(statuses)})")
    print(f"Not timed: {', '.join(untimed) or 'none'}")


def request(cases: list[Case], pattern: URLPattern, method: str, caller: str, number: int) -> Callable:
    send = partial(cases[number % len(cases)].send, caller, method, pattern.name)

    @transaction.atomic
    def undone() -> object:
        response = send()
        transaction.set_rollback(True)
        return response

    return send if method == "get" else undone
