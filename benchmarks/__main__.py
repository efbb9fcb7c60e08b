"""Measures Courserec against its goals, on a scratch PostgreSQL and Redis. Run it on a quiet machine."""

import os
import shutil
import signal
import sys
import time
import traceback
from argparse import ArgumentParser, Namespace
from pathlib import Path

from benchmarks import engine, importing, launch, morning, pages, release, runs, starting, sync, tenfold, timetables
from benchmarks.bench import FULL_SIZE, Bench
from benchmarks.figures import Row, table
from tests.support.services import postgresql_programs

# They run in this order, since each leaves rows behind that the later ones can show.
TOPICS = {
    "advise": engine.run,
    "runs": runs.run,
    "night": runs.run_night,
    "rescoring": runs.run_rescoring,
    "students": pages.students,
    "advisors": pages.advisors,
    "morning": morning.run,
    "api": pages.api,
    "admin": pages.admin,
    "degrees": pages.degrees,
    "start": starting.run,
    "launch": launch.run,
    "importing": importing.run,
    "shapes": engine.run_shapes,
    "tenfold": tenfold.run,
    "sync": sync.run,
    "timetables": timetables.run,
}
# Only for the largest synthetic university.
ONCE = {"timetables", "morning", "start", "launch", "shapes", "sync"}
SIZES = [500, 5_000, FULL_SIZE]
WITHOUT_SERVERS = {"timetables", "advise", "shapes", "tenfold"}


def existing(text: str) -> Path:
    if not (path := Path(text).resolve()).exists():
        raise ValueError(text)
    return path


def read_options() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "topics", nargs="*", default=list(TOPICS), metavar="TOPIC", help=f"of {', '.join(TOPICS)} (default: all)"
    )
    parser.add_argument(
        "--students",
        type=int,
        nargs="*",
        default=SIZES,
        metavar="N",
        help=f"the sizes of the synthetic universities (default: {SIZES})",
    )
    parser.add_argument("--rivals", type=existing, metavar="PATH", help="run as `PATH METHOD FOLDER TERM OUT`")
    parser.add_argument(
        "--folder", type=existing, action="append", default=[], metavar="DIR", help="also this records folder"
    )
    parser.add_argument(
        "--release", type=existing, metavar="DIR", help="a checkout of release 1.0.0, to compare students' pages with"
    )
    parser.add_argument("--users", type=int, default=400, metavar="N", help="at once in `morning` (default: 400)")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"there is no topic {min(unknown)}")
    if min(options.students, default=500) < 500 or options.users < 1:
        parser.error("it takes at least 500 students and one user")
    if set(options.topics) - WITHOUT_SERVERS and not (postgresql_programs() and shutil.which("redis-server")):
        parser.error("these topics need PostgreSQL and Redis to be installed")
    return options


def attempt(bench: Bench, topic: str, rows: list[Row]) -> bool:
    """A topic that fails does not take the others' figures with it."""
    print(f"\n== {topic}, on {bench.title}")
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
    sys.stdout.reconfigure(line_buffering=True)
    # So that the servers are stopped then, too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tables: dict[str, list[Row]] = {}
    worked, costs, largest = [], {}, max(options.students, default=None)
    try:
        for students, folder in [*((n, None) for n in sorted(options.students)), *((0, f) for f in options.folder)]:
            topics = [t for t in TOPICS if t in options.topics and (t not in ONCE or students == largest)]
            with Bench(students, folder, options.rivals, options.users) as bench:
                worked += [attempt(bench, topic, tables.setdefault(bench.title, [])) for topic in topics]
                if options.release and "students" in topics:
                    tables[bench.title] += release.compare(bench, options.release)
                if students and "default_advise" in vars(bench):
                    costs[students] = bench.default_advise
        tables["synthetic universities of each size"] = list(engine.growth(costs))
    finally:
        print(f"\nMeasured on {os.cpu_count()} cores. The goals are for {FULL_SIZE:,} students and two cores.")
        for title, rows in tables.items():
            if rows:
                print(f"\nOn {title}:\n\n{table(rows)}")
    if not all(worked):
        sys.exit("A topic failed.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped.")
