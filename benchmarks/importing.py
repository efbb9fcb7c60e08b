"""Times reading, importing and exporting the university on PostgreSQL."""

import csv
import shutil
from pathlib import Path

from benchmarks.bench import Bench, timed
from benchmarks.processes import MANAGE

READ = "import sys; from recommendations.records.files import read_tables; read_tables(sys.argv[1])"


def run(bench: Bench) -> None:
    site, exported = bench.imported, bench.scratch / "export"
    [(records,)] = site.sql("SELECT count(*) FROM records_record")
    print(f"  On {bench.title}, with {records:,} records. Their first import took {bench.first_import.seconds:.1f} s.")
    timed(site, "read_tables", "-c", READ, bench.folder)
    timed(site, "export", MANAGE, "export_records", exported, "-v0")
    # The export, since it has whatever other topics have changed.
    timed(site, "the same again", MANAGE, "import_records", exported, "-v0")
    correct(exported / "records.csv")
    timed(site, "with 5% corrected", MANAGE, "import_records", exported, "-v0")


def correct(path: Path) -> None:
    before = Path(shutil.move(path, path.parent.parent))
    with before.open(encoding="utf-8-sig", newline="") as old, path.open("w", encoding="utf-8", newline="") as new:
        rows = csv.DictReader(old)
        writer = csv.DictWriter(new, rows.fieldnames)
        writer.writeheader()
        writer.writerows(row if n % 20 else row | {"grade": "", "status": "absent"} for n, row in enumerate(rows))
