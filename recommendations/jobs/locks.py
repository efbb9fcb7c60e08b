"""Locks that hold across processes and machines."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def locked(name: bytes) -> Iterator[None]:
    """A transaction that waits for every other one under this name, of at most seven bytes."""
    with transaction.atomic():
        # SQLite's transactions are opened for writing, and so exclude each other already.
        if connection.vendor == "postgresql":
            connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [int.from_bytes(name)])
        yield
