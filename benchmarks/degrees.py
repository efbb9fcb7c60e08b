"""Times the degree audit and the planner on synthetic students of the three examples, and on rules that are too hard.

python -m benchmarks.degrees [--students N] [--sample N]. It needs no database. Times are processor time.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.figures import Row, p95, spread, table
from recommendations.engine.degrees.audit import audit_student
from recommendations.engine.degrees.overview import overview_of
from recommendations.engine.degrees.report import audit_rows, write_audit
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.planner.context import Draft, PlanContext
from recommendations.engine.planner.solver import solve
from recommendations.records.files import read_tables
from tests.support.examples import random_students, write
from tests.support.rules import student_of

# The credits in a term.
LIMITS = {"college": 16, "german": 30, "modular": 20}


def timed(work: Callable, *arguments: object) -> tuple[float, object]:
    start = time.process_time()
    answer = work(*arguments)
    return time.process_time() - start, answer


def one_audit(history: History) -> None:
    """All that the progress page reads."""
    audit = audit_student(Eligibility(history))
    _ = audit.requirements, audit.academic, audit.credits, audit.wanted


def of_example(example: str, students: int, sample: int, folder: Path) -> Iterator[Row]:
    write(example, random_students(example, students), folder)
    seconds, _ = timed(lambda: write_audit(audit_rows(read_tables(folder)), folder / "out"))
    yield Row(
        f"{example}: audit.csv of {students:,}", "25,000 in 30 s", f"{seconds:.1f} s", seconds < 30 * students / 25_000
    )

    tables = read_tables(folder)
    history = History.of(tables, tables.next_term())
    seconds, _ = timed(lambda: overview_of(Eligibility(history)))
    yield Row(f"{example}: the overview that a run uses", "", f"{seconds:.1f} s", None)

    # A catalogue of its own, so that no allocation is remembered from above.
    history = History.of(tables, tables.next_term())
    times = [
        1000 * timed(one_audit, history.select(row[None]))[0] for row in history.current.nonzero()[0][: sample * 5]
    ]
    yield Row(f"{example}: one audit", "20 ms", spread(times), p95(times) < 20)

    tables = read_tables(write(example, random_students(example, sample, terms=2, finished=False), folder))
    history = History.of(tables, tables.next_term())
    plans = [
        timed(solve, PlanContext(history.select(row[None])), Draft(LIMITS[example]))
        for row in history.current.nonzero()[0]
    ]
    times, found = [1000 * seconds for seconds, _ in plans], [one for _, one in plans if one.draft]
    outcome = f"; slowest {max(times):.0f} ms; {len(found)} found, {sum(one.shortest for one in found)} proven shortest"
    yield Row(f"{example}: a plan", "1 s", spread(times) + outcome, max(times) < 1000)


def too_hard() -> Iterator[Row]:
    """Forty requirements that each want an exact sum of odd credits from the same 120 courses."""
    dice = random.Random(0)
    credits = {f"C{number}": dice.randint(200, 999) / 100 for number in range(120)}
    each = sum(credits.values()) / 40
    rules = {
        f"R{number}": f"{each:.2f} credits from {', '.join(dice.sample(list(credits), 60))}" for number in range(40)
    }
    courses = "\n".join(["course_id,credits", *(f"{course_id},{amount}" for course_id, amount in credits.items())])
    start, audit = time.monotonic(), student_of(rules, courses, " ".join(credits)).audit
    outcome = "exact" if audit.exact else "marked as not exact"
    yield Row("Too hard: one audit", "bounded", f"{time.monotonic() - start:.1f} s on the clock, {outcome}", True)
    start, solution = time.monotonic(), solve(student_of(rules, courses, " ".join(list(credits)[:60])), Draft(60))
    outcome = "a plan" if solution.draft else solution.blockers[0].kind
    yield Row("Too hard: a plan", "bounded", f"{time.monotonic() - start:.1f} s on the clock, {outcome}", True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=25_000)
    parser.add_argument("--sample", type=int, default=60)
    options = parser.parse_args()
    rows = []
    for example in LIMITS:
        with tempfile.TemporaryDirectory() as folder:
            rows += of_example(example, options.students, options.sample, Path(folder))
    print("Synthetic students", table([*rows, *too_hard()]), sep="\n")


if __name__ == "__main__":
    main()
