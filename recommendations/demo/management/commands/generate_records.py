from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser


class Command(BaseCommand):
    help = "Write a synthetic university as a records folder."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that holds no other records")
        parser.add_argument("--students", type=int, default=600, help="past and present together (default: 600)")
        parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same records (default: 0)")
        parser.add_argument("--programmes", type=int, help="default: 4, and more as the students grow")
        parser.add_argument("--courses", type=int, help="default: 50 for each programme")
        parser.add_argument("--years", type=int, default=6, help="years of results (default: 6)")
        parser.add_argument("--plain", action="store_true", help="without sections, running totals and degree rules")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        from recommendations.demo.synthetic import simulate, write_folder
        from recommendations.demo.synthetic.folder import check_free

        check_free(folder)
        self.stdout.write("Simulating a synthetic university…")
        university = simulate(
            **{name: options[name] for name in ("students", "seed", "programmes", "courses", "years", "plain")}
        )
        write_folder(university, folder)
        sizes = ", ".join(f"{len(university.frames[name]):,} {name}" for name in ("students", "courses", "records"))
        term = university.frames["terms"].term.iloc[-1]
        self.stdout.write(f"Wrote synthetic records to {folder}: {sizes}. The term to advise is {term}.")
