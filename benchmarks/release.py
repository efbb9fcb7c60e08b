"""Students' pages beside those of release 1.0.0, which that checkout's own benchmarks time in the same run."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import pages
from benchmarks.bench import Bench
from benchmarks.figures import Row

SHARE = 0.75
FIGURE = re.compile(r"^\s*(.+?): (?:elapsed )?median [\d.]+ ms, (?:p95|95th percentile) ([\d.]+) ms", re.MULTILINE)
# For each page of the release, its name today. The release's first page also loads the test client's middleware.
SAME_PAGE = {
    "Next semester": "Next semester, on arrival",
    "What if (three plans)": "What if",
    "A recommended course": "A recommended course",
    "A blocked course (one plan)": "A blocked course, with the way to it",
    "Search": "Search",
    "Pin": "Pin",
    "Dismiss": "Postpone",
    "Re-rank": "Re-rank",
    "My advisor": "My advisor",
    "Build a plan": "Build another plan",
    "Fastest plan page": "The fastest plan",
    "Progress page": "Progress, with a plan",
    "Plan page": "A plan",
    "Add a course page": "Add a course",
    "An edit": "Take a term off",
    "Repair page": "A repair",
}


def compare(bench: Bench, checkout: Path) -> Iterator[Row]:
    """After the topic `students`. The release makes its own synthetic university, which has no degree rules or sections."""
    university = ["--folder", str(bench.given)] if bench.given else [str(bench.students)]
    command = [sys.executable, "-m", "benchmarks", "students", "--students", *university]
    print(f"\n== students, in {checkout}")
    done = subprocess.run(
        command, cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)}, capture_output=True, text=True
    )
    print(done.stdout, done.stderr)
    then, now = (dict(FIGURE.findall(text)) for text in (done.stdout, pages.printed_by(bench, "student_pages")))
    for earlier, name in SAME_PAGE.items():
        goal = f"at most {SHARE} of release 1.0.0"
        if earlier in then and name in now:
            share = float(now[name]) / float(then[earlier])
            yield Row(name, goal, f"{share:.2f}: {now[name]} ms against {then[earlier]} ms", share <= SHARE)
        else:
            yield Row(name, goal, "it was not timed in both", None)
