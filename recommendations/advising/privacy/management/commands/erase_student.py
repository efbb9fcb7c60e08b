from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from recommendations.advising.privacy.erasure import erase


class Command(BaseCommand):
    help = "Erase students for good. No import or sync brings them back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("student_ids", nargs="+", metavar="STUDENT_ID")
        parser.add_argument("--yes", action="store_true", help="confirm that this cannot be undone")

    def handle(self, *args: Any, student_ids: list[str], yes: bool, **options: Any) -> None:
        if not yes:
            raise CommandError("An erasure cannot be undone. Add --yes to go ahead.")
        done = erase(set(student_ids), by="command")
        self.stdout.write(f"Erased. Students: {done.students}, rows: {done.rows:,}.")
