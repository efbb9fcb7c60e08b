"""Times the endpoints in the API's URL configuration, for each kind of caller. It runs inside an installation."""

import logging
import random
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from django.test import Client, override_settings
from django.urls import URLPattern, reverse

from benchmarks.probing import probe
from recommendations.advising.casework.models import Flag
from recommendations.advising.plans import editing, proposals, services
from recommendations.api.models import Token
from recommendations.api.urls import urlpatterns
from recommendations.records.models import Appointment, Student
from recommendations.runs import published
from tests.support.people import appoint, launched

HOST = {"HTTP_HOST": "localhost"}
METHODS = ("get", "put", "post", "patch", "delete")


class Case(NamedTuple):
    """One student: what fills an address, who asks, and the bodies of the student's own changes."""

    keys: dict[str, object]
    clients: dict[str, Client]
    bodies: dict[tuple[str, str], dict]


@override_settings(API_RATE_PERSON=sys.maxsize, API_RATE_TOKEN=sys.maxsize)
def measure(requests: int) -> None:
    logging.disable(logging.WARNING)
    cases, untimed = make_cases(requests + 1), []
    for pattern in filter(lambda pattern: pattern.name, urlpatterns):
        view = getattr(pattern.callback, "view_class", None)
        for method in [method for method in METHODS if hasattr(view, method)] or ["get"]:
            name = f"{method.upper()} {pattern.name}"
            addressed = pattern.pattern.converters.keys() <= cases[0].keys.keys()
            callers = cases[0].clients if method == "get" else ["student"] * ((method, pattern.name) in cases[0].bodies)
            statuses = [
                probe(f"{name} as {caller}", partial(request, cases, pattern, method, caller), requests)
                for caller in callers
                if addressed
            ]
            if min(statuses, default=300) >= 300:
                untimed.append(name + (f" (HTTP {min(statuses)})" if statuses else ""))
    print(f"Not timed, for want of a subject or a body: {', '.join(untimed)}")


def request(cases: list[Case], pattern: URLPattern, method: str, caller: str, number: int) -> Callable:
    case = cases[number % len(cases)]
    path = reverse(f"api:{pattern.name}", kwargs={name: case.keys[name] for name in pattern.pattern.converters})
    send, body = getattr(case.clients[caller], method), case.bodies.get((method, pattern.name))
    return partial(send, path, body) if method == "get" else partial(send, path, body, "application/json")


def make_cases(count: int) -> list[Case]:
    """The advisor is appointed for every programme, which is the worst case."""
    run, chance = published.current_run(), random.Random(2)
    first, *programmes = Student.objects.exclude(programme="").values_list("programme", flat=True).distinct()
    dean = appoint("Dean", programme=first)
    Appointment.objects.bulk_create(Appointment(advisor=dean, programme=name) for name in programmes)
    secret = Token(name="Benchmark", uploads_records=True, starts_runs=True, reads_students=True).issue()
    staff = {"advisor": launched(advisor=dean, **HOST), "token": Client(HTTP_AUTHORIZATION=f"Bearer {secret}", **HOST)}
    flags = list(Flag.objects.order_by("pk").values_list("pk", flat=True))
    advised = run.advice.exclude(course_set=[]).filter(student__plans=None, student__course_choices=None)
    cases = []
    for pk in chance.sample(list(advised.order_by("student").values_list("pk", flat=True)), count):
        advice = run.advice.get(pk=pk)
        course, plan = advice.course_set[0], editing.create(advice.student)
        proposals.fill(plan)
        editing.place(plan, course, run.term)
        services.send(plan)
        keys = {"student_id": advice.student_id, "course_id": course, "plan_id": plan.pk, "run_id": run.pk}
        bodies = {
            ("get", "plan-candidates"): {"term": run.term},
            ("post", "choices"): {"action": "pin", "course_id": course},
            ("put", "steering"): {"load": "fuller"},
            ("post", "plans"): {"fastest": True},
            ("post", "plan-edits"): {"action": "pin", "course_id": course},
        }
        clients = {"student": launched(advice.student_id, **HOST)} | staff
        cases.append(Case(keys | ({"flag_id": chance.choice(flags)} if flags else {}), clients, bodies))
    return cases
