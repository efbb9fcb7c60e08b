"""What follows a change of the records, in order. `records.changes.announce` leads here once the change is committed."""

from django.db import transaction

from recommendations.advising.casework import upkeep as casework
from recommendations.advising.people.automatic_links import relink_after_records_changed
from recommendations.records.pending_changes.models import PendingChange
from recommendations.runs import triggers


def after_records_changed(change: PendingChange) -> None:
    """Each step is safe to repeat, because all of them are done again if the process dies among them."""
    if change.source == PendingChange.Source.MOODLE_ACTIVITY:
        casework.after_sync()
    else:
        # Who may see whom comes first, since the other steps can take a while.
        relink_after_records_changed(change.student_ids)
        triggers.after_records_changed(change.students_to_advise, change.source)
        casework.after_records_changed(change.student_ids, change.catalogue, change.source)
    with transaction.atomic():
        change.complete()
        # It names students, and nothing needs it any more.
        change.delete()
