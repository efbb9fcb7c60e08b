"""Times `advise` as a whole process on synthetic universities, and the refresh of one student.

python -m benchmarks.advise [SHAPE …] [--folder DIR] [--methods …] [--rivals rivals.py]

A rival is run as `rivals.py METHOD FOLDER TERM OUT`, in the same run, and ratios to it are printed.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from typing import NamedTuple

MANAGE = Path(__file__).parent.parent / "manage.py"
SHAPES = {
    "500": "--students 500",
    "5000": "--students 5000",
    "50000": "--students 50000",
    "one-programme": "--students 50000 --programmes 1 --courses 1500",
    "300-programmes": "--students 50000 --programmes 300",
    "8000-courses": "--students 50000 --courses 8000",
    "30-years": "--students 50000 --years 30",
}
PAPERS = ("neighbours", "hybrid")


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    finished: bool


def measure(label: str, patience: float, *arguments: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    timer = threading.Timer(patience, process.kill)
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, not status)
    note = "" if cost.finished else "  stopped unfinished" if cost.seconds >= patience else "  FAILED"
    print(f"  {label:18} {cost.seconds:6.1f} s {cost.cpu:6.1f} s CPU {cost.megabytes:6.0f} MB{note}", flush=True)
    return cost


def compare(label: str, ours: Cost, theirs: list[Cost]) -> None:
    seconds, cpu = sum(cost.seconds for cost in theirs), sum(cost.cpu for cost in theirs)
    bound = "" if all(cost.finished for cost in theirs) else "less than "
    print(f"  {label}: {bound}{ours.seconds / seconds:.2f} of the time, {ours.cpu / cpu:.2f} of the CPU time")


def refresh(folder: Path) -> None:
    """One student's advice from stored models: first in a process that has yet to load them, then again."""
    from recommendations.engine import pipeline
    from recommendations.engine.options import Options
    from recommendations.records.files import read_tables

    tables, options = read_tables(folder), Options()
    history = pipeline.prepare(tables, tables.next_term())
    trained = {part: pipeline.train_part(part, history, options) for part in pipeline.parts(options)}
    students, models, times = pipeline.current_students(history), None, []
    for student_id in students[:: len(students) // 20 + 1]:
        own, start = tables.of_students([student_id]), time.perf_counter()
        models = models or pipeline.Models(trained)
        pipeline.advise_students(models, own, options)
        times.append(1000 * (time.perf_counter() - start))
    size = sum(map(len, trained.values())) / 2**20
    print(f"  one student: {times[0]:.0f} ms with loading {size:.0f} MB of models, then {median(times):.0f} ms")


def run(folder: Path, out: Path, methods: list[str], rivals: Path | None, patience: float) -> dict[str, Cost]:
    ours = {name: measure(name, patience, MANAGE, "advise", folder, "--out", out, "--method", name) for name in methods}
    # In processes of their own: a child's peak memory would include what this one holds.
    script = (
        "import sys; from benchmarks.advise import refresh; from recommendations.records.files import read_tables; "
    )
    if rivals:
        asked = [sys.executable, "-c", script + "print(read_tables(sys.argv[1]).next_term())", folder]
        term = subprocess.run(asked, check=True, capture_output=True, text=True).stdout.strip()
        theirs = {name: measure(f"rival {name}", patience, rivals, name, folder, term, out) for name in PAPERS}
        for name, cost in ours.items():
            against = [name] if name in PAPERS else PAPERS
            compare(f"{name} against the rivals' {' plus '.join(against)}", cost, [theirs[rival] for rival in against])
    subprocess.run([sys.executable, "-c", script + "refresh(sys.argv[1])", folder], check=True)
    return ours


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=["500", "5000", "50000"], help=f"of {', '.join(SHAPES)}")
    parser.add_argument("--folder", type=Path, action="append", default=[], help="also time this records folder")
    parser.add_argument("--methods", nargs="+", default=["ranker", *PAPERS])
    parser.add_argument("--rivals", type=Path)
    parser.add_argument("--patience", type=float, default=280, help="seconds after which a process is stopped")
    arguments = parser.parse_args()
    if unknown := set(arguments.shapes) - set(SHAPES):
        parser.error(f"there is no shape {unknown.pop()}")
    settings, costs = (arguments.methods, arguments.rivals, arguments.patience), {}
    with tempfile.TemporaryDirectory() as scratch:
        for shape in arguments.shapes:
            folder = Path(scratch, shape)
            command = [sys.executable, MANAGE, "generate_records", folder, "--seed", "1", *SHAPES[shape].split()]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            print(f"synthetic, {SHAPES[shape]}", flush=True)
            costs[shape] = run(folder, Path(scratch, "out"), *settings)
        for folder in arguments.folder:
            print(folder.name, flush=True)
            run(folder, Path(scratch, "out"), *settings)
    for name in arguments.methods if {"5000", "50000"} <= set(costs) else ():
        few, many = costs["5000"][name], costs["50000"][name]
        time_ratio, memory_ratio = many.seconds / few.seconds, many.megabytes / few.megabytes
        print(
            f"{name}: ten times the students took {time_ratio:.1f} times the time, {memory_ratio:.1f} times the memory"
        )


if __name__ == "__main__":
    main()
