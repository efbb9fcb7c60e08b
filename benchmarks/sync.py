"""Times `sync_moodle` against the stand-in, on a synthetic site: Courserec's own share of a sync."""

import random
import time

from benchmarks.bench import Bench, timed
from benchmarks.processes import MANAGE
from recommendations.demo.webservices.app import serve
from recommendations.demo.webservices.site import Course, Enrolment, Item, Site, User

DAY = 86_400
COURSES_EACH, CLASS_SIZE, ITEMS = 5, 50, 10
# Of a university's students past and present, the share who have courses in Moodle now.
ENROLLED = 0.6


def running_site(students: int, items: int) -> Site:
    chance, now = random.Random(0), int(time.time())
    work = [Item(f"Item {number}", 10) for number in range(items)]
    count = max(students * COURSES_EACH // CLASS_SIZE, COURSES_EACH)
    courses = [Course(n, f"SYN{n}", now - 60 * DAY, now + 60 * DAY, work) for n in range(2, count + 2)]
    for number in range(students):
        user = User(1000 + number, f"Synthetic Student {number}")
        for course in chance.sample(courses, COURSES_EACH):
            grades = [chance.randint(0, 10) if chance.random() < 0.9 else None for _ in work]
            course.enrolments.append(Enrolment(user, grades, last_access=now - chance.randrange(9 * DAY)))
    return Site(courses)


def run(bench: Bench) -> None:
    students = round(ENROLLED * bench.students)
    site = running_site(students, ITEMS)
    print(f"  On {students:,} synthetic students and {len(site.courses):,} courses of {ITEMS} items")
    print("  The elapsed time includes the stand-in's work, and the CPU time does not.")
    with serve(site, record=True) as moodle:
        installation = bench.new_installation("sync", MOODLE_URL=moodle.url, MOODLE_TOKEN=site.token)
        for name in ("first sync", "nightly sync"):
            moodle.calls.clear()
            timed(installation, name, MANAGE, "sync_moodle")
            print(f"    {len(moodle.calls):,} calls")
