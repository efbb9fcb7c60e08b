from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from recommendations.engine.options import METHODS, Options


class Command(BaseCommand):
    help = "Advise every current student of a records folder, into CSV files. It needs no database and no settings."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a records folder, a zip of one, or a workbook")
        parser.add_argument("--term", help="default: the regular term after the one that most records have reached")
        parser.add_argument(
            "--out", type=Path, required=True, help="the folder for recommendations.csv, risk.csv and demand.csv"
        )
        parser.add_argument("--method", choices=METHODS, default=Options.method)

    def handle(self, *args: Any, folder: Path, term: str | None, out: Path, method: str, **options: Any) -> None:
        from recommendations.engine.output import write_advice
        from recommendations.engine.pipeline import advise
        from recommendations.records.files import read_tables
        from recommendations.runs.terms import term_to_advise

        shown = set()

        def show(stage: str, share: float) -> None:
            if (stage, tenth := int(share * 10)) not in shown:
                shown.add((stage, tenth))
                self.stdout.write(f"{share:4.0%} {stage}")

        tables = read_tables(folder)
        advice = advise(tables, term_to_advise(tables, term), Options(method=method), show, may_fork=True)
        paths = write_advice(advice, tables, out)
        for message in advice.messages:
            self.stdout.write(f"Note: {message}")
        self.stdout.write(f"Advised {len(advice.students):,} students for {advice.term}: {', '.join(map(str, paths))}")
