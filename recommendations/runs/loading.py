"""Loads the numerical libraries ahead of a run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module


@contextmanager
def for_good() -> Iterator[None]:
    """Imports make many objects and no garbage, so the collector need not go through them, now or during a run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_steps() -> None:
    with for_good():
        import_module("recommendations.runs.steps")
        import_module("recommendations.engine.methods.ranker")
