"""Times the student's pages and re-ranking through Django's whole request path. It runs inside an installation.

Each visit is another student's, after a warm-up.
"Elapsed" includes the database; "CPU" is the web process's own, which a busy machine disturbs less.
"""

import random
import statistics
import time
from collections import defaultdict

WARM_UP = 3


def measure(visits: int) -> None:
    from django.db import connection, reset_queries
    from django.test.utils import CaptureQueriesContext

    from recommendations.advising.guidance.lookup import search
    from recommendations.advising.guidance.week.timetable import week_for
    from recommendations.runs.models import StudentAdvice
    from recommendations.runs.published import current_run
    from tests.support.people import launched

    connection.cursor().execute("ANALYZE")
    figures, chance = defaultdict(list), random.Random(0)
    advised = list(current_run().advice.exclude(course_set=[]).order_by("student_id").values_list("pk", flat=True))
    for pk in chance.sample(advised, min(WARM_UP + visits, len(advised))):
        stored = StudentAdvice.objects.get(pk=pk)
        client, first = (
            launched(stored.student_id, headers={"host": "localhost", "hx-request": "true"}),
            stored.course_set[0],
        )
        blocked = [place.course.course_id for place in search(stored.student).places if place.status == "blocked"]
        weights = {name: chance.randint(1, 100) for name in ("interest", "timing", "grade")}
        requests = {
            "Next semester": (client.get, "", {}),
            "What if (three plans)": (client.get, "what-if/", {"grades": 1}),
            "A recommended course": (client.get, "course/", {"course": first}),
            "A blocked course (one plan)": (client.get, "course/", {"course": (blocked or [first])[-1]}),
            "Search": (client.get, "courses/", {"q": chance.choice(["", "intro", first[:3]])}),
            "Pin": (client.post, "choose/", {"pin": first}),
            "Dismiss": (client.post, "choose/", {"dismiss": first}),
            "Re-rank": (client.post, "steer/", weights | {"load": "fuller"}),
            "My advisor": (client.get, "advisor/", {}),
        }
        if week_for(stored.student):
            requests["My week"] = (client.get, "week/", {})
        for name, (send, path, data) in requests.items():
            # The log is bounded, and a full one counts nothing.
            reset_queries()
            with CaptureQueriesContext(connection) as queries:
                started, cpu = time.perf_counter(), time.process_time()
                status = send(f"/advice/{path}", data).status_code
                figures[name].append((time.perf_counter() - started, time.process_time() - cpu, len(queries)))
            if status != 200:
                raise SystemExit(f"{name} answered HTTP {status}")
    for name, rows in figures.items():
        elapsed, used, counts = zip(*rows[WARM_UP:], strict=True)
        print(f"{name}: elapsed {_spread(elapsed)}; CPU {_spread(used)}; {min(counts)} to {max(counts)} queries")


def _spread(seconds: tuple[float, ...]) -> str:
    return f"median {statistics.median(seconds) * 1000:.0f} ms, p95 {statistics.quantiles(seconds, n=20)[-1] * 1000:.0f} ms"
