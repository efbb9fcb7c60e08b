"""Times the advisors' pages, the screening of the records and an export. It runs inside an installation.

Times are the server's, database included and with no network. One advisor is appointed for every programme, which is
the worst case, and one for 400 students.
"""

import gc
import random
import statistics
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

PAGES = {
    "queue": "/advising/",
    "caseload": "/advising/students/",
    "filtered caseload": "/advising/students/?flag=any&assigned=nobody&sort=risk",
    "search": "/advising/students/?q=ann",
    "programme": "/advising/programme/",
    "did it help": "/advising/did-it-help/",
    "group message": "/advising/write/?flag=any",
}


def timed(name: str, work: Callable[[], object]) -> None:
    start, cpu = time.perf_counter(), time.process_time()
    work()
    print(f"{name}: {time.perf_counter() - start:.1f} s, {time.process_time() - cpu:.1f} s of it CPU here", flush=True)


def add_activity() -> None:
    """Moodle's view of every course in progress: about one in twenty is idle, and as many are short of a pass."""
    from recommendations.records.models import Record
    from recommendations.records.moodle.models import Activity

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


def time_page(name: str, client: object, paths: list[str]) -> None:
    from django.db import connection

    seconds, queries = [], []

    def count(execute: Callable, *query: object) -> object:
        queries[-1] += 1
        return execute(*query)

    client.get(paths[0])
    # As the web server does once it has loaded its libraries.
    gc.freeze()
    for path in paths:
        queries.append(0)
        start = time.perf_counter()
        with connection.execute_wrapper(count):
            assert client.get(path).status_code == 200
        seconds.append(time.perf_counter() - start)
    median, slow = (1000 * statistics.quantiles(seconds, n=20)[place] for place in (9, 18))
    print(
        f"  {name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms, at most {max(queries)} queries", flush=True
    )


def time_teachers_page(requests: int) -> None:
    from recommendations.records.moodle.models import Activity
    from tests.support.teachers import launched_teacher

    for row in Activity.objects.order_by("course").values_list("student", "course", "term")[:500]:
        client = launched_teacher(*row, SERVER_NAME="localhost")
    print("A teacher of 500 students")
    time_page("refer a student", client, ["/teaching/"] * requests)


def time_deans_report(requests: int) -> None:
    from tests.support.staff import member_of

    print("A report reader")
    client = member_of("report reader")
    client.defaults["SERVER_NAME"] = "localhost"
    time_page("dean's report", client, ["/admin/casework/deansreport/"] * requests)
    timed("  its workbook", lambda: client.get("/admin/casework/deansreport/?workbook"))


def measure(requests: int) -> None:
    from recommendations.advising.casework.flags import from_risk
    from recommendations.advising.casework.models import Flag, Summary
    from recommendations.advising.casework.pages import student_url
    from recommendations.advising.casework.screening.screen import screen_students
    from recommendations.records.models import Appointment
    from tests.support.people import appoint, launched

    timed("Screening of everyone, with new Moodle activity", screen_students)
    current = list(Summary.objects.filter(current=True).order_by("pk").values_list("pk", flat=True))
    print(f"{Summary.objects.count():,} students, {len(current):,} current, {Flag.objects.count():,} flags")
    timed("Screening of one student", lambda: screen_students(current[:1]))
    timed("Risk flags of a run", from_risk.refresh)
    first, *programmes = Summary.objects.exclude(programme="").values_list("programme", flat=True).distinct()
    own = random.Random(0).sample(current, min(400, len(current)))
    dean, advisor = appoint("Dean", programme=first), appoint("Advisor", student_id=own[0])
    Appointment.objects.bulk_create(Appointment(advisor=dean, programme=name) for name in programmes)
    Appointment.objects.bulk_create(Appointment(advisor=advisor, student_id=pk) for pk in own[1:])
    time_teachers_page(requests)
    time_deans_report(requests)
    for title, appointed in (("An advisor of everyone", dean), (f"An advisor of {len(own)} students", advisor)):
        print(title)
        client = launched(advisor=appointed, SERVER_NAME="localhost")
        for name, path in PAGES.items():
            if name not in ("programme", "did it help") or appointed == dean:
                time_page(name, client, [path] * requests)
        time_page("student", client, [student_url(pk) for pk in own[:requests]])
        for ending in ("csv", "xlsx"):
            path = f"/advising/export/{ending}/?status=all"
            timed(f"  export as {ending}", lambda client=client, path=path: client.get(path))
