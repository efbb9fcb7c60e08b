"""Times reading, importing and exporting synthetic universities on PostgreSQL.

TEST_DATABASE_URL=postgres://… python -m benchmarks.importing [STUDENTS …]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.installation import ROOT, Installation, scratch_database

READ = "import sys; from recommendations.records.files import read_tables; read_tables(sys.argv[1])"


def measure(installation: Installation, label: str, *arguments: object) -> float:
    """One whole process, start-up included. Its CPU time leaves out the database server's."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], env=installation.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{label} failed")
    print(
        f"  {label:26} {seconds:6.1f} s {usage.ru_utime + usage.ru_stime:6.1f} s CPU {usage.ru_maxrss / 1000:6.0f} MB"
    )
    return seconds


def run(server: str, students: int, scratch: Path) -> tuple[int, float]:
    """The number of records, and the time of their first import."""
    folder, manage = scratch / "records", ROOT / "manage.py"
    with scratch_database(server) as url, Installation(scratch, DATABASE_URL=url) as installation:
        installation.manage("migrate")
        installation.manage("generate_records", folder, "--students", students, "--seed", 1)
        lines = (folder / "records.csv").read_text().splitlines()
        print(f"{students:,} synthetic students, {len(lines) - 1:,} records")
        importing = (manage, "import_records", folder, "-v0")
        measure(installation, "read_tables", "-c", READ, folder)
        first = measure(installation, "first import", *importing)
        measure(installation, "the same again", *importing)
        lines[1::20] = [",".join([*line.split(",")[:3], "", "absent"]) for line in lines[1::20]]
        (folder / "records.csv").write_text("\n".join(lines))
        measure(installation, "again with 5% corrected", *importing)
        measure(installation, "export", manage, "export_records", scratch / "export", "-v0")
    return len(lines) - 1, first


def main() -> None:
    server = os.environ.get("TEST_DATABASE_URL") or sys.exit("Set TEST_DATABASE_URL to a PostgreSQL server.")
    results = []
    for students in map(int, sys.argv[1:] or (5000, 50_000)):
        with tempfile.TemporaryDirectory() as scratch:
            results.append(run(server, students, Path(scratch)))
    (few, short), (many, long) = results[0], results[-1]
    print(f"{many / few:.1f} times the records took {long / short:.1f} times as long to import.")


if __name__ == "__main__":
    main()
