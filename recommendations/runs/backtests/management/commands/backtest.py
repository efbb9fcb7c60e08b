from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recommendations.engine.options import METHODS, Options


class Command(BaseCommand):
    help = "Score every method on the past terms of a records folder. Writes backtest.json and backtest.html."
    requires_system_checks = []
    stage = ""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="a records folder")
        parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
        which = parser.add_mutually_exclusive_group()
        which.add_argument(
            "--terms",
            type=int,
            metavar="N",
            help="test the latest N finished terms (default: 3, or more if they are small)",
        )
        which.add_argument("--term", action="append", metavar="T", help="test this term; may be repeated")
        parser.add_argument("--method", choices=METHODS, default=Options.method, help="the method to report on first")

    def handle(self, *args: Any, folder: Path, out: Path, method: str, **options: Any) -> None:
        from recommendations.engine.evaluation.backtest import backtest
        from recommendations.engine.evaluation.report import as_json, render, verdict
        from recommendations.records.files import read_tables

        tables = read_tables(folder)
        # Before the long work, so that a place that cannot be written fails at once.
        out.mkdir(parents=True, exist_ok=True)
        figures = backtest(tables, options["term"] or options["terms"], self.show, Options(method=method))
        page = render(figures)
        (out / "backtest.json").write_text(as_json(figures), encoding="utf-8")
        (out / "backtest.html").write_text(page, encoding="utf-8")
        self.stdout.write(f"{verdict(figures)}\nWrote {out / 'backtest.html'} and {out / 'backtest.json'}.")

    def show(self, stage: str, done: float) -> None:
        if stage != self.stage:
            self.stage = stage
            self.stdout.write(f"{done:4.0%} {stage}")
            self.stdout.flush()
