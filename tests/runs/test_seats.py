"""A run shares out the seats as `advise` does, and they stay where they are from night to night."""

import pytest

from recommendations.demo.synthetic import simulate
from recommendations.engine import pipeline
from recommendations.engine.options import Options
from recommendations.jobs import running
from recommendations.records.models import MODELS, Record, Student
from recommendations.records.stored import load_tables
from recommendations.runs import lifecycle, seats, steps
from recommendations.runs.models import Artifact, Rescore
from recommendations.runs.waiting import see_through
from tests.support.runs import publish
from tests.support.timetables import TERM, overfilled, with_few_seats, with_rival_courses
from tests.support.university import store


@pytest.fixture
def first(db):
    store(with_few_seats(simulate(200, seed=2, programmes=2, years=3, plain=False).tables()))
    return publish(method="popular")


def sets_of(run):
    return {student: set(courses) for student, courses in run.advice.values_list("student", "course_set") if courses}


def test_a_run_gives_the_sets_of_advise_and_a_rescoring_keeps_them(first):
    courses = pipeline.advise(load_tables(), TERM, Options.from_json(first.options)).courses
    sets = sets_of(first)
    assert sets == courses[courses.in_set].groupby("student_id").course_id.agg(set).to_dict()
    assert not overfilled(load_tables(), sets.values())
    running.execute(job := Rescore.objects.create(student_id=courses.student_id[courses.seats_short].iloc[0]))
    job.refresh_from_db()
    assert (job.state, sets_of(first)) == ("done", sets)


def test_a_student_who_newly_needs_a_scarce_course_takes_nobodys_seat(first):
    before, scarce = sets_of(first), seats.seats_of(first).cutoffs
    record = Record.objects.filter(status="passed", course__in=scarce, student__in=before).earliest("pk")
    Record.objects.filter(pk=record.pk).update(status="failed", grade="")
    after = sets_of(publish(method="popular"))
    assert {student for student in before | after if before.get(student) != after.get(student)} <= {record.student_id}
    assert not overfilled(load_tables(), after.values())


def test_registrations_take_seats_from_the_advice_without_new_models(first):
    before = sets_of(first)
    # With one more student, these would be overfilled.
    course = min(overfilled(load_tables(), [*before.values(), seats.seats_of(first).cutoffs]))
    takers = sum(course in own for own in before.values())
    Record.objects.create(student=Student.objects.create(pk="NEW"), term_id=TERM, course_id=course, status="registered")
    run = publish(method="popular")
    assert run.trained_at == first.trained_at
    assert sum(course in own for own in sets_of(run).values()) == takers - 1
    assert not overfilled(load_tables(), sets_of(run).values())
    assert all(course in before[s] for s, own in before.items() if sets_of(run).get(s) != own)

    Record.objects.filter(student="NEW").delete()
    Student.objects.filter(pk="NEW").delete()
    after = sets_of(publish(method="popular"))
    assert {s for s, own in after.items() if course in own} == {s for s, own in before.items() if course in own}
    assert not overfilled(load_tables(), after.values())


@pytest.mark.parametrize("rescored_first", [False, True])
def test_a_seat_that_is_no_longer_wanted_goes_to_one_who_waits(db, rescored_first):
    store(with_rival_courses(seats_in_a=5))
    before = sets_of(first := publish("2026.1"))
    holders = {student for student, own in before.items() if "A" in own}
    Record.objects.create(student_id=min(holders), term_id="2026.1", course_id="B", status="registered")
    if rescored_first:
        running.execute(Rescore.objects.create(student_id=min(holders)))
    after = sets_of(run := publish("2026.1"))
    (admitted,) = {student for student, own in after.items() if "A" in own} - holders
    assert run.trained_at == first.trained_at
    assert {student for student in before if before[student] != after[student]} == {min(holders), admitted}
    running.execute(Rescore.objects.create(student_id=admitted))
    assert sets_of(run) == sets_of(publish("2026.1")) == after


def test_a_student_who_is_advised_again_between_runs_takes_only_a_spare_seat(db):
    def holders(run):
        return {student for student, own in sets_of(run).items() if "A" in own}

    store(with_rival_courses(seats_in_a=5))
    first = holders(run := publish("2026.1"))
    for night_between in (False, True):
        rival = Record.objects.create(student_id=min(first), term_id="2026.1", course_id="B", status="registered")
        running.execute(Rescore.objects.create(student_id=min(first)))
        expected = holders(run := publish("2026.1")) if night_between else first
        rival.delete()
        running.execute(Rescore.objects.create(student_id=min(first)))
        assert holders(run) == holders(run := publish("2026.1")) == expected
        assert (len(expected), expected == first) == (5, not night_between)


def test_a_night_without_news_moves_no_seat(first):
    assert seats.waiting_in(first)
    assert sets_of(publish(method="popular")) == sets_of(first)


def test_more_seats_end_the_shortage(first):
    assert seats.seats_of(first).cutoffs
    MODELS["sections"].objects.update(seats=500)
    assert not seats.seats_of(publish(method="popular")).cutoffs


def test_seats_are_shared_out_in_steps_that_leave_no_names_behind(first, monkeypatch):
    monkeypatch.setattr(steps, "STUDENTS_PER_STEP", 10)
    see_through(run := lifecycle.start("test", local=True, retrain=True))
    assert run.steps.filter(kind="advise", name__startswith="1/").count() > 1
    assert (sets_of(run), seats.seats_of(run)) == (sets_of(first), seats.seats_of(first))
    assert not run.artifacts.filter(name=Artifact.SEAT_ROUND).exists()


def test_advising_again_touches_no_stored_row(first):
    run = lifecycle.start("test", local=True, retrain=True)
    while not run.steps.filter(kind="advise", name="1/0").exists():
        running.execute(run.steps.filter(state="queued").earliest("pk"))
    losers = seats.latest_round(run).students
    assert losers
    assert not run.advice.filter(student__in=losers).exists()
    assert run.advice.count() + len(losers) == first.student_count
