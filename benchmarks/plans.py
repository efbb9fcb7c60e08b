"""Times the progress and plan pages, and the solver behind them, for a sample of current students.

python -m benchmarks.plans [--data DIR] [--students N] [--sample N]. Without DIR it makes a synthetic university with a
400-course catalogue. It uses a scratch database on TEST_DATABASE_URL, or else SQLite. Requests go through Django's whole
stack in this process, so a time is the server's time. Processor time leaves out the database and other programs.
"""

import argparse
import io
import os
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import django
from django.core.management import call_command
from django.db import connection

from recommendations.demo.synthetic import simulate, write_folder
from recommendations.runs import histories
from tests.support.installation import scratch_database

COURSES = 400
OUTCOMES = {"found in time": "not found in time", "No plan works": "blocked", "shorter one may": "not proven shortest"}


def visit(student_id: str, timed: Callable, outcomes: Counter) -> None:
    from recommendations.advising.intentions.context import required_context_of
    from recommendations.advising.plans import editing
    from recommendations.records.models import Student
    from tests.support.people import launched

    client, student = launched(student_id, HTTP_HOST="localhost"), Student.objects.get(pk=student_id)
    timed("Build a plan", client.post, "/plans/new/", {"start": "fastest"})
    plan = editing.main_plan(student)
    page = timed("Fastest plan page", client.get, f"/plans/{plan.pk}/fastest/").text
    outcomes[next((name for text, name in OUTCOMES.items() if text in page), "proven shortest")] += 1
    timed("Progress page", client.get, "/plans/progress/")
    timed("Plan page", client.get, "/plans/")
    if not (courses := plan.content()["courses"]):
        return
    course_id, term = next(iter(courses.items()))
    timed("Add a course page", client.get, f"/plans/{plan.pk}/add/", {"term": term})
    timed("An edit", client.post, f"/plans/{plan.pk}/edit/", {"action": "off", "term": term})
    timed("Repair page", client.get, f"/plans/{plan.pk}/repair/")
    planner = required_context_of(student).planner
    timed("Earliest graduation", planner.lengths, [[]])
    timed("Way to a course", planner.route_to, course_id)


def measure(sample: int) -> None:
    from recommendations.advising.degrees.progress import earned_credits
    from recommendations.runs import published

    times, outcomes = defaultdict(list), Counter()

    def timed(name: str, call: Callable, *arguments: object) -> object:
        wall, processor = time.perf_counter(), time.process_time()
        answer = call(*arguments)
        times[name].append((1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - processor)))
        if getattr(answer, "status_code", 200) >= 400:
            raise SystemExit(f"{name}: HTTP {answer.status_code}")
        return answer

    ids = sorted(published.current_run().advice.values_list("student", flat=True))
    first, *chosen = random.Random(0).sample(ids, min(sample + 1, len(ids)))
    visit(first, timed, Counter())
    times.clear()
    for student_id in chosen:
        visit(student_id, timed, outcomes)
    print(f"{histories.catalogue().size} courses, {len(chosen)} of {len(ids):,} current students, {connection.vendor}")
    print("Plans:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    for name, pairs in times.items():
        wall, processor = (
            statistics.quantiles(values, n=20, method="inclusive") for values in zip(*pairs, strict=True)
        )
        print(
            f"{name}: median {wall[9]:.0f} ms, 95th percentile {wall[-1]:.0f} ms ({processor[-1]:.0f} ms of processor)"
        )
    timed("credits", earned_credits, ids[:1000])
    wall, processor = times["credits"][0]
    print(f"The credits of {len(ids[:1000]):,} students: {wall:.0f} ms ({processor:.0f} ms of processor)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--students", type=int, default=3000)
    parser.add_argument("--sample", type=int, default=60)
    options = parser.parse_args()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = os.environ.get("TEST_DATABASE_URL")
        os.environ.update(
            DJANGO_SETTINGS_MODULE="courserec_site.settings",
            COURSEREC_HOME=str(home),
            DATABASE_URL=stack.enter_context(scratch_database(server)) if server else "",
            REDIS_URL="",
        )
        django.setup()
        stack.callback(connection.close)
        if not options.data:
            print("Synthetic records")
            write_folder(simulate(options.students, programmes=2, courses=COURSES), home / "records")
        for command in (["migrate"], ["import_records", options.data or home / "records"], ["recommend", "--local"]):
            call_command(*command, stdout=io.StringIO(), stderr=io.StringIO())
        connection.cursor().execute("ANALYZE")
        measure(options.sample)


if __name__ == "__main__":
    main()
