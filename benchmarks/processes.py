"""The time and memory of one whole process, with those that it forks."""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MANAGE = Path(__file__).parent.parent / "manage.py"


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    finished: bool


def measure(label: str, patience: float, *arguments: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    timer = threading.Timer(patience, process.kill)
    timer.start()
    ended, kilobytes = threading.Event(), [0]
    threading.Thread(target=_watch_memory, args=(process.pid, ended, kilobytes)).start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    except KeyboardInterrupt:
        process.kill()
        raise
    finally:
        timer.cancel()
        ended.set()
    megabytes = max(usage.ru_maxrss, *kilobytes) / 1024
    cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, not status)
    note = "" if cost.finished else "  stopped unfinished" if cost.seconds >= patience else "  FAILED"
    print(f"  {label:18} {cost.seconds:6.1f} s {cost.cpu:6.1f} s CPU {cost.megabytes:6.0f} MB{note}", flush=True)
    return cost


def _watch_memory(pid: int, ended: threading.Event, kilobytes: list[int]) -> None:
    """The system reports the peak of the largest process alone. This adds them up, and counts shared memory once."""
    while not ended.wait(0.25):
        # A process may end at any moment, and only Linux has these files.
        with suppress(OSError):
            if children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                reports = "".join(Path(f"/proc/{one}/smaps_rollup").read_text() for one in (pid, *children))
                kilobytes.append(sum(map(int, re.findall(r"^Pss: +(\d+)", reports, re.MULTILINE))))
