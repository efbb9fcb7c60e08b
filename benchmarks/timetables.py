"""Times the choice of sections for one student."""

import gc
import random
import time
from collections.abc import Iterator

import pandas as pd

from benchmarks.bench import Bench
from benchmarks.figures import Row
from recommendations.engine.tables import conform
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.timetable.weeks import WeekPlanner, WeekWishes

COURSES, SECTIONS, TRIALS = 8, 12, 50
GOAL_MS = 50
DAYS = ["Mon Wed", "Tue Thu", "Mon Wed Fri", "Wed Fri", "Fri"]


def run(bench: Bench) -> Iterator[Row]:
    yield choice_of_sections()


def choice_of_sections() -> Row:
    # As the web server does. Otherwise one trial also pays for a pass of the collector over all imported libraries.
    gc.freeze()
    # The fewer the hours at which sections start, the harder a week is to find, or to rule out.
    slowest = max(_milliseconds(random.Random(seed), hours) for seed in range(TRIALS) for hours in (3, 4, 6, 12))
    work = f"The 20 best weeks of {COURSES} courses with {SECTIONS} sections each"
    return Row(work, f"under {GOAL_MS} ms", f"at most {slowest:.0f} ms of processor time", slowest < GOAL_MS)


def _milliseconds(chance: random.Random, hours: int) -> float:
    courses, rows = [f"C{number}" for number in range(COURSES)], []
    for course in courses:
        for section in range(SECTIONS):
            hour = 8 + chance.randrange(hours)
            times = {"starts": f"{hour:02}:00", "ends": chance.choice([f"{hour:02}:50", f"{hour + 1:02}:15"])}
            rows.append({"course_id": course, "section": str(section), "days": chance.choice(DAYS), **times})
    timetable = Timetable(conform("sections", pd.DataFrame(rows)))
    started = time.process_time()
    WeekPlanner(timetable, wishes=WeekWishes(fewer_days=chance.random() < 0.5), attended=(1, 2, 3)).weeks(courses)
    return 1000 * (time.process_time() - started)
