"""Times `sync_moodle` and the run that follows it, against a stand-in Moodle that holds the university's running term.

The stand-in works out its replies to a night's sync beforehand, so that the elapsed time is Courserec's own.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from benchmarks.bench import Bench, recommend, settle, timed, workers
from benchmarks.figures import Row
from benchmarks.processes import MANAGE
from recommendations.demo.webservices.app import Fault, WebServices, serve
from recommendations.demo.webservices.functions import Form
from recommendations.demo.webservices.site import Site
from recommendations.demo.webservices.synthetic import synthetic_site
from tests.support.installation import Installation

GOAL = 90
# On a busy night, one enrolment in so many is dropped. That changes records, and so has everyone screened.
ONE_DROP_IN = 200
# Otherwise a sync would replace today's totals, where a night's sync adds new ones.
A_DAY_PASSES = "UPDATE records_runningtotal SET as_of = as_of - 1 WHERE source = 'moodle' AND as_of = current_date - %s"


def run(bench: Bench) -> Iterator[Row]:
    installation, site = bench.published, synthetic_site(bench.folder)
    enrolments = sum(each.role == "student" for course in site.courses for each in course.enrolments)
    print(f"  On {enrolments:,} enrolments in {len(site.courses):,} courses")
    with (
        serve(site, record=True) as moodle,
        patch.dict(installation.env, MOODLE_URL=moodle.url, MOODLE_TOKEN=site.token),
    ):
        print("  The first sync's elapsed time includes the stand-in's work.")
        timed(installation, "first sync", MANAGE, "sync_moodle")
        with workers(installation, None, None):
            recommend(installation, "its run")
        yield night(installation, moodle, "A night's sync and run, when every running total has moved")
        drop_some_enrolments(site)
        yield night(installation, moodle, f"The same, when one enrolment in {ONE_DROP_IN} was also dropped")


def night(installation: Installation, moodle: WebServices, work: str) -> Row:
    move_every_total(moodle.site)
    for days_ago in (1, 0):
        installation.sql(A_DAY_PASSES, days_ago)
    settle(installation)
    with prepared_replies(moodle):
        sync = timed(installation, "a night's sync", MANAGE, "sync_moodle").seconds
    [(totals,)] = installation.sql("SELECT count(*) FROM records_runningtotal WHERE as_of = current_date")
    print(f"    {len(moodle.calls):,} calls, {totals:,} new running totals")
    with workers(installation, None, None):
        advice = recommend(installation, "its run").seconds
    measured = f"{sync + advice:.0f} s: {sync:.0f} s for the sync and {advice:.0f} s for the run"
    return Row(work, f"under {GOAL} s", measured, sync + advice < GOAL)


def move_every_total(site: Site) -> None:
    """Gives each student a point more for their first mark. Someone without marks has no total that could move."""
    for course in site.courses:
        for grades in (enrolment.grades for enrolment in course.enrolments):
            for place in [place for place, grade in enumerate(grades) if grade is not None][:1]:
                grades[place] = (grades[place] + 1) % course.items[place].maximum


def drop_some_enrolments(site: Site) -> None:
    chance = random.Random(0)
    for course in site.courses:
        course.enrolments = [each for each in course.enrolments if chance.randrange(ONE_DROP_IN)]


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
