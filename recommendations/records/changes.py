"""Every change of the stored records is announced here. `recommendations/workflow.py` says what follows."""

import uuid
from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Literal

from django.db import transaction
from django.utils import timezone

from recommendations.jobs import running
from recommendations.jobs.locks import locked
from recommendations.records import latest
from recommendations.records.models import Institution
from recommendations.records.pending_changes.models import PendingChange

# A change to more students than this is treated as one to everyone.
MOST_NAMED_STUDENTS = 1_000


def exclusive() -> AbstractContextManager[None]:
    """A transaction that waits for every other import, sync or erasure. Read what you compare with inside it."""
    return locked(b"records")


def announce(
    source: Literal["import", "sync", "edit"],
    students: Collection[str] | None,
    catalogue: bool,
    new_totals_of: Collection[str] = (),
) -> None:
    """Call this in every transaction that changes records. `catalogue` covers all that is not one student's own.

    Someone whose running totals alone have changed belongs in `new_totals_of`, and not in `students`.
    """
    if catalogue:
        Institution.objects.update(revision=uuid.uuid4())
    if source == "edit":
        transaction.on_commit(latest.note_edit)
    else:
        Institution.objects.update(changed_at=timezone.now())
    named = {"student_ids": _if_few(students), "new_totals_of": _if_few(new_totals_of)}
    _follow_up(PendingChange.objects.create(source=source, catalogue=catalogue, **named))


def announce_moodle_activity() -> None:
    """Call this in the transaction that finishes a sync."""
    _follow_up(PendingChange.objects.create(source=PendingChange.Source.MOODLE_ACTIVITY))


def _if_few(students: Collection[str] | None) -> list[str] | None:
    return None if students is None or len(students) > MOST_NAMED_STUDENTS else sorted(students)


def _follow_up(change: PendingChange) -> None:
    """The work is done in this process, so that it needs no worker. Should the process die first, a worker does it."""
    transaction.on_commit(lambda: running.execute(change))
