from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from recommendations.records.moodle import starting
from recommendations.records.moodle.models import Sync

PARTIAL_EXIT_STATUS = 3


class Command(BaseCommand):
    help = "Sync once with the Moodle site in MOODLE_URL and MOODLE_TOKEN, or as set in the admin. Needs no worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_mutually_exclusive_group()
        for option, kind, text in (
            ("--full", Sync.Kind.FULL, "Read finished courses again."),
            ("--dry-run", Sync.Kind.PREVIEW, "Only map the courses, and change no records."),
        ):
            kinds.add_argument(option, dest="kind", action="store_const", const=kind, help=text)

    def handle(self, *args: Any, kind: str | None, **options: Any) -> None:
        sync = starting.run_here(kind or Sync.Kind.USUAL, self.stdout.write)
        if sync.state != Sync.State.DONE:
            raise CommandError(f"The sync failed. {sync.error or 'It was cancelled, or lost the database.'}")
        self.stdout.write("\n".join(filter(None, (sync.notes, sync.summary))))
        if sync.partial:
            text = f"The sync is partial. These courses keep their earlier data:\n{sync.problems}"
            raise CommandError(text, returncode=PARTIAL_EXIT_STATUS)
