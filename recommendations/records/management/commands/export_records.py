from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser


class Command(BaseCommand):
    help = "Writes what is stored as a clean records folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder, or an earlier export")

    def handle(self, folder: Path, **options: Any) -> None:
        from recommendations.records.exporting import export

        counts = export(folder, lambda stage, _: options["verbosity"] and self.stderr.write(f"{stage}…", str))
        if options["verbosity"]:
            self.stdout.write(f"Wrote {folder}: {', '.join(f'{name} ({count:,})' for name, count in counts.items())}.")
