"""Removing a student's rows must not cross a run or a screening that is writing them."""

from collections.abc import Iterator
from contextlib import contextmanager

from recommendations.advising.casework.flags import reconciling
from recommendations.runs import locks as run_locks


@contextmanager
def runs_and_flags() -> Iterator[None]:
    """Take both locks, in the same order as publishing a run does, so that the two cannot deadlock."""
    with run_locks.one_at_a_time(), reconciling.flags_lock():
        yield
