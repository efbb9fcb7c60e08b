from datetime import timedelta

import pytest
from django.utils import timezone

from recommendations.advising.casework import upkeep
from recommendations.advising.casework.flags.actions import change_state
from recommendations.advising.casework.models import Flag, Summary
from recommendations.advising.casework.queue.items import Queue
from recommendations.advising.casework.screening.screen import screen_students
from recommendations.advising.casework.student.deciding import decide
from recommendations.records.models import Institution, Record, Student, Term
from recommendations.records.moodle.models import Activity
from tests.support.casework import CS, publish_risks

pytestmark = pytest.mark.usefixtures("university")
HEADER = "student_id,term,course_id,grade,status"


def live():
    return {(flag.student_id, flag.reason["code"], flag.subject) for flag in Flag.objects.live()}


def failed_twice(course):
    return [f"S01,{term},{course},2,failed" for term in ("2025.1", "2025.2")]


def test_students_on_plan_have_no_flag():
    assert not live()
    assert Summary.objects.filter(current=True, semester=4, credits=24, cohort="2025.1").count() == 13


def test_the_last_attempt_at_a_required_course_from_start_to_end(ada, import_table):
    import_table("records", HEADER, *failed_twice("C3A"), *failed_twice("C4B"), *failed_twice("FREE"))
    assert live() == {("S01", "last_attempt_running", "C3A"), ("S01", "last_attempt", "C4B")}
    flag = change_state(ada, Flag.objects.get(subject="C3A").pk, "dismissed")
    import_table("records", HEADER, "S01,2026.1,C3A,3,failed", "S01,2026.1,C4B,8,passed")
    assert live() == {("S01", "no_attempts", "C3A")}
    flag.refresh_from_db()
    assert (flag.news, flag.sentence) == ("worsened", "Has used all attempts at Course C3A, which is required.")


def test_a_substitution_ends_the_flag_at_once(ada, import_table, committed):
    import_table("records", HEADER, *failed_twice("C4B"), "S01,2025.2,FREE,9,passed")
    assert live()
    with committed():
        decide(ada, "S01", "substitute", "FREE", "Same content", replaces="C4B")
    assert not live()


def test_far_behind_the_plan():
    Record.objects.filter(student="S01", course__in=["C1A", "C2A", "C2B"]).update(status="withdrawn", grade="")
    Record.objects.filter(student="S02", course__in=["C2A", "C2B"]).update(status="withdrawn", grade="")
    screen_students()
    assert live() == {("S01", "behind", "")}
    assert Flag.objects.get().sentence == "Lacks 18 of the 36 required credits that the study plan expects by now."
    Term.objects.create(name="2024.2")
    Student.objects.filter(pk="S01").update(start_term="2024.2")
    screen_students()
    assert not live(), "A history that starts before the records do proves nothing"


def fall_behind(students, courses=("C1A", "C2A", "C2B"), status="withdrawn"):
    Record.objects.filter(student__in=students, course__in=courses).update(status=status, grade="")


def test_a_plan_that_is_too_fast_for_the_cohort_flags_only_those_who_stand_out():
    fall_behind(CS[:8])
    screen_students()
    assert not live()
    fall_behind(["S01"], ["C1B", "C3A"])
    screen_students(["S01", "S02"])
    assert live() == {("S01", "behind", "")}
    screen_students()
    assert live() == {("S01", "behind", "")}


def test_nobody_is_behind_for_what_the_records_do_not_say():
    fall_behind(["S01"], status="unknown")
    Record.objects.filter(student="S02", course__in=["C1A", "C1B", "C2A"]).delete()
    Record.objects.filter(student="S02", course="C2B").update(term="2025.1")
    Record.objects.create(student_id="S02", course_id="FREE", term_id="2025.2", grade="7", status="passed")
    Student.objects.filter(pk="S02").update(start_term="")
    screen_students()
    assert not live()


def test_leave_for_the_coming_term_is_no_missing_registration(import_table):
    import_table("students", "student_id,outcome,outcome_term", "S12,on_leave,2026.2")
    import_table("records", HEADER, *(f"{pk},2026.2,C4A,,registered" for pk in CS[:10]))
    assert live() == {("S11", "not_registered", "")}


def test_a_small_programme_is_no_measure_of_registration(import_table):
    Student.objects.filter(pk__in=CS[:2]).update(programme="Art")
    import_table("records", HEADER, *(f"{pk},2026.2,FREE,,registered" for pk in CS[:2]))
    assert not live()


def test_not_registered_only_once_most_have(import_table):
    import_table("records", HEADER, *(f"{pk},2026.2,C4A,,registered" for pk in CS[:5]))
    assert not live()
    import_table("students", "student_id,outcome,outcome_term", "S12,on_leave,2026.1")
    import_table("records", HEADER, *(f"{pk},2026.2,C4A,,registered" for pk in CS[5:10]))
    assert live() == {("S11", "not_registered", "")}


def sync(idle_days, totals=(), started=60, age=0):
    """`idle_days` has an entry for each student of the class; None means never."""
    now = timezone.now() - timedelta(age)
    Activity.objects.all().delete()
    for pk, idle in zip(CS, idle_days, strict=False):
        Activity.objects.create(
            student_id=pk,
            course_id="C3A",
            term_id="2026.1",
            last_access=None if idle is None else now - timedelta(idle),
            running_total=dict(totals).get(pk),
            course_started_at=now - timedelta(started),
            synced_at=now,
        )
    upkeep.after_sync()


def test_inactivity_is_judged_against_the_class():
    sync([20, None, 10, *[1] * 9])
    assert live() == {("S01", "inactive", "C3A"), ("S02", "never_opened", "C3A")}


@pytest.mark.parametrize(
    "situation",
    [
        {"idle_days": [20] * 12},
        {"idle_days": [20, 1, 1, 1]},
        {"idle_days": [None, *[1] * 11], "started": 5},
        {"idle_days": [20, *[1] * 11], "totals": {"S01": 1}, "age": 5},
    ],
    ids=["holiday", "small class", "just begun", "stale"],
)
def test_missing_or_stale_data_raises_nothing(situation):
    sync(**situation)
    assert not live()


def test_a_running_total_short_of_the_pass_mark_on_either_kind_of_scale():
    sync([1] * 12, {"S01": 4.5, "S02": 5, "S03": 0})
    assert live() == {("S01", "low_total", "C3A"), ("S03", "low_total", "C3A")}
    Institution.objects.update(best=1, worst=5, passing=4)
    sync([1] * 12, {"S01": 1.3, "S02": 4.7})
    assert live() == {("S02", "low_total", "C3A")}
    assert Flag.objects.live().get().sentence == "The running total in Course C3A is 4.7, short of the pass mark of 4."


def test_a_flood_from_moodle_waits_behind_other_work_with_the_worst_first(ada, import_table):
    import_table("records", HEADER, *failed_twice("C4B"))
    publish_risks({"S02": 0.5})
    Flag.objects.filter(kind="risk").update(urgency=50)
    sync([*[1] * 9, 20, 20, 20], dict.fromkeys(CS[2:8], 4) | {"S09": 0, "S12": 4.9})
    assert Queue(ada).student_ids()[:6] == ["S01", "S02", "S12", "S09", "S10", "S11"]


def test_withdrawing_from_the_course_ends_its_flag_and_the_reversal_brings_it_back(import_table):
    sync([1] * 12, {"S01": 2})
    import_table("records", HEADER, "S01,2026.1,C3A,,withdrawn")
    assert not live()
    import_table("records", HEADER, "S01,2026.1,C3A,,in_progress")
    assert (live(), Flag.objects.count()) == ({("S01", "low_total", "C3A")}, 1)
