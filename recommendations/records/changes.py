"""Tells the layers above that the stored records have changed."""

import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Literal

from django.db import connection, transaction
from django.dispatch import Signal
from django.utils import timezone

from recommendations.records.models import Institution

# Sent after the commit, with `students` (ids, or None for anyone), `catalogue` and `source`.
records_changed = Signal()
_LOCK = int.from_bytes(b"records")


@contextmanager
def exclusive() -> Iterator[None]:
    """A transaction that waits for every other import, sync or erasure. Read what you compare with inside it."""
    with transaction.atomic():
        # SQLite's transactions are opened for writing, and so exclude each other already.
        if connection.vendor == "postgresql":
            connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        yield


def announce(source: Literal["import", "sync", "edit"], students: Collection[str] | None, catalogue: bool) -> None:
    """Call this in every transaction that changes records. `catalogue` covers all that is not one student's own."""
    if catalogue:
        Institution.objects.update(revision=uuid.uuid4())
    if source != "edit":
        Institution.objects.update(changed_at=timezone.now())
    transaction.on_commit(lambda: records_changed.send(None, students=students, catalogue=catalogue, source=source))
