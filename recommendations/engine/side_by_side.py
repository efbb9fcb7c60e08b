"""Works on several tasks at a time: in threads, or in forked processes, which need not take turns to run Python."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from recommendations.engine.errors import InputError
from recommendations.engine.memory import release_freed_memory
from recommendations.engine.options import THREADS

Task = TypeVar("Task")
Result = TypeVar("Result")
# In a forked process, the work that it does for its parent.
_work: Callable[[Any], Any]


@contextmanager
def side_by_side(
    work: Callable[[Task], Result], may_fork: bool
) -> Iterator[Callable[[Iterable[Task]], Iterator[Result]]]:
    """Yields a function that does `work` on each of some tasks, and gives the results in their order.

    A forked process inherits all that `work` refers to, so only tasks and results are copied. Forking is safe on Linux
    alone, and only where no other thread is running.
    """
    release_freed_memory()
    pool: Executor
    if may_fork and sys.platform == "linux" and threading.active_count() == 1:
        pool = ProcessPoolExecutor(THREADS, multiprocessing.get_context("fork"), _start_working, (work,))
        work = _do_work
    else:
        pool = ThreadPoolExecutor(THREADS)
    try:
        yield partial(pool.map, work)
    except BrokenProcessPool:
        raise InputError("A part of the work was killed. The machine may be short of memory.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_working(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    # Looking through the parent's objects for garbage would copy the memory that they are in.
    gc.freeze()
    # On Ctrl-C only the parent has anything to say.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _do_work(task: Any) -> Any:
    # Libraries such as the solver keep helper threads for each thread that has called them. Those of the forked thread
    # are gone, and it would wait for them for ever. A new thread gets its own.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_work, task).result()


def _end_with_parent() -> None:
    """A pool's processes would wait for further tasks for ever if their parent were killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
