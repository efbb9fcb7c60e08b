"""Previews and imports, for the command, the admin and the API."""

from collections.abc import Sequence

from recommendations.engine.errors import InputError
from recommendations.records import changes
from recommendations.records.files.report import Report
from recommendations.records.files.sources import Source
from recommendations.records.importing import writing
from recommendations.records.importing.current import Current
from recommendations.records.importing.options import Options
from recommendations.records.importing.planning import ProgressCallback, plan

DEFAULTS = Options()


def _silent(stage: str, done: float) -> None:
    pass


def preview(sources: Sequence[Source], options: Options = DEFAULTS, progress: ProgressCallback = _silent) -> Report:
    """What `import_files` would do now. Nothing is stored."""
    return plan(sources, Current.load(), options, progress).report


def import_files(
    sources: Sequence[Source], options: Options = DEFAULTS, progress: ProgressCallback = _silent
) -> Report:
    """Stores all of the files or, if the report is not clean, none of them."""
    with changes.exclusive():
        planned = plan(sources, Current.load(), options, progress)
        report = planned.report
        if (
            options.remove_missing
            and options.agreed_removals is not None
            and report.removable > options.agreed_removals
        ):
            raise InputError(
                f"The stored records have changed since the preview: {report.removable:,} rows would now be removed, "
                f"not {options.agreed_removals:,}. Nothing was imported."
            )
        if report.is_clean:
            writing.write(planned, progress)
    return report
