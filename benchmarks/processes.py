"""The time and memory of one whole process."""

import os
import subprocess
import sys
import threading
import time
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
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, not status)
    note = "" if cost.finished else "  stopped unfinished" if cost.seconds >= patience else "  FAILED"
    print(f"  {label:18} {cost.seconds:6.1f} s {cost.cpu:6.1f} s CPU {cost.megabytes:6.0f} MB{note}", flush=True)
    return cost
