"""Times one of the many addresses that are found, not listed: through Django's whole stack, database included."""

import time
from collections.abc import Callable

from benchmarks.figures import spread

FEWEST = 5
# More requests would not change the verdict on a page that is this quick, or has used up this much time, in ms.
QUICK, ENOUGH = 75, 3000


def probe(name: str, prepare: Callable[[int], Callable], most: int) -> int:
    """`prepare(number)` gives the call that sends one request. Returns the status; only a success is timed.

    The first request is a warm-up, and counts only if it is the only one.
    """
    times: list[float] = []
    for number in range(most + 1):
        send = prepare(number)
        start = time.perf_counter()
        response = send()
        response.getvalue()
        if response.status_code < 300:
            times.append(1000 * (time.perf_counter() - start))
        elif not times:
            return response.status_code
        if sum(times) > ENOUGH or (len(times) > FEWEST and max(times[1:]) < QUICK):
            break
    print(f"{name}: {spread(times[1:] or times)}")
    return 200
