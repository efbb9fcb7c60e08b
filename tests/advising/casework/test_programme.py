from datetime import timedelta

import pytest
from django.db.models import F
from django.http import Http404

from recommendations.advising.casework.flags.actions import change_state, raise_flag
from recommendations.advising.casework.models import FlagEpisode
from recommendations.advising.casework.programme.report import report
from recommendations.advising.casework.screening.screen import screen_students
from recommendations.advising.casework.student.deciding import decide
from recommendations.advising.plans.models import Plan
from recommendations.records.models import Record, Student
from tests.support.casework import CS, viewer_for
from tests.support.people import appoint


def test_only_a_programmes_advisors_see_it(ada):
    for viewer, programme in ((ada, "Art"), (viewer_for(appoint(student_id="S01")), "CS")):
        with pytest.raises(Http404):
            report(viewer, programme)


def test_retention_counts_graduates_and_hides_small_cohorts(ada):
    Record.objects.filter(student__in=["S01", "S02", "S03"], term="2026.1").delete()
    Record.objects.filter(student="S01", term="2025.2").delete()
    Student.objects.filter(pk="S03").update(outcome="graduated", outcome_term="2025.2")
    screen_students()
    assert report(ada, "CS").retention == [{"cohort": "2025.1", "students": 12, "stayed": [11, 10]}]
    Student.objects.filter(pk__in=CS[:3]).update(no_training=True)
    screen_students()
    assert report(ada, "CS").retention == []


def test_blockers_seats_and_reach_need_ten_students(ada, client):
    for course, students in (("C3A", CS[:10]), ("C3B", CS[:9])):
        Record.objects.filter(student__in=students, course=course).update(status="failed", grade="2")
    screen_students()
    for number, pk in enumerate(CS):
        plan = Plan.objects.create(student_id=pk, name="Plan", is_main=True)
        plan.courses.create(course_id="C4A" if number else "C4B", term="2026.2")
        flag = raise_flag(ada, pk, "Call")
        if number > 1:
            change_state(ada, flag.pk, "contacted")
    FlagEpisode.objects.update(raised_at=F("raised_at") - timedelta(3))
    found = report(ada, "CS")
    assert found.blockers == [{"course_id": "C3A", "title": "Course C3A", "students": 10, "unlocks": 1}]
    assert found.seats == [{"course_id": "C4A", "title": "Course C4A", "students": 11}]
    assert found.reach[0] == {"label": "All flags", "flags": 12, "reached": 10, "days": pytest.approx(3, abs=0.01)}
    assert "10 of 12" in client.get("/advising/programme/").text
    for state in ("dismissed", "open"):
        change_state(ada, flag.pk, state)
    assert "10 of 13" in client.get("/advising/programme/").text, "A reopened flag keeps its earlier contact"


def test_blocking_courses_follow_a_waiver_at_once(ada, committed):
    Record.objects.filter(student__in=CS[:11], course="C3A").update(status="failed", grade="2")
    screen_students()
    with committed():
        decide(ada, "S01", "met", "C3A", "Shown in an oral exam")
    assert [row["students"] for row in report(ada, "CS").blockers] == [10]
