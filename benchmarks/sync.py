"""Times `sync_moodle` and the run that follows it, against a stand-in Moodle that holds the university's running term.

The stand-in works out its replies to a night's sync beforehand, so that the elapsed time is Courserec's own.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from benchmarks.bench import PATIENCE, Bench, settle, timed, workers
from benchmarks.figures import Row
from benchmarks.processes import MANAGE
from recommendations.demo.webservices.app import Fault, WebServices, serve
from recommendations.demo.webservices.functions import Form
from recommendations.demo.webservices.site import Site
from recommendations.demo.webservices.synthetic import synthetic_site
from tests.support.installation import Installation
from tests.support.services import until

GOAL = 90
# Otherwise a sync would replace today's totals, where a night's sync adds new ones.
A_DAY_PASSES = """
DELETE FROM records_runningtotal WHERE source = 'moodle' AND as_of = current_date - 1;
UPDATE records_runningtotal SET as_of = as_of - 1 WHERE source = 'moodle' AND as_of = current_date
"""
LATEST_RUN = "SELECT state FROM runs_run ORDER BY id DESC LIMIT 1"


def run(bench: Bench) -> Iterator[Row]:
    installation, site = bench.published, synthetic_site(bench.folder)
    enrolments = sum(each.role == "student" for course in site.courses for each in course.enrolments)
    print(f"  On {enrolments:,} enrolments in {len(site.courses):,} courses")
    with (
        serve(site, record=True) as moodle,
        patch.dict(installation.env, MOODLE_URL=moodle.url, MOODLE_TOKEN=site.token),
        workers(installation, None, None),
    ):
        print("  The first sync's elapsed time includes the stand-in's work.")
        sync_and_run(installation, "first sync")
        yield night(installation, moodle)


def night(installation: Installation, moodle: WebServices) -> Row:
    move_every_total(moodle.site)
    installation.sql(A_DAY_PASSES)
    settle(installation)
    with prepared_replies(moodle):
        sync, whole = sync_and_run(installation, "a night's sync")
    [(totals,)] = installation.sql("SELECT count(*) FROM records_runningtotal WHERE as_of = current_date")
    print(f"    {len(moodle.calls):,} calls, {totals:,} new running totals")
    work = "A night's sync and run, when every running total has moved"
    return Row(work, f"under {GOAL} s", f"{whole:.0f} s, of which the sync took {sync:.0f} s", whole < GOAL)


def sync_and_run(installation: Installation, label: str) -> tuple[float, float]:
    """The seconds until the sync has ended, and until the run that it started has too."""
    start = time.perf_counter()
    sync = timed(installation, label, MANAGE, "sync_moodle").seconds
    until(lambda: installation.sql(LATEST_RUN)[0][0] not in ("queued", "running"), PATIENCE)
    if (state := installation.sql(LATEST_RUN)[0][0]) != "published":
        raise RuntimeError(f"The run is {state}, not published")
    return sync, time.perf_counter() - start


def move_every_total(site: Site) -> None:
    """Gives each student a point more for their first mark. Someone without marks has no total that could move."""
    for course in site.courses:
        for grades in (enrolment.grades for enrolment in course.enrolments):
            for place in [place for place, grade in enumerate(grades) if grade is not None][:1]:
                grades[place] = (grades[place] + 1) % course.items[place].maximum


@contextmanager
def prepared_replies(moodle: WebServices) -> Iterator[None]:
    """Answers the last sync's calls now, from the site as it is. Any other call is answered when it comes."""
    work_out = moodle.reply
    replies = {frozenset(form.items()): work_out(form, Fault()) for form in moodle.calls}

    def reply(form: Form, fault: Fault) -> tuple[int, bytes]:
        return replies.get(frozenset(form.items())) or work_out(form, fault)

    moodle.calls.clear()
    with patch.object(moodle, "reply", reply):
        yield
