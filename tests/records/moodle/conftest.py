from datetime import UTC, datetime

import pytest

from recommendations.demo.webservices.app import serve
from recommendations.demo.webservices.site import Site
from recommendations.engine.scale import GradeScale
from recommendations.jobs import running
from recommendations.records import changes
from recommendations.records.moodle import client
from tests.support.moodle_sites import DAY, NOW
from tests.support.university import make_tables, store


@pytest.fixture
def moodle(db, monkeypatch):
    """A stand-in without courses, named in the environment."""
    monkeypatch.setattr(client, "FIRST_PAUSE_SECONDS", 0.001)
    # The heartbeat's own connection could only wait for the test's transaction.
    monkeypatch.setattr(running, "HEARTBEAT_SECONDS", 600)
    with serve(Site([]), record=True) as services:
        monkeypatch.setenv("MOODLE_URL", services.url)
        monkeypatch.setenv("MOODLE_TOKEN", services.site.token)
        yield services


@pytest.fixture
def registrar(db):
    """Ada is linked by user id and Ben by username. Carla and Dev have their ID numbers alone."""
    from recommendations.records.models import Student

    store(
        make_tables(
            GradeScale(100, 0, 50),
            terms=f"""
                term,starts_on
                Long ago,2019-09-01
                Fall 2020,2020-09-01
                This term,{datetime.fromtimestamp(NOW - 55 * DAY, UTC).date()}""",
            courses="course_id\nCS1\nCS2\nCS3",
            students="student_id\nS1\nS2\nS3\nS4",
            records="student_id,term,course_id,grade,status\nS4,Long ago,CS3,70,passed",
        )
    )
    Student.objects.filter(pk="S1").update(moodle_user_id="3")
    Student.objects.filter(pk="S2").update(username="Ben")


@pytest.fixture
def announced(monkeypatch):
    calls = []

    def announce(source, students, catalogue, *new_totals_of):
        calls.append((source, students, catalogue, *new_totals_of))

    monkeypatch.setattr(changes, "announce", announce)
    return calls
