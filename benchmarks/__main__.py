"""Measures Courserec against its goals, on a scratch PostgreSQL and Redis. Run it on a quiet machine."""

import os
import shutil
import signal
import sys
import time
import traceback
from argparse import ArgumentParser, Namespace
from pathlib import Path

from benchmarks import engine, importing, launch, morning, pages, runs, starting, sync
from benchmarks.bench import Bench
from benchmarks.figures import Row, table
from tests.support.services import postgresql_programs

# They run in this order, since each leaves rows behind that the later ones can show.
WITH_GOALS = {
    "advise": engine.run,
    "runs": runs.run,
    "rescoring": runs.run_rescoring,
    "students": pages.students,
    "advisors": pages.advisors,
    "morning": morning.run,
    "api": pages.api,
    "admin": pages.admin,
    "start": starting.run,
}
WITHOUT_GOALS = {"launch": launch.run, "importing": importing.run, "sync": sync.run}
TOPICS = WITH_GOALS | WITHOUT_GOALS


def existing(text: str) -> Path:
    if not (path := Path(text).resolve()).exists():
        raise ValueError(text)
    return path


def read_options() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"of {', '.join(TOPICS)} (default: all)")
    parser.add_argument("--students", type=int, default=50_000, metavar="N", help="default: 50,000, as in the goals")
    parser.add_argument("--rivals", type=existing, metavar="PATH", help="run as `PATH METHOD FOLDER TERM OUT`")
    parser.add_argument("--folder", type=existing, metavar="DIR", help="a records folder, in place of synthetic ones")
    parser.add_argument("--users", type=int, default=200, metavar="N", help="at once in `morning` (default: 200)")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"there is no topic {min(unknown)}")
    if options.students < 500 or options.users < 1:
        parser.error("it takes at least 500 students and one user")
    if options.topics != ["advise"] and not (postgresql_programs() and shutil.which("redis-server")):
        parser.error("every topic but advise needs PostgreSQL and Redis to be installed")
    return options


def attempt(bench: Bench, topic: str, rows: list[Row]) -> bool:
    """A topic that fails does not take the others' figures with it."""
    print(f"\n== {topic}")
    start = time.perf_counter()
    try:
        for row in TOPICS[topic](bench) or ():
            rows.append(row)
            print("  ->", " | ".join(row.cells))
    except Exception:
        traceback.print_exc()
        rows.append(Row(topic, "", "it failed: see above", None))
        return False
    print(f"  ({time.perf_counter() - start:.0f} s for this topic, with what it had to build)")
    return True


def main() -> None:
    options = read_options()
    chosen = options.topics or TOPICS
    sys.stdout.reconfigure(line_buffering=True)
    # So that the servers are stopped then, too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Bench(options.students, options.folder, options.rivals, options.users) as bench:
        rows: list[Row] = []
        try:
            worked = [attempt(bench, topic, rows) for topic in WITH_GOALS if topic in chosen]
        finally:
            if rows:
                print(f"\nMeasured on {bench.title} and {os.cpu_count()} cores.", end=" ")
                print(f"The goals are for 50,000 students and two cores.\n\n{table(rows)}")
        worked += [attempt(bench, topic, rows) for topic in WITHOUT_GOALS if topic in chosen]
    if not all(worked):
        sys.exit("A topic failed.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped.")
