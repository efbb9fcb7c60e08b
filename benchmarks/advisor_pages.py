"""Times the advisors' pages, the screening of the records and an export. It runs inside an installation.

Times are the server's, database included and with no network. One advisor is appointed for every programme, which is
the worst case, and one for 400 students.
"""

import random
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from django.db import connection
from django.test import Client

from benchmarks.probing import probe
from recommendations.advising.casework.flags import from_risk
from recommendations.advising.casework.models import Flag, Summary
from recommendations.advising.casework.pages import student_url
from recommendations.advising.casework.screening.screen import screen_students
from recommendations.advising.people.access import students_of
from recommendations.advising.plans.models import Plan
from recommendations.records.models import Appointment, Record
from recommendations.records.moodle.models import Activity
from tests.support.people import appoint, launched
from tests.support.staff import member_of
from tests.support.teachers import launched_teacher

PAGES = {
    "queue": "/advising/",
    "caseload": "/advising/students/",
    "filtered caseload": "/advising/students/?flag=any&assigned=nobody&sort=risk",
    "search": "/advising/students/?q=ann",
    "programme": "/advising/programme/",
    "demand": "/advising/demand/",
    "did it help": "/advising/did-it-help/",
    "group message": "/advising/write/?flag=any",
}


def timed(name: str, work: Callable[[], object]) -> None:
    start, cpu = time.perf_counter(), time.process_time()
    work()
    print(f"{name}: {time.perf_counter() - start:.1f} s, {time.process_time() - cpu:.1f} s of it CPU here", flush=True)


def add_activity() -> None:
    """Moodle's view of every course in progress: about one in twenty is idle, and as many are short of a pass."""
    chance, now = random.Random(0), datetime.now(UTC)
    activity = [
        Activity(
            **row,
            last_access=now - timedelta(chance.expovariate(1 / 4.5)),
            running_total=chance.gauss(70, 12),
            course_started_at=now - timedelta(60),
            synced_at=now,
        )
        for row in Record.objects.filter(status="in_progress").values("student_id", "course_id", "term_id")
    ]
    Activity.objects.bulk_create(activity, 2000)


def time_page(name: str, client: Client, paths: list[str], requests: int) -> None:
    if (status := probe(name, lambda number: partial(client.get, paths[number % len(paths)]), requests)) != 200:
        raise RuntimeError(f"{name} answered HTTP {status}")


def time_teachers_page(requests: int) -> None:
    for row in Activity.objects.order_by("course").values_list("student", "course", "term")[:500]:
        client = launched_teacher(*row, SERVER_NAME="localhost")
    time_page("A teacher of 500 students", client, ["/teaching/"], requests)


def time_deans_report(requests: int) -> None:
    client = member_of("report reader")
    client.defaults["SERVER_NAME"] = "localhost"
    time_page("The dean's report", client, ["/admin/casework/deansreport/"], requests)
    timed("  its workbook", lambda: client.get("/admin/casework/deansreport/?workbook"))


def measure(requests: int) -> None:
    timed("Screening of everyone, with new Moodle activity", screen_students)
    connection.cursor().execute("ANALYZE")
    current = list(Summary.objects.filter(current=True).order_by("pk").values_list("pk", flat=True))
    print(f"{Summary.objects.count():,} students, {len(current):,} current, {Flag.objects.count():,} flags")
    timed("Screening of one student", lambda: screen_students(current[:1]))
    timed("Risk flags of a run", from_risk.refresh)
    first, *programmes = Summary.objects.exclude(programme="").values_list("programme", flat=True).distinct()
    planning = list(Plan.objects.filter(is_main=True).order_by("pk").values_list("student", flat=True)[:requests])
    own = list(dict.fromkeys([*random.Random(0).sample(current, min(400 - len(planning), len(current))), *planning]))
    dean, advisor = appoint("Dean", programme=first), appoint("Advisor", student_id=own[0])
    Appointment.objects.bulk_create(Appointment(advisor=dean, programme=name) for name in programmes)
    Appointment.objects.bulk_create(Appointment(advisor=advisor, student_id=pk) for pk in own[1:])
    time_teachers_page(requests)
    time_deans_report(requests)
    for title, appointed in (("An advisor of everyone", dean), (f"An advisor of {len(own)} students", advisor)):
        client = launched(advisor=appointed, SERVER_NAME="localhost")
        for name, path in PAGES.items():
            if name not in ("programme", "demand", "did it help") or appointed == dean:
                time_page(f"{title}, {name}", client, [path], requests)
        in_scope = set(students_of(appointed).filter(pk__in=own).values_list("pk", flat=True))
        for name, ids in (("a student", own), ("a student with a plan", planning)):
            if paths := [student_url(pk) for pk in ids if pk in in_scope]:
                time_page(f"{title}, {name}", client, paths, requests)
        for ending in ("csv", "xlsx"):
            path = f"/advising/export/{ending}/?status=all"
            timed(f"{title}, export as {ending}", lambda client=client, path=path: client.get(path))
