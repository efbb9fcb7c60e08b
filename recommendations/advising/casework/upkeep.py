"""What casework does after the records, Moodle's data or the published run have changed.

What a command changes is followed in the same process, so that flags are up to date even where no worker runs.
"""

from collections.abc import Collection
from contextlib import suppress

from django.db import transaction

from recommendations.advising.casework.caseload import handing_over
from recommendations.advising.casework.flags import episodes, from_moodle, from_risk
from recommendations.advising.casework.models import Baseline, Lottery, Screening
from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.runs.models import Run

# A change to a larger share of the students, or to more than this many, may move what the rules compare with.
SMALL_SHARE, FEW = 0.01, 200


def screen_everyone(here: bool) -> None:
    """Screen all students in this process, or else leave it to a worker."""
    job = Screening.objects.filter(state=Screening.State.QUEUED).first() or Screening.objects.create()
    (running.execute if here else running.submit)(job)


def after_records_changed(students: Collection[str] | None, catalogue: bool, source: str) -> None:
    few_changed = students is not None and len(students) <= FEW
    handing_over.end_lapsed(students=students if few_changed and source == "edit" else None)
    size = Baseline.objects.values_list("student_count", flat=True).first() or 0
    if size and few_changed and not catalogue and (source == "edit" or len(students or ()) <= SMALL_SHARE * size):
        # Imported here because it loads pandas, and Django loads this module at start-up.
        from recommendations.advising.casework.screening.screen import screen_students

        # The change is stored whatever happens here, and the next screening of everyone reports a broken catalogue.
        with suppress(InputError):
            screen_students(students)
    else:
        # An edit comes from a page, which must not wait until everyone is screened.
        screen_everyone(here=source != "edit")


def after_sync() -> None:
    from_moodle.refresh()


def after_publishing(run: Run, students: Collection[str] | None) -> None:
    """Call this inside the transaction that publishes, so that flags and figures appear together."""
    if students is None and Lottery.objects.filter(enabled=True).exists():
        # Imported here because it loads pandas, and Django loads this module at start-up.
        from recommendations.advising.casework.effect.lottery import draw_lots

        draw_lots(run)
    from_risk.refresh(students)
    from_risk.record_risk_points(run, students)
    episodes.add_missing_risks(run)
    if students is None and not Baseline.objects.filter(term=run.term).exists():
        transaction.on_commit(lambda: screen_everyone(here=run.local))
