"""Times requests through Django's whole stack, database included, in this process."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from django.db import connection
from django.http import HttpResponse
from django.test import Client

from benchmarks.figures import p95, spread

FEWEST = 5
# More requests would not change the verdict on a page that is this quick, or has used up this much time, in ms.
QUICK, ENOUGH = 60, 2000


class Timing(NamedTuple):
    """In ms. The processor time is the web process's own, which a busy machine disturbs less."""

    elapsed: float
    processor: float
    queries: int


def timed(send: Callable[..., HttpResponse], *arguments: object) -> tuple[HttpResponse, Timing]:
    queries = 0

    def count(execute: Callable, *query: object) -> object:
        nonlocal queries
        queries += 1
        return execute(*query)

    # A server loads its middleware once, but each test client would on its first request.
    client = getattr(getattr(send, "func", send), "__self__", None)
    if isinstance(client, Client) and client.handler._middleware_chain is None:
        client.handler.load_middleware()
    start, processor = time.perf_counter(), time.process_time()
    with connection.execute_wrapper(count):
        response = send(*arguments)
        # A streamed answer is worked out while it is read.
        response.getvalue()
    return response, Timing(1000 * (time.perf_counter() - start), 1000 * (time.process_time() - processor), queries)


def report(name: str, timings: list[Timing]) -> None:
    """The first request is a warm-up, and counts only if it is the only one."""
    elapsed, processor, queries = zip(*(timings[1:] or timings), strict=True)
    print(f"{name}: {spread(elapsed)}; {p95(processor):.0f} ms of processor; up to {max(queries)} queries", flush=True)


class Stopwatch:
    """For requests that build on each other, and that are all expected to succeed."""

    def __init__(self) -> None:
        self.timings: dict[str, list[Timing]] = defaultdict(list)

    def time(self, name: str, send: Callable[..., HttpResponse], *arguments: object) -> HttpResponse:
        response, timing = timed(send, *arguments)
        if response.status_code >= 400:
            raise RuntimeError(f"{name} answered HTTP {response.status_code}")
        self.timings[name].append(timing)
        return response

    def report(self) -> None:
        for name, timings in self.timings.items():
            report(name, timings)


def probe(name: str, prepare: Callable[[int], Callable], most: int) -> int:
    """`prepare(number)` gives the call that sends one request. Returns the status; only a success is timed."""
    timings: list[Timing] = []
    for number in range(most + 1):
        response, timing = timed(prepare(number))
        if response.status_code < 300:
            timings.append(timing)
        elif not timings:
            return response.status_code
        elapsed = [one.elapsed for one in timings[1:]]
        if sum(elapsed) > ENOUGH or (len(elapsed) >= FEWEST and max(elapsed) < QUICK):
            break
    report(name, timings)
    return 200
