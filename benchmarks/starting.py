"""How long a command and the web server take to start."""

import statistics
import time
from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, serving, timed
from benchmarks.figures import Row
from benchmarks.processes import MANAGE

TRIES = 3
LOAD = "import courserec_site.wsgi, courserec_site.urls"


def run(bench: Bench) -> Iterator[Row]:
    site = bench.empty

    def first_answer() -> float:
        start = time.perf_counter()
        with serving(site):
            return time.perf_counter() - start

    starts: dict[str, Callable[[], float]] = {
        "`manage.py --help`": lambda: timed(site, "--help", MANAGE, "--help").seconds,
        "A web worker's start: the application and every view": lambda: timed(site, "web worker", "-c", LOAD).seconds,
        "gunicorn's start, with what it preloads, until its first answer": first_answer,
    }
    for work, start in starts.items():
        seconds = statistics.median(start() for _ in range(TRIES))
        yield Row(work, "under 1 s", f"{seconds:.2f} s, the median of {TRIES}", seconds < 1)
