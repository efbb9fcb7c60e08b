"""`advise` against its goals: at the full size, at a tenth of it, and beside the rivals."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.advise import PAPERS, Cost, measure
from benchmarks.bench import PATIENCE, Bench
from benchmarks.figures import Row

NEXT_TERM = (
    "from recommendations.records.files import read_tables; import sys; print(read_tables(sys.argv[1]).next_term())"
)
# A rival that has run this long, and has lost by then, is stopped: at full size one needs many minutes.
RIVAL_SECONDS = 30


def run(bench: Bench) -> Iterator[Row]:
    if not bench.given:
        folder = bench.generate(bench.students // 10)
        few = bench.advise(folder)
        yield from compare(bench, folder, f"{bench.students // 10:,} synthetic students", few, share=1)
    many = bench.default_advise
    yield Row(
        f"`advise`, {bench.title}",
        "under 120 s and 2 GB",
        f"{many.seconds:.1f} s, {many.megabytes:,.0f} MB",
        many.seconds < 120 and many.megabytes < 2048,
    )
    yield from compare(bench, bench.folder, bench.title, many, share=0.5)
    if not bench.given:
        time, memory = many.seconds / few.seconds, many.megabytes / few.megabytes
        measured = f"{time:.1f} times the time, {memory:.1f} times the memory"
        yield Row("Ten times the students", "at most 12 times each", measured, max(time, memory) <= 12)


def compare(bench: Bench, folder: Path, title: str, default: Cost, share: float) -> Iterator[Row]:
    """The default method may take `share` of the two rivals' time together."""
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
    yield against(f"`advise`, {title}", default, theirs, PAPERS, share)
    for name in PAPERS:
        yield against(f"`--method {name}`, {title}", ours[name], theirs, (name,), 0.5)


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
