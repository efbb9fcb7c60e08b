import zlib
from contextlib import contextmanager
from datetime import timedelta

import pandas as pd
import pytest
from django.utils import timezone

from recommendations.engine import pipeline
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.errors import InputError
from recommendations.engine.options import Options
from recommendations.engine.output import write_advice
from recommendations.engine.planner import uptake
from recommendations.jobs import running
from recommendations.records import changes
from recommendations.records.models import Offering, Record, Student, Term
from recommendations.records.pending_changes.models import PendingChange
from recommendations.records.stored import load_tables
from recommendations.runs import (
    artifacts,
    card,
    content,
    histories,
    lifecycle,
    published,
    rescoring,
    results,
    steps,
    stored_advice,
    triggers,
)
from recommendations.runs.models import Artifact, ProgrammeSettings, Rescore, Run, Settings, StudentAdvice
from recommendations.runs.terms import steady_term, term_to_advise
from recommendations.runs.waiting import see_through
from tests.support.runs import publish
from tests.support.university import make_tables

pytestmark = pytest.mark.usefixtures("university")


def run_now(term=""):
    see_through(run := lifecycle.start("test", term, local=True))
    return run


def take_one_step(run):
    running.execute(run.steps.filter(state="queued").earliest("pk"))


def test_steps_on_separate_workers_give_what_one_process_gives(university, monkeypatch, tmp_path):
    monkeypatch.setattr(steps, "STUDENTS_PER_STEP", 40)
    run = lifecycle.start("test", local=True)
    while run.steps.filter(state="queued").exists():
        artifacts._loaded.clear()
        take_one_step(run)
    run.refresh_from_db()

    stored = write_advice(results.load_advice(run), university, tmp_path / "stored")
    direct = write_advice(pipeline.advise(university), university, tmp_path / "direct")
    assert [path.read_bytes() for path in stored] == [path.read_bytes() for path in direct]
    assert run.steps.filter(kind="advise").count() > 2
    assert run.fingerprint == load_tables().fingerprint()
    assert not run.artifacts.filter(name__startswith=Artifact.INPUT).exists()


def test_a_failed_run_changes_nothing():
    before = publish(method="popular")
    with pytest.raises(InputError, match="no records before"):
        run_now(Record.objects.earliest("term__starts_on").term_id)
    assert published.current_run() == before
    assert Run.objects.latest("pk").state == "failed"


def test_a_run_that_another_release_began_says_so():
    take_one_step(run := lifecycle.start("test", local=True))
    Run.objects.update(model_version="1 (Courserec 1.0.0)")
    run.refresh_from_db()
    take_one_step(run)
    run.refresh_from_db()
    assert (run.state, run.error) == ("failed", "Another release of Courserec began this run. Start a new one.")


def test_a_cancelled_run_leaves_nothing_behind():
    before, run = publish(method="popular"), lifecycle.start("test", local=True)
    while not run.advice.exists():
        take_one_step(run)
    assert published.current_run() == before
    lifecycle.stop(run)
    assert (run.advice.count(), run.artifacts.count(), run.steps.filter(state="queued").count()) == (0, 0, 0)
    with pytest.raises(InputError, match="cancelled"):
        lifecycle.publish(run)


def test_the_same_run_queued_twice_is_one_run():
    assert lifecycle.start("one") == lifecycle.start("another") != lifecycle.start("one", term="2099.1")


def test_a_slow_run_does_not_replace_one_that_read_newer_records():
    Settings.objects.create(method="popular")
    take_one_step(slow := lifecycle.start("test", local=True))
    newer = run_now()
    see_through(slow)
    assert (published.current_run(), slow.state) == (newer, "kept")


def test_an_unexplained_change_is_held_and_can_be_published_and_rolled_back(admin_client):
    before = publish(method="popular")
    Settings.objects.update(max_credits=6)
    held = run_now()
    assert (held.state, published.current_run()) == ("held", before)
    assert "changes more than its input explains" in admin_client.get(f"/admin/runs/run/{held.pk}/change/").text
    for run in (held, before):
        admin_client.post(f"/admin/runs/run/{run.pk}/decide/", {"publish": "1"})
        assert published.current_run() == run


def test_an_upgrade_is_not_shown_as_a_change_of_everyones_records(admin_client):
    before = publish(method="popular")
    Run.objects.update(model_version="1 (Courserec 1.0.0)")
    before.advice.update(fingerprint=0)
    run = run_now()
    page = admin_client.get(f"/admin/runs/run/{run.pk}/change/").text
    assert (run.state, "records cannot be compared" in page, "same input" in page) == ("published", True, False)


@pytest.mark.parametrize("shift", [-2, 2])
def test_a_run_for_an_unexpected_term_is_held(university, admin_client, shift):
    before = publish(method="popular")
    names = university.calendar.extended(before.term, 2).names
    held = run_now(term := names[names.index(before.term) + shift])
    assert (held.state, published.current_run()) == ("held", before)
    assert f"is {before.term}, not {term}." in admin_client.get(f"/admin/runs/run/{held.pk}/change/").text


def test_advice_moves_on_once_the_new_term_has_most_of_its_records(university):
    before = publish(method="popular")
    latest = Record.objects.filter(status="in_progress").values_list("student", "course")
    rows = [Record(student_id=s, course_id=c, term_id=before.term, status="in_progress") for s, c in latest]
    Record.objects.filter(term=before.term).delete()
    some = len(rows) // 4
    Record.objects.bulk_create(rows[:some])
    early = run_now()
    assert (early.state, published.current_run()) == ("held", before)
    assert f"{before.term} has only {some} of the records" in early.why_held
    Record.objects.bulk_create(rows[some:])
    assert (run_now().state, published.current_run().term) == ("published", early.term)


@pytest.mark.parametrize("ahead", [[0], [0, 1], [3]])
def test_stray_rows_leave_runs_in_their_term(university, ahead):
    before = publish(method="popular")
    calendar = university.calendar.extended(before.term, 4)
    terms, row = [before.term, *calendar.regular_after(before.term)], Record.objects.first()
    for term in [terms[place] for place in ahead]:
        Term.objects.get_or_create(pk=term)
        Record.objects.update_or_create({"status": "in_progress"}, student=row.student, course=row.course, term_id=term)
    assert run_now().term == before.term
    see_through(automatic := lifecycle.start("sync", local=True, automatic=True))
    assert (automatic.state, automatic.term) == ("published", before.term)


def test_one_row_of_a_summer_session_does_not_skip_the_term_before_it():
    rows = [(f"s{n}", term, "A", "passed") for n in range(4) for term in ("Spring 2026", "Fall 2026")]
    tables = make_tables(
        records=pd.DataFrame(
            [*rows, ("s0", "Summer 2027", "B", "in_progress")], columns=["student_id", "term", "course_id", "status"]
        ),
        offerings="term,course_id\nSpring 2027,A",
    )
    assert (tables.next_term(), steady_term(tables, "Spring 2027")) == ("Spring 2027", "Spring 2027")


def test_a_first_run_a_repeated_term_and_the_next_term_are_published(university):
    Settings.objects.create(method="popular")
    past = university.calendar.names[university.calendar.position[university.next_term()] - 2]
    assert [run_now(term).state for term in (past, past, university.next_term())] == ["published"] * 3


def test_a_change_that_the_offerings_explain_is_published():
    before = publish(method="popular", hold_above=0.2)
    recommended = sorted({course for advice in before.advice.all() for course in advice.course_set})
    Offering.objects.filter(term=before.term, course__in=recommended).delete()
    run = run_now()
    assert run.comparison["sets_changed"] > 0.8 * run.student_count
    assert run.state == "published"


def test_old_runs_lose_their_advice_and_keep_their_card():
    first, second, third = (publish(method="popular", keep_runs=1) for _ in range(3))
    lifecycle.prune()
    first.refresh_from_db()
    assert set(StudentAdvice.objects.values_list("run", flat=True)) == {second.pk, third.pk}
    assert (first.state, first.card["method"]) == ("pruned", "popular")


def test_a_programme_overrides_the_institution():
    programme = Student.objects.earliest("pk").programme
    Settings.objects.create(method="popular", max_credits=20, flag_share=0)
    ProgrammeSettings.objects.create(programme=programme, max_credits=10, risk=False)
    options = Settings.get().options()
    assert options.for_programme(programme) == Options("popular", (0.4, 0.45, 0.15), 10, False, 0, options.programmes)
    run = run_now()
    students = results.load_advice(run).students
    assert set(students.credit_limit[students.programme == programme]) == {10}
    assert set(students.credit_limit[students.programme != programme]) == {20}
    assert not run.risks.filter(programme=programme).exists()


def test_the_switches_hide_risk_without_a_new_run(university):
    run = publish(method="popular")
    student = run.advice.earliest("pk")
    run.risks.all().delete()
    run.risks.create(student_id=student.student_id, programme=student.programme, risk=0.5, flagged=True)
    ProgrammeSettings.objects.create(programme=student.programme)
    for rows, field, off in (
        (Settings.objects, "risk", False),
        (ProgrammeSettings.objects, "risk", False),
        (Student.objects, "no_risk", True),
    ):
        assert published.risks().count() == 1
        rows.update(**{field: off})
        assert published.risks().count() == 0
        rows.update(**{field: not off})


def test_a_corrected_grade_rescores_the_student_without_a_new_run(django_capture_on_commit_callbacks):
    run = publish(method="popular")
    advice = next(advice for advice in run.advice.order_by("pk") if advice.course_set and advice.semester > 2)
    student, course = advice.student_id, advice.course_set[0]
    with django_capture_on_commit_callbacks(execute=True):
        term = Record.objects.filter(student=student).earliest("term__starts_on").term
        Record.objects.update_or_create(student_id=student, course_id=course, term=term, defaults={"status": "passed"})
        changes.announce("edit", [student], catalogue=False)
    assert course not in stored_advice.advice_of(student).rows
    assert Run.objects.count() == 1


@pytest.mark.parametrize(
    ("source", "earlier_run", "runs"), [("sync", False, 1), ("import", False, 0), ("import", True, 2)]
)
def test_a_run_follows_changed_records(source, earlier_run, runs):
    if earlier_run:
        publish(method="popular")
    triggers.after_records_changed(students=None, source=source)
    assert Run.objects.count() == runs


def test_an_import_that_dies_after_its_commit_still_gets_its_run():
    publish(method="popular")
    # What is to be done after the commit never happens in this test.
    changes.announce("import", None, catalogue=False)
    PendingChange.objects.update(touched_at=timezone.now() - timedelta(minutes=2))
    running.recover(["long"])
    assert (Run.objects.latest("pk").started_by, PendingChange.objects.count()) == ("import", 0)


@pytest.mark.parametrize(("minutes_ago", "runs"), [(2, 1), (-2, 0), (120, 0)])
def test_the_daily_run_starts_once_when_it_is_due(minutes_ago, runs):
    Settings.objects.create(daily_at=(timezone.localtime() - timedelta(minutes=minutes_ago)).time())
    triggers.start_scheduled_run()
    Run.objects.update(state="failed")
    triggers.start_scheduled_run()
    assert Run.objects.count() == runs


def test_the_admin_queues_a_run_and_shows_its_card(admin_client, django_capture_on_commit_callbacks):
    Settings.objects.create(method="popular")
    with django_capture_on_commit_callbacks(execute=True):
        address = admin_client.post("/admin/runs/run/add/", {"term": ""}).url
    page = admin_client.get(address).text
    assert "Model card" in page
    assert published.current_run().fingerprint in page


def test_pages_know_a_result_that_is_newer_than_the_advice():
    run = publish(method="popular")
    advice = next(advice for advice in run.advice.order_by("pk") if advice.course_set)
    Record.objects.create(student=advice.student, term_id=run.term, course_id=advice.course_set[0], status="passed")
    eligibility = Eligibility(histories.history_of(advice.student_id))
    assert advice.course_set[0] in eligibility.ids(eligibility.done)


def test_a_typed_term_is_spelled_as_the_records_do_and_a_slip_is_refused(university):
    term = university.next_term()
    assert [term_to_advise(university, typed) for typed in ("", f" {term.lower()}", term.replace(" ", "-"))] == [
        term
    ] * 3
    assert term_to_advise(university, "Fall 2099") == "Fall 2099"
    with pytest.raises(InputError, match=f"not a term of these records, which have names such as “{term}”"):
        run_now("Sprnig 2027")
    with pytest.raises(InputError, match="at most"):
        lifecycle.start("test", "x" * 500)


def test_a_mistyped_programme_gets_no_settings(admin_client):
    for programme in ("No such programme", known := Student.objects.earliest("pk").programme):
        admin_client.post("/admin/runs/programmesettings/add/", {"programme": programme})
    assert list(ProgrammeSettings.objects.values_list("programme", "risk")) == [(known, False)]


def test_a_rescoring_is_finished_before_a_run_can_be_published(monkeypatch):
    job, seen, locked = Rescore.objects.create(student=Student.objects.earliest("pk")), [], rescoring.one_at_a_time

    @contextmanager
    def watched():
        with locked():
            yield
            seen.append(Rescore.objects.get().state)

    monkeypatch.setattr(rescoring, "one_at_a_time", watched)
    running.execute(job)
    assert seen[-1] == "done"


def test_the_card_words_each_models_test():
    run = run_now()
    found = {section.title: dict(section.rows) for section in card.sections(run.card)}
    assert list(found) == ["Records used", "Course choice", "Chance of passing", "Expected grade", "Dropout risk"]
    assert all("How it was tested" in rows for rows in list(found.values())[1:])
    assert (
        f"The model: {run.card['ranker']['check']['recall']:.0%}."
        in found["Course choice"]["Courses foreseen (recall)"]
    )
    assert f"The baseline: {run.card['outcomes']['baseline']['auc']:.3f}." in str(found["Chance of passing"])
    options = Options(programmes={"Law": {"risk": False}}).as_json()
    assert dict(card.settings(options))["In Law"] == "Dropout risk: off"


def test_a_kept_history_lasts_only_as_long_as_the_students_records():
    run = publish(method="popular")
    record = Record.objects.filter(status="passed", student__in=run.advice.values("student")).earliest("pk")
    first = histories.history_of(record.student_id)
    assert histories.history_of(record.student_id) is first
    # No change is announced.
    Record.objects.filter(pk=record.pk).update(status="failed")
    assert histories.history_of(record.student_id).records.failed.sum() == first.records.failed.sum() + 1


def test_advice_in_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="format 99"):
        content.unpack_one(zlib.compress(b'{"format": 99}'))


def test_plans_read_the_uptake_that_the_run_counted(university):
    run = publish(method="popular", risk=False)
    counted = uptake.by_programme(pipeline.prepare(university, published.current_run().term))
    assert any(difficulty for _, difficulty in counted.values())
    assert {name: tuple(stored_advice.uptake_in(name, run)) for name in counted} == counted
    assert stored_advice.uptake_in("A new programme", run) == ({}, {})


def test_the_demographic_columns_are_read_only_on_request():
    Student.objects.update(audit={"audit_gender": "x"})
    assert "audit_gender" in load_tables(demographics=True).students
    assert "audit_gender" not in load_tables().students
