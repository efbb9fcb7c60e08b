from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from recommendations.engine.errors import InputError
from recommendations.records.models import Record
from recommendations.runs import lifecycle
from recommendations.runs.waiting import see_through


class Command(BaseCommand):
    help = "Queue a run on the stored records, and wait until it is published or held for review."
    # Django's system checks would import every page, which takes longer than queueing the run.
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--term", default="", help="default: the regular term after the one that most records have reached"
        )
        parser.add_argument("--local", action="store_true", help="compute in this process, without a worker")
        parser.add_argument("--retrain", action="store_true", help="train the models afresh even if little has changed")
        parser.add_argument("--out", type=Path, help="also write the files that `advise` writes to this folder")

    def handle(self, *args: Any, term: str, local: bool, retrain: bool, out: Path | None, **options: Any) -> None:
        if not Record.objects.exists():
            raise InputError(
                "There are no records yet. Run `courserec import_records` or `courserec sync_moodle` first."
            )
        run = lifecycle.start("command", term, local, retrain=retrain)
        see_through(run, self.stdout.write)
        for message in run.messages:
            self.stdout.write(f"Note: {message}")
        flags = "no risk figures" if run.flagged_count is None else f"{run.flagged_count:,} flagged"
        self.stdout.write(f"{run}: {run.student_count:,} students, {flags}. {run.get_state_display()}.")
        if run.state == run.State.HELD:
            self.stderr.write(f"{run.why_held} Review it in the admin, under Runs.")
        if out:
            from recommendations.engine.output import write_advice
            from recommendations.records.stored import catalogue_tables
            from recommendations.runs.results import load_advice

            for path in write_advice(load_advice(run), catalogue_tables(), out):
                self.stdout.write(f"Wrote {path}")
