"""Every page against its goal. The modules that time pages run inside the shared installation, a process for each."""

import re
import sys
import textwrap
from collections.abc import Iterator
from importlib import import_module

from benchmarks.bench import Bench, inside, settle
from benchmarks.figures import Row
from courserec_site import gunicorn

STUDENTS_GOAL, GOAL = 75, 120
# Work on every student at once, or a search for plans, which has a goal of its own.
NO_PAGES = ("GET export ", "POST publish-run ", "Solving a change")
FIGURE = re.compile(r"^\s*(.+?): median [\d.]+ ms, 95th percentile ([\d.]+) ms", re.MULTILINE)
LOADED = "Learning libraries loaded: "


def students(bench: Bench) -> Iterator[Row]:
    yield from judge(bench, "Students' pages", STUDENTS_GOAL, "student_pages", 30)


def advisors(bench: Bench) -> Iterator[Row]:
    inside(bench.published, "advisor_pages.add_activity")
    yield from judge(bench, "Advisors' pages", GOAL, "advisor_pages", 20)


def admin(bench: Bench) -> Iterator[Row]:
    yield from judge(bench, "Admin pages", GOAL, "admin_pages", 20)


def degrees(bench: Bench) -> Iterator[Row]:
    yield from judge(bench, "Clearance and change of programme", GOAL, "degree_pages", 20)


def api(bench: Bench) -> Iterator[Row]:
    yield from judge(bench, "API endpoints", GOAL, "api_pages", 20)


def judge(bench: Bench, work: str, goal: int, module: str, sample: int) -> Iterator[Row]:
    settle(bench.published)
    # The first site that anyone comes from owns the students' ids, and later topics launch from this one.
    _ = bench.moodle
    printed = inside(bench.published, "pages.visit", module, sample)
    (bench.scratch / module).write_text(printed)
    print(textwrap.indent(printed, "  "))
    found = [(float(slow), name) for name, slow in FIGURE.findall(printed)]
    for slow, name in found:
        if name.startswith(NO_PAGES):
            yield Row(name, "", f"{slow:.0f} ms at the 95th percentile", None)
    if not (figures := sorted(figure for figure in found if not figure[1].startswith(NO_PAGES))):
        raise RuntimeError(f"{module} printed no percentile")
    (slowest, name), over = figures[-1], sum(slow >= goal for slow, _ in figures)
    loaded = printed.rpartition(LOADED)[2]
    measured = f"{len(figures) - over} of {len(figures)} under it; slowest: {name}, {slowest:.0f} ms"
    yield Row(work, f"under {goal} ms at the 95th percentile", measured, not over)
    yield Row(work, "load no scikit-learn", f"learning libraries loaded: {loaded}", loaded == "none")


def printed_by(bench: Bench, module: str) -> str:
    """The figures of a module that has been judged. Blank if it failed."""
    path = bench.scratch / module
    return path.read_text() if path.exists() else ""


def visit(module: str, sample: int) -> None:
    """Runs inside the installation."""
    gunicorn.when_ready(None)
    import_module(f"benchmarks.{module}").measure(sample)
    print(LOADED + (", ".join(sorted({"sklearn", "xgboost"} & sys.modules.keys())) or "none"))
