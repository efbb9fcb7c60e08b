"""Times the student's pages and re-ranking on a synthetic university, through Django's whole request path.

python -m benchmarks.student_pages [--students N] [--courses N] [--visits N] [--method M]
It uses a scratch database on TEST_DATABASE_URL, or else SQLite. Each visit is another student's, after a warm-up.
"Elapsed" includes the database; "CPU" is the web process's own, which a busy machine disturbs less.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack

from tests.support.installation import Installation, scratch_database

WARM_UP = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=50_000)
    parser.add_argument("--courses", type=int, default=1_500)
    parser.add_argument("--visits", type=int, default=100)
    parser.add_argument("--method", default="ranker")
    options = parser.parse_args()
    with ExitStack() as stack:
        server = os.environ.get("TEST_DATABASE_URL")
        variables = {"DATABASE_URL": stack.enter_context(scratch_database(server))} if server else {}
        site = stack.enter_context(Installation(stack.enter_context(tempfile.TemporaryDirectory()), **variables))
        print("Generating, importing and advising…", flush=True)
        site.manage("migrate")
        site.manage("generate_records", "records", "--students", options.students, "--courses", options.courses)
        site.manage("import_records", "records")
        site.shell(f"from tests.support.runs import publish; publish(method={options.method!r}, risk=False)")
        print(
            f"Synthetic: {options.students:,} students, {options.courses:,} courses, {'PostgreSQL' if server else 'SQLite'}"
        )
        print(site.shell(f"from benchmarks.student_pages import measure; measure({options.visits})"))


def measure(visits: int) -> None:
    """Runs inside the installation."""
    from django.db import connection, reset_queries
    from django.test.utils import CaptureQueriesContext

    from recommendations.advising.guidance.lookup import search
    from recommendations.runs.models import StudentAdvice
    from tests.support.people import launched

    connection.cursor().execute("ANALYZE")
    figures, chance = defaultdict(list), random.Random(0)
    advised = list(StudentAdvice.objects.exclude(course_set=[]).order_by("student_id").values_list("pk", flat=True))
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


if __name__ == "__main__":
    main()
