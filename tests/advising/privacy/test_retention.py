import json
from datetime import timedelta

import pytest
from django.utils import timezone

from recommendations.advising.audit import log
from recommendations.advising.audit.models import Entry
from recommendations.advising.casework.models import Note, Summary
from recommendations.advising.privacy import retention
from recommendations.advising.privacy.erasure import erase
from recommendations.advising.privacy.files import full_file, own_file
from recommendations.advising.privacy.models import Retention
from recommendations.records.models import RunningTotal, Student, Term
from recommendations.records.pseudonyms import erased_among


@pytest.fixture
def years_later(monkeypatch):
    now = timezone.now()
    return lambda years: monkeypatch.setattr(timezone, "now", lambda: now + timedelta(days=366 * years))


@pytest.mark.parametrize(("current", "years", "kept"), [(True, 4, True), (False, 2, True), (False, 4, False)])
def test_only_former_students_lose_their_plans_and_notes(student, years_later, current, years, kept):
    Summary.objects.filter(student=student).update(current=current)
    years_later(years)
    retention.enforce()
    assert [rows.exists() for rows in (student.notes, student.plans, student.flags, student.questions)] == [kept] * 4
    assert student.records.exists()


def test_recent_work_keeps_the_older_work(student, years_later):
    Summary.objects.filter(student=student).update(current=False)
    years_later(4)
    Note.objects.create(student=student, text="Asked about coming back", created_at=timezone.now())
    retention.enforce()
    assert (student.notes.count(), student.plans.count()) == (3, 1)


def test_logs_and_risk_over_time_expire(student, years_later):
    log.record("a token", "test", [student.pk])
    retention.enforce()
    assert Entry.objects.exists()
    assert student.risk_points.exists()
    years_later(4)
    retention.enforce()
    assert (Entry.objects.count(), student.risk_points.count()) == (0, 0)


def test_records_are_erased_only_if_a_period_is_set(student, years_later):
    former = set(Summary.objects.filter(current=False, student__records__isnull=False).values_list("pk", flat=True))
    years_later(30)
    retention.enforce()
    assert Student.objects.filter(pk__in=former).count() == len(former) > 0
    Retention.objects.create(records=120)
    retention.enforce()
    gone = erased_among(former)
    assert gone == former - set(Student.objects.filter(outcome="on_leave").values_list("pk", flat=True))
    assert list(Student.objects.filter(pk__in=[*gone, student.pk])) == [student]


def test_someone_who_has_only_just_left_keeps_older_work(student, years_later):
    Summary.objects.filter(student=student).update(current=False)
    years_later(4)
    Term.objects.filter(pk=student.records.latest("term__starts_on").term_id).update(starts_on=timezone.now().date())
    retention.enforce()
    assert student.notes.count() == 2


def test_running_totals_are_exported_expire_and_are_erased(student, years_later):
    record, today = student.records.exclude(term=None).first(), timezone.localdate()
    RunningTotal.objects.all().delete()
    for days, grade, hidden in ((-500, "6.5", False), (0, "1.5", True)):
        values = {"as_of": today + timedelta(days), "grade": grade, "hidden": hidden}
        RunningTotal.objects.create(student=student, term=record.term, course=record.course, **values)
    own, full = (json.loads(file(student))["tables"]["records.runningtotal"] for file in (own_file, full_file))
    assert [[row["grade"] for row in rows] for rows in (own, full)] == [["6.5"], ["6.5", "1.5"]]
    years_later(2)
    retention.enforce()
    assert RunningTotal.objects.get().grade == "1.5"
    erase([student.pk], by="test")
    assert not RunningTotal.objects.exists()
