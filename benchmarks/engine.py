"""`advise` against its goals, beside the rivals, and on shapes of university that nothing was tuned to."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import FULL_SIZE, PATIENCE, Bench
from benchmarks.figures import Row
from benchmarks.processes import Cost, measure

PAPERS = ("neighbours", "hybrid")
SHAPES = {
    "one programme": "--programmes 1 --courses 1500",
    "300 programmes": "--programmes 300",
    "8,000 courses": "--courses 8000",
    "30 years": "--years 30",
}
NEXT_TERM = (
    "from recommendations.records.files import read_tables; import sys; print(read_tables(sys.argv[1]).next_term())"
)
# A rival that has run this long, and has lost by then, is stopped: at full size one needs many minutes.
RIVAL_SECONDS = 30


def run(bench: Bench) -> Iterator[Row]:
    yield within_limits("`advise`", bench.default_advise)
    if not bench.given:
        full, plain = bench.default_advise.seconds, bench.plain_advise.seconds
        measured = f"{full:.1f} s against {plain:.1f} s: {full / plain:.2f} times"
        yield Row(
            "`advise` with rules, sections and totals", "at most twice the plain folder", measured, full <= 2 * plain
        )
    yield from compare(bench, share=0.4 if bench.students >= FULL_SIZE / 10 else 1)


def run_shapes(bench: Bench) -> Iterator[Row]:
    for shape, options in SHAPES.items():
        yield within_limits(f"`advise`, {shape}", bench.advise(bench.generate(*options.split())))


def growth(costs: dict[int, Cost]) -> Iterator[Row]:
    """`costs` are those of `advise`, by the number of students."""
    for students, few in costs.items():
        if many := costs.get(10 * students):
            yield tenfold_row(f"{students:,} students", few, many)


def tenfold_row(what: str, few: Cost, many: Cost) -> Row:
    time, memory = many.seconds / few.seconds, many.megabytes / few.megabytes
    measured = f"{time:.1f} times the time, {memory:.1f} times the memory"
    return Row(f"Ten times {what}", "at most 12 times each", measured, max(time, memory) <= 12)


def within_limits(work: str, cost: Cost) -> Row:
    measured = f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"
    return Row(work, "under 120 s and 2 GB", measured, cost.seconds < 120 and cost.megabytes < 2048)


def compare(bench: Bench, share: float) -> Iterator[Row]:
    """The default method may take `share` of the two rivals' time together."""
    folder, default = bench.plain_folder, bench.plain_advise
    ours = {name: bench.advise(folder, name) for name in PAPERS}
    theirs: dict[str, Cost] = {}
    if bench.rivals:
        term = next_term(bench, folder)
        for name in ("hybrid", "neighbours"):
            together = default.seconds / share - theirs["hybrid"].seconds if theirs else 0
            patience = min(PATIENCE, max(RIVAL_SECONDS, 1.05 * max(2 * ours[name].seconds, together)))
            out = bench.scratch / "rival"
            cost = theirs[name] = measure(f"rival {name}", patience, bench.rivals, name, folder, term, out)
            if not cost.finished and cost.seconds < patience:
                raise RuntimeError(f"The rival {name} failed")
    yield against("`advise`", default, theirs, PAPERS, share)
    for name in PAPERS:
        yield against(f"`--method {name}`", ours[name], theirs, (name,), 0.5)


def against(work: str, ours: Cost, theirs: dict[str, Cost], names: tuple[str, ...], share: float) -> Row:
    goal = f"at most {share:g} of the time of the rivals' {' plus '.join(names)}"
    if not theirs:
        return Row(work, goal, f"{ours.seconds:.1f} s; the comparison needs --rivals", None)
    seconds, whole = sum(theirs[name].seconds for name in names), all(theirs[name].finished for name in names)
    ratio = ours.seconds / seconds
    bound = f"{seconds:.1f} s: " if whole else f"{seconds:.1f} s, stopped unfinished: less than "
    met = ratio <= share
    return Row(work, goal, f"{ours.seconds:.1f} s against {bound}{ratio:.2f}", met if met or whole else None)


def next_term(bench: Bench, folder: Path) -> str:
    # In a process of its own: the peak memory of every later child would include what this one holds.
    command = [sys.executable, "-c", NEXT_TERM, folder]
    return subprocess.run(command, env=bench.offline.env, check=True, capture_output=True, text=True).stdout.strip()
