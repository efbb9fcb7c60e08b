"""Tells the layers above that the stored records have changed."""

import uuid
from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Literal

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from recommendations.jobs.locks import locked
from recommendations.records.models import Institution

# Sent after the commit, with `students` (ids, or None for anyone), `catalogue` and `source`.
records_changed = Signal()


def exclusive() -> AbstractContextManager[None]:
    """A transaction that waits for every other import, sync or erasure. Read what you compare with inside it."""
    return locked(b"records")


def announce(source: Literal["import", "sync", "edit"], students: Collection[str] | None, catalogue: bool) -> None:
    """Call this in every transaction that changes records. `catalogue` covers all that is not one student's own."""
    if catalogue:
        Institution.objects.update(revision=uuid.uuid4())
    if source != "edit":
        Institution.objects.update(changed_at=timezone.now())
    transaction.on_commit(lambda: records_changed.send(None, students=students, catalogue=catalogue, source=source))
