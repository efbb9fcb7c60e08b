"""The lock on runs."""

from contextlib import AbstractContextManager

from recommendations.jobs.locks import locked


def one_at_a_time() -> AbstractContextManager[None]:
    """A transaction in which no other process changes the state of any run. Take it after the records' lock."""
    return locked(b"runs")
