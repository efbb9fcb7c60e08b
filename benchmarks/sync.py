"""Times `sync_moodle` against the stand-in, on a synthetic site: Courserec's own share of a sync.

python -m benchmarks.sync [--students N] [--items N]. It uses a scratch database on TEST_DATABASE_URL, or else SQLite.
"""

import argparse
import os
import random
import resource
import tempfile
import time
from contextlib import ExitStack

from recommendations.demo.webservices.app import serve
from recommendations.demo.webservices.site import Course, Enrolment, Item, Site, User
from tests.support.installation import Installation, scratch_database

DAY = 86_400
COURSES_EACH, CLASS_SIZE = 5, 50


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30_000)
    parser.add_argument("--items", type=int, default=10)
    options = parser.parse_args()
    site = running_site(options.students, options.items)
    print(f"Synthetic: {options.students:,} students, {len(site.courses):,} courses, {options.items} items each")
    with ExitStack() as stack:
        moodle = stack.enter_context(serve(site, record=True))
        variables = {"MOODLE_URL": moodle.url, "MOODLE_TOKEN": site.token}
        if server := os.environ.get("TEST_DATABASE_URL"):
            variables["DATABASE_URL"] = stack.enter_context(scratch_database(server))
        installation = Installation(stack.enter_context(tempfile.TemporaryDirectory()), **variables)
        installation.manage("migrate")
        for name in ("First sync", "Nightly sync"):
            moodle.calls.clear()
            before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            installation.manage("sync_moodle")
            seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
            cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            print(f"{name}: {seconds:.0f} s with the stand-in's work, {cpu:.0f} s of CPU, {len(moodle.calls):,} calls")


if __name__ == "__main__":
    main()
