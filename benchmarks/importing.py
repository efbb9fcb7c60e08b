"""Times reading, importing and exporting the university on PostgreSQL."""

import csv
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, timed
from benchmarks.figures import Row
from benchmarks.processes import MANAGE

READ = "import sys; from recommendations.records.files import read_tables; read_tables(sys.argv[1])"


def run(bench: Bench) -> Iterator[Row]:
    site, exported = bench.imported, bench.scratch / "export"
    [(records,)] = site.sql("SELECT count(*) FROM records_record")
    print(f"  On {bench.title}, with {records:,} records. Their first import took {bench.first_import.seconds:.1f} s.")
    timed(site, "read_tables", "-c", READ, bench.folder)
    timed(site, "export", MANAGE, "export_records", exported, "-v0")
    # The export, since it has whatever other topics have changed.
    timed(site, "the same again", MANAGE, "import_records", exported, "-v0")
    correct(exported / "records.csv")
    timed(site, "with 5% corrected", MANAGE, "import_records", exported, "-v0")
    [row] = site.sql("SELECT student_id, term_id, course_id FROM records_record WHERE status = 'passed' LIMIT 1")
    (single := bench.scratch / "records.csv").write_text(
        f"student_id,term,course_id,grade,status\n{','.join(row)},,absent"
    )
    cost = timed(site, "one row", MANAGE, "import_records", single, "-v0")
    measured = f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"
    yield Row("An import of one row", "under 2 s and 300 MB", measured, cost.seconds < 2 and cost.megabytes < 300)


def correct(path: Path) -> None:
    before = Path(shutil.move(path, path.parent.parent))
    with before.open(encoding="utf-8-sig", newline="") as old, path.open("w", encoding="utf-8", newline="") as new:
        rows = csv.DictReader(old)
        writer = csv.DictWriter(new, rows.fieldnames)
        writer.writeheader()
        writer.writerows(row if n % 20 else row | {"grade": "", "status": "absent"} for n, row in enumerate(rows))
