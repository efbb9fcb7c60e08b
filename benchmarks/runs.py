"""`recommend` on PostgreSQL, alone and through workers, and one student's advice after a change."""

import json
import random
import time
from collections.abc import Iterator

from benchmarks.bench import Bench, inside, recommend, usable_cores, workers
from benchmarks.figures import Row, p95, spread

RESCORED = 10
# A day after the newest totals, each student has the total of another in the course.
EVERY_TOTAL_MOVES = """
INSERT INTO records_runningtotal (student_id, term_id, course_id, as_of, grade, hidden, source)
SELECT student_id, term_id, course_id, as_of + 1, lag(grade, 1, grade) OVER (PARTITION BY course_id), hidden, source
FROM records_runningtotal WHERE as_of = (SELECT max(as_of) FROM records_runningtotal)
"""


def run(bench: Bench) -> Iterator[Row]:
    advise = bench.default_advise.seconds

    def beside_advise(work: str, seconds: float) -> Row:
        measured = f"{seconds:.1f} s against {advise:.1f} s: {seconds / advise:.2f} times"
        return Row(f"{work}, stored and published", "at most 1.5 times `advise`", measured, seconds <= 1.5 * advise)

    yield beside_advise("`recommend --local`", bench.first_run.seconds)
    site, cores = bench.published, usable_cores()
    scaling = ("`recommend` with two one-core workers", "at least 1.7 times as fast as with one")
    if len(cores) < 2:
        yield Row(*scaling, "it needs Linux and two cores", None)
        return
    # The database and the waiting command are not pinned, as if they had a machine of their own.
    with workers(site, {cores[0]}, {cores[1]}):
        two = recommend(site, "two workers", "--retrain").seconds
    yield beside_advise("`recommend` through Redis and two workers", two)
    with workers(site, {cores[0]}):
        one = recommend(site, "one worker", "--retrain").seconds
    yield Row(*scaling, f"{two:.1f} s against {one:.1f} s: {one / two:.2f} times", one / two >= 1.7)


def run_night(bench: Bench) -> Iterator[Row]:
    """A run after the grade of one student in a hundred was corrected, against a run that trains."""
    site = bench.published
    with workers(site, None, None):
        full = recommend(site, "a full run", "--retrain").seconds
        site.sql(
            "UPDATE records_record SET status = 'failed', grade = '' WHERE id IN ("
            " SELECT max(id) FROM records_record WHERE status = 'passed' GROUP BY student_id ORDER BY md5(student_id)"
            " LIMIT (SELECT count(*) / 100 FROM records_student))"
        )
        night = recommend(site, "a night's run").seconds
        site.sql(EVERY_TOTAL_MOVES)
        moved = recommend(site, "new totals").seconds
    measured = f"{night:.1f} s against {full:.1f} s: {night / full:.2f}"
    yield Row("A run with 1% of the students changed", "under a fifth of a full run", measured, night < full / 5)
    yield Row("A run after every running total has moved", "under 90 s with the nightly sync", f"{moved:.1f} s", None)


def run_rescoring(bench: Bench) -> Iterator[Row]:
    site = bench.published
    with workers(site, None):
        times = json.loads(inside(site, "runs.rescore"))
    first = times["a corrected grade"].pop(0)
    for change, values in times.items():
        yield Row(f"One student's advice after {change}", "under 1 s", spread(values), p95(values) < 1000)
    yield Row("The same, as a new worker's first task", "under 1 s", f"{first:.0f} ms", first < 1000)


def rescore() -> None:
    """Runs inside the installation. A time runs from the start of the change until the new advice can be read."""
    from recommendations.advising.guidance.advisor_actions import grant_waiver
    from recommendations.records import changes
    from recommendations.records.models import Record
    from recommendations.runs import published
    from recommendations.runs.models import StudentAdvice

    def correct(advice: StudentAdvice) -> None:
        with changes.exclusive():
            record = advice.student.records.filter(status="passed").latest("pk")
            Record.objects.filter(pk=record.pk).update(grade="", status="failed")
            changes.announce("edit", [advice.student_id], catalogue=False)

    def waive(advice: StudentAdvice) -> None:
        grant_waiver(advice.student, advice.course_set[0], "met", "Taken elsewhere.", "Benchmark")

    def took(change: object, advice: StudentAdvice) -> float:
        start = time.perf_counter()
        change(advice)
        # Its row is replaced in one transaction.
        while StudentAdvice.objects.filter(pk=advice.pk).exists():
            if time.perf_counter() - start > 60:
                raise SystemExit("The advice was not brought up to date within a minute.")
            time.sleep(0.01)
        return 1000 * (time.perf_counter() - start)

    passed = Record.objects.filter(status="passed").values("student")
    advised = published.current_run().advice.exclude(course_set=[]).filter(student__in=passed).order_by("student")
    ids = random.Random(1).sample(list(advised.values_list("pk", flat=True)), 2 * RESCORED + 1)
    chosen = [StudentAdvice.objects.get(pk=pk) for pk in ids]
    grades = [took(correct, advice) for advice in chosen[RESCORED:]]
    waivers = [took(waive, advice) for advice in chosen[:RESCORED]]
    print(json.dumps({"a corrected grade": grades, "a waiver": waivers}))
