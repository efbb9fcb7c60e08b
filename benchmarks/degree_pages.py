"""Times the pages that rest on the degree audit: clearance, a change of programme, and the check of rules.

It runs inside an installation.
"""

import logging
import random
import sys
import time
from collections.abc import Callable
from functools import partial

from django.contrib.auth.models import User
from django.test import Client, override_settings
from django.urls import reverse

from benchmarks.probing import probe
from recommendations.advising.casework.models import Summary
from recommendations.advising.clearance import lists, signing
from recommendations.advising.degrees import changing, rule_editing
from recommendations.advising.intentions.context import required_context_of
from recommendations.api.models import Token
from recommendations.records.models import Student
from tests.support.people import launched
from tests.support.staff import signed_in

HOST = {"HTTP_HOST": "localhost"}
SIGNED_OFF = 60


@override_settings(API_RATE_PERSON=sys.maxsize)
def measure(requests: int) -> None:
    logging.disable(logging.WARNING)
    clearance(requests)
    change_of_programme(requests)
    check_of_rules()


def clearance(requests: int) -> None:
    client = signed_in(User.objects.create_superuser("registrar"))
    client.defaults |= HOST
    ready = [summary.student for summary in lists.summaries_in("if_passed")[:SIGNED_OFF]]
    for student in ready:
        signing.sign_off(student, signing.clearance_of(student).audit.version, "", "benchmark")
    print("On the lists:", ", ".join(f"{lists.summaries_in(one).count():,} {one}" for one in lists.ClearanceList))
    address = reverse("admin:clearance_signoff_changelist")
    for query in [*({"list": one.value} for one in lists.ClearanceList), {"q": "an"}]:
        probe(f"Clearance list {query}", lambda n, q=query: partial(client.get, address, q | {"page": n + 1}), requests)
    if ready:
        page = reverse("admin:clearance_signoff_student")
        probe("Clearance of one", lambda n: partial(client.get, page, {"student": ready[n % len(ready)].pk}), requests)
        token = Token(name="Registrar", uploads_records=True, reads_students=True).issue()
        script = Client(HTTP_AUTHORIZATION=f"Bearer {token}", **HOST)
        if probe("POST sign-off", lambda n: signing_off(script, ready[n % len(ready)]), requests) != 200:
            raise RuntimeError("A sign-off was refused")


def signing_off(client: Client, student: Student) -> Callable:
    signing.withdraw(student, "benchmark")
    body = {"version": signing.clearance_of(student).audit.version}
    return partial(client.post, reverse("api:sign-off", args=[student.pk]), body, "application/json")


def change_of_programme(requests: int) -> None:
    current = sorted(Summary.objects.filter(current=True).values_list("pk", flat=True))
    chosen = random.Random(0).choices(current, k=requests + 1)
    clients = [launched(student_id, **HOST) for student_id in chosen]
    probe("What if I change", lambda n: partial(clients[n].get, reverse("degrees:choices")), requests)
    options = [changing.programme_choices(required_context_of(Student.objects.get(pk=one))) for one in chosen]
    if all(options):
        page = reverse("degrees:comparison")
        probe("Solving a change", lambda n: partial(clients[n].get, page, {"add": options[n][0].programme}), requests)


def check_of_rules() -> None:
    programme = Summary.objects.filter(current=True).earliest("pk").programme
    stored = rule_editing.stored_rule_set(programme, "")
    added = rule_editing.RuleRow("One more total", "10 courses in all")
    start = time.perf_counter()
    found = rule_editing.review(stored._replace(rows=(*stored.rows, added))).alterations
    print(f"Checking rules against {found.checked:,} students took {time.perf_counter() - start:.1f} s")
