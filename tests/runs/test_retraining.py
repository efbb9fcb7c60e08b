"""When a run keeps the published models, and what happens when they are gone or were rolled back."""

from datetime import timedelta

import pytest
from django.utils import timezone

from courserec_site.status import status
from recommendations.jobs import running
from recommendations.records import changes
from recommendations.records.models import Course, Record, RunningTotal, Section, Student, Term
from recommendations.runs import lifecycle, published, stored_advice
from recommendations.runs.models import Rescore, Run, Settings, Step
from recommendations.runs.waiting import see_through
from tests.support.runs import publish

pytestmark = pytest.mark.usefixtures("university")


def run_now(**options):
    see_through(run := lifecycle.start("test", local=True, **options))
    return run


def contents(run):
    return {student: bytes(content) for student, content in run.advice.values_list("student", "content")}


def fail_a_passed_course(students):
    for student in students:
        record = Record.objects.filter(student=student, status="passed").latest("pk")
        Record.objects.filter(pk=record.pk).update(status="failed", grade="")


def with_passes(run):
    passed = Record.objects.filter(status="passed").values("student")
    return list(run.advice.filter(student__in=passed).order_by("student").values_list("student", flat=True))


def test_one_changed_grade_changes_nobody_elses_advice():
    before = publish()
    student = with_passes(before)[0]
    fail_a_passed_course([student])
    run = run_now()
    old, new = contents(before), contents(run)
    assert (run.state, run.trained_at, run.steps.filter(kind="train").count()) == ("published", before.trained_at, 0)
    assert old.keys() == new.keys()
    assert [other for other in new if new[other] != old[other]] == [student]
    assert set(run.risks.values_list("student")) == set(before.risks.values_list("student"))


def test_a_run_follows_students_who_come_and_go():
    before = publish(method="popular")
    leaver = Student.objects.get(pk=with_passes(before)[0])
    Student.objects.filter(pk=leaver.pk).update(outcome="left")
    Student.objects.create(pk="NEW", programme=leaver.programme, start_term=before.term)
    run = run_now()
    assert (run.why_trained, contents(run).keys() ^ contents(before).keys()) == ("", {leaver.pk, "NEW"})


def test_small_changes_add_up_to_a_retraining():
    students = with_passes(publish(method="popular"))
    fail_a_passed_course(students[:10])
    assert run_now().why_trained == ""
    fail_a_passed_course(students[10:20])
    assert "results of 20 students" in run_now().why_trained


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda: Course.objects.create(pk="NEW"), "catalogue"),
        (lambda: Settings.objects.update(flag_share=0.2), "settings"),
        (lambda: Student.objects.filter(pk=Student.objects.earliest("pk").pk).update(no_training=True), "opted out"),
        (lambda: Run.objects.update(model_version="0 (Courserec 0.1)"), "another release"),
    ],
)
def test_models_are_trained_when_there_is_a_reason(change, reason):
    publish(method="popular")
    change()
    assert reason in run_now().why_trained


def test_models_are_trained_on_request():
    before = publish(method="popular")
    assert run_now().trained_at == before.trained_at < run_now(retrain=True).trained_at


def test_a_method_that_was_rolled_back_stays_out():
    before = publish(method="popular")
    publish(method="neighbours")
    lifecycle.publish(before)
    Record.objects.filter(status="in_progress").update(status="passed")
    for _night in range(2):
        automatic = run_now(automatic=True)
        assert (automatic.state, automatic.options["method"]) == ("published", "popular")
        assert "rolled back" in automatic.messages[0]


def test_another_method_is_held_however_many_records_have_changed():
    publish(method="popular")
    Settings.objects.update(method="neighbours")
    Record.objects.filter(status="in_progress").update(status="passed")
    run = run_now(automatic=True)
    assert (run.state, run.why_held) == ("held", "It uses another method than the published run.")
    assert run.comparison["sets_unexplained"] == run.comparison["sets_changed"] > 0


def take_queued_steps():
    while step := Step.objects.filter(state="queued").first():
        running.execute(step)


def pass_an_advised_course(run):
    advice = next(advice for advice in run.advice.order_by("pk") if advice.course_set and advice.semester > 2)
    term = Record.objects.filter(student=advice.student).earliest("term__starts_on").term
    Record.objects.update_or_create(
        {"status": "passed"}, student=advice.student, course_id=advice.course_set[0], term=term
    )
    return advice.student_id, advice.course_set[0]


def test_rescoring_uses_the_models_of_a_run_that_is_held_after_an_erasure(django_capture_on_commit_callbacks):
    before = publish(method="popular")
    lifecycle.discard_models("erasure")
    take_queued_steps()
    lifecycle.publish(before)
    Run.objects.exclude(pk=before.pk).update(state="held")
    student, course = pass_an_advised_course(before)
    with django_capture_on_commit_callbacks(execute=True):
        changes.announce("edit", [student], catalogue=False)
    assert (published.current_run(), course in stored_advice.advice_of(student).rows) == (before, False)


def test_rescoring_without_any_models_shows_in_the_admin_and_has_them_trained():
    before = publish(method="popular", risk=False)
    Settings.objects.update(method="neighbours")
    lifecycle.discard_models("erasure")
    take_queued_steps()
    student, course = pass_an_advised_course(before)
    running.execute(Rescore.objects.create(student_id=student))
    assert (published.current_run(), status().awaiting_rescore) == (before, 1)
    take_queued_steps()
    assert (published.current_run().options["method"], status().awaiting_rescore) == ("popular", 0)
    assert course not in stored_advice.advice_of(student).rows


def test_registrations_and_sections_change_advice_without_a_retraining():
    before = publish(method="popular")
    term = Term.objects.get_or_create(pk=before.term)[0]
    course = Course.objects.get(pk=before.advice.exclude(course_set=[]).first().course_set[0])
    before = run_now(retrain=True)
    Section.objects.create(term=term, course=course, section="1", seats=0)
    run = run_now()
    assert run.why_trained == ""
    assert not [courses for courses in run.advice.values_list("course_set", flat=True) if course.pk in courses]
    Record.objects.bulk_create(
        Record(student_id=student, term=term, course=course, status="registered")
        for student in with_passes(before)[:40]
    )
    assert run_now().why_trained == ""


def test_running_totals_retrain_every_two_weeks_and_count_from_their_day():
    record = Record.objects.filter(student=with_passes(publish(method="popular"))[0]).latest("pk")

    def run_with_total(days_ago):
        row = {"student": record.student, "term": record.term, "course": record.course, "grade": "2"}
        RunningTotal.objects.create(as_of=timezone.localdate() - timedelta(days_ago), **row)
        return run_now()

    assert "running totals" in run_with_total(20).why_trained
    assert run_with_total(10).why_trained == ""
    assert "running totals" in run_with_total(5).why_trained
    assert not run_with_total(-30).steps.filter(kind="advise").exists()
