"""`advise` on a synthetic university with ten times its degree rules, its sections or its running totals."""

import csv
import shutil
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from math import ceil
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.engine import tenfold_row
from benchmarks.figures import Row

Cells = dict[str, str]
SHARING = "may share with any requirement"


def run(bench: Bench) -> Iterator[Row]:
    for name, table, copy in (
        ("rules", "rules", _further_rule),
        ("sections", "sections", _further_section),
        ("snapshots of running totals", "running_totals", _earlier_total),
    ):
        if not bench.given:
            folder = shutil.copytree(bench.folder, bench.scratch / f"tenfold-{table}")
            _multiply(bench.folder / f"{table}.csv", folder / f"{table}.csv", copy)
            yield tenfold_row(f"the {name}", bench.default_advise, bench.advise(folder))


def _multiply(source: Path, target: Path, copy: Callable[[Cells, int], Cells]) -> None:
    with source.open(newline="") as original, target.open("w", newline="") as larger:
        rows = csv.DictReader(original)
        writer = csv.DictWriter(larger, rows.fieldnames)
        writer.writeheader()
        writer.writerows(row | copy(row, number) for row in rows for number in range(10))


def _further_rule(row: Cells, number: int) -> Cells:
    """It shares its courses, so that the degree stays as long as it was."""
    cells = {"position": str(10 * int(row["position"]) + number)}
    if number:
        cells["requirement"] = f"{row['requirement']} {number}"
    if number and "may share" not in row["rule"] and not row["rule"].startswith("average"):
        cells["rule"] = f"{row['rule']}; {SHARING}"
    return cells


def _further_section(row: Cells, number: int) -> Cells:
    """It meets at a time of its own, and has a tenth of the seats."""
    cells = {"section": f"{row['section']}-{number}" if number else row["section"]}
    cells["seats"] = row["seats"] and str(ceil(int(row["seats"]) / 10))
    for column in ("starts", "ends"):
        if row[column]:
            at = datetime.combine(date.min, time.fromisoformat(row[column]))
            cells[column] = f"{at + timedelta(minutes=10 * number):%H:%M}"
    return cells


def _earlier_total(row: Cells, number: int) -> Cells:
    day = str(date.fromisoformat(row["as_of"]) - timedelta(days=number))
    return {"as_of": day, "last_access": min(row["last_access"], day)}
