"""Times the endpoints in the API's URL configuration, for each kind of caller. It runs inside an installation.

A change is timed with its commit, and with what the web process does after that. No worker runs, so no mail is sent.
"""

import logging
import sys
from collections.abc import Callable
from functools import partial

from django.test import override_settings

from benchmarks.api_cases import Case, make_cases
from benchmarks.probing import probe
from recommendations.api.urls import urlpatterns

# In this order, so that nothing is deleted before it has been read and changed.
METHODS = ("get", "put", "post", "patch", "delete")
# Each is changed once by each endpoint. They also have a saved view each, of which an advisor can keep only so many.
STUDENTS = 11


@override_settings(API_RATE_PERSON=sys.maxsize, API_RATE_TOKEN=sys.maxsize, EMAIL_HOST="127.0.0.1")
def measure(requests: int) -> None:
    logging.disable(logging.WARNING)
    cases, untimed = make_cases(min(requests + 1, STUDENTS)), []
    for method, name in operations():
        label = f"{method.upper()} {name}"
        statuses = [
            probe(f"{label} as {caller}", partial(request, cases, name, method, caller), len(cases) - 1)
            for caller in cases[0].clients
        ]
        if min(statuses) >= 300:
            untimed.append(f"{label} (HTTP {min(statuses)})")
    print(f"Not timed: {', '.join(untimed) or 'none'}")


def operations() -> list[tuple[str, str]]:
    """A change of the degree rules is last, since the first request after it has to compile the catalogue."""
    found = []
    for pattern in filter(lambda pattern: pattern.name, urlpatterns):
        view = getattr(pattern.callback, "view_class", None)
        found += [(method, pattern.name) for method in [one for one in METHODS if hasattr(view, one)] or ["get"]]
    return sorted(found, key=lambda one: (one == ("put", "degree-rules"), METHODS.index(one[0])))


def request(cases: list[Case], name: str, method: str, caller: str, number: int) -> Callable:
    return cases[number].prepare(caller, method, name)
