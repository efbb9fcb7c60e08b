import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recommendations.engine.errors import InputError
from recommendations.records.files.report import Report
from recommendations.records.importing.options import Options
from recommendations.records.models import Institution


class Command(BaseCommand):
    help = "Imports a records folder, a zip of one, a workbook, a single table, or a download from Moodle."
    stage = ""
    # The checks load every page of the site, which takes longer than a small import.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("path", type=Path, metavar="PATH", help="a folder, or a zip, CSV, XLSX, ODS or institution.toml file")
        add("--dry-run", action="store_true", help="show what would change and every problem, and store nothing")
        add("--remove-missing", action="store_true", help="remove the stored rows that the given tables lack")
        add("--yes", action="store_true", help="do not ask before removing")
        add("--keep-grades", action="store_true", help="confirm that stored grades are meant on the new grade scale")
        add("--clear-values", action="store_true", help="confirm that a blank column is meant to clear what is stored")
        add("--appointments", choices=["end", "keep"], default="", help="of those that advisors.csv lacks")
        add("--encoding", default="", help="of files that are not Unicode, such as windows-1252; it is remembered")
        add = parser.add_argument_group("for Moodle's gradebook exports and report downloads").add_argument
        add("--course", default="", help="the catalogue course")
        add("--term", default="", help="the term")
        add("--maximum", type=float, help="the points of a full course total")
        add("--id-number-locked", action="store_true", help="confirm that students cannot edit their ID number")
        add("--id-column", default="", help="a column that students cannot edit, to use instead, such as Username")
        add("--total-column", default="", help="the column of the total, if it is not “Course total”")
        add("--moodle-course", default="", help="the short name of the one course to take from a report of many")
        add(
            "--totals",
            choices=["final", "running", "complete"],
            default="",
            help="complete: final, with every item marked",
        )

    def handle(self, path: Path, dry_run: bool, yes: bool, verbosity: int, **given: Any) -> None:
        from recommendations.records.files.reading import sources_at
        from recommendations.records.importing import service

        self.verbosity = verbosity
        options = Options(**{field.name: given[field.name] for field in fields(Options) if field.name in given})
        sources = sources_at(path, needs_scale=not Institution.objects.exists())
        if dry_run or options.remove_missing:
            report = service.preview(sources, options, self.progress)
            self.show(report, examples=True)
            if dry_run:
                self.say("This was a dry run: nothing was stored.")
                return
            if report.removable and not yes:
                self.confirm(report.removable)
            options = replace(options, agreed_removals=report.removable)
        report = service.import_files(sources, options, self.progress)
        if not options.remove_missing or not report.is_clean:
            self.show(report, examples=verbosity > 1)
        self.say("Imported." if report.changes_anything else "Nothing has changed.")

    def show(self, report: Report, examples: bool) -> None:
        """Problems end the command."""
        for line in report.lines(examples) if examples or report.is_clean else ():
            self.say(line)
        if findings := (None if report.is_clean else report.findings):
            count = len(findings.problems) + findings.unlisted
            lines = [
                f"nothing was stored, because of {count:,} problem{'s' * (count > 1)}:",
                *map(str, findings.problems),
            ]
            if findings.unlisted:
                lines.append(f"… and {findings.unlisted:,} more.")
            raise InputError("\n".join(lines))

    def confirm(self, count: int) -> None:
        if not sys.stdin.isatty():
            raise InputError(f"nothing was stored. To remove these {count:,} rows, add --yes.")
        self.stdout.write(f"Remove {count:,} rows? Type yes: ", ending="")
        self.stdout.flush()
        if sys.stdin.readline().strip().lower() != "yes":
            raise InputError("nothing was stored.")

    def progress(self, stage: str, done: float) -> None:
        if self.verbosity and stage != self.stage:
            self.stage = stage
            self.stderr.write(f"{stage}…", str)

    def say(self, line: str) -> None:
        if self.verbosity:
            self.stdout.write(line)
