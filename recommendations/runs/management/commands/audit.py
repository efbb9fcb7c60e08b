from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand


class Command(BaseCommand):
    help = "Audit every student of a records folder against the degree rules. It needs no database and no settings."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a records folder, a zip of one, or a workbook")
        parser.add_argument("--out", type=Path, required=True, help="the folder for audit.csv")

    def handle(self, *args: Any, folder: Path, out: Path, **options: Any) -> None:
        from recommendations.engine.degrees.checking import impossible_rules
        from recommendations.engine.degrees.report import audit_rows, write_audit
        from recommendations.records.files import read_tables

        tables = read_tables(folder)
        for remark in impossible_rules(tables):
            self.stdout.write(f"Note: “{remark.requirement}” in {remark.programme}: {remark.message}.")
        rows = list(audit_rows(tables, lambda share: self.stdout.write(f"{share:4.0%} Auditing")))
        path = write_audit(rows, out)
        complete = sum(row.complete for row in rows)
        self.stdout.write(f"Audited {len(tables.students):,} students, with {complete:,} programmes complete: {path}")
