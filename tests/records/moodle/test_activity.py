from datetime import timedelta

import pytest
from django.template.loader import render_to_string
from django.utils import timezone

from recommendations.demo.webservices.site import Enrolment, Item
from recommendations.records.models import Record
from recommendations.records.moodle import fetching
from recommendations.records.moodle.freshness import fresh_activity
from recommendations.records.moodle.models import Activity, Site
from recommendations.records.pending_changes.models import PendingChange
from tests.support.moodle_sites import ADA, BEN, CARLA, DAY, DEV, NOW, results, running, sync


def test_blank_and_zero_stay_distinct(moodle):
    ada = Enrolment(ADA, [90, None, 0], last_access=NOW - DAY)
    moodle.site.courses = [running(2, "CS1", ada, (BEN,), items=[Item("A"), Item("B"), Item("C")])]
    sync()
    ada, ben = Activity.objects.order_by("student")
    assert (ada.running_total, ada.missed_items, ada.last_access.timestamp()) == (45, 0, NOW - DAY)
    assert (ben.running_total, ben.missed_items, ben.last_access) == (None, 2, None)
    assert not ada.hidden_from_student
    assert set(results().values()) == {("", "in_progress")}


def test_work_that_waits_for_its_mark_is_not_missed(moodle):
    moodle.site.courses = [running(2, "CS1", (ADA, 30), (BEN, 20), Enrolment(CARLA, submitted={0}), (DEV,))]
    sync()
    assert list(Activity.objects.order_by("student").values_list("missed_items", flat=True)) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("hidden", "settings"), [({0}, {}), (set(), {"total_hidden": True}), (set(), {"show_grades": False})]
)
def test_what_moodle_hides_is_marked_hidden(moodle, hidden, settings):
    moodle.site.courses = [running(2, "CS1", Enrolment(ADA, [30], hidden=hidden), **settings)]
    sync()
    assert Activity.objects.values_list("running_total", "hidden_from_student").get() == (75, True)


@pytest.mark.parametrize("without", ["", "moodle/course:enrolreview", "moodle/user:viewdetails"])
def test_suspended_and_unenrolled_students_are_not_active(moodle, without):
    moodle.site.courses = [course := running(2, "CS1", (ADA, 30), (BEN, 20), (CARLA, 10))]
    sync()
    moodle.site.capabilities.discard(without)
    course.enrolments[1].suspended = True
    del course.enrolments[2]
    sync()
    assert results() == {("moodle-3", "CS1"): ("", "in_progress")}
    assert not Activity.objects.exclude(student="moodle-3").exists()


@pytest.mark.parametrize("may_see", [True, False])
def test_a_hidden_last_access_is_unknown_and_not_never(moodle, may_see):
    moodle.site.courses, moodle.site.hides_last_access = [running(2, "CS1", (ADA, 30))], True
    if not may_see:
        moodle.site.capabilities.remove("moodle/course:viewhiddenuserfields")
    sync()
    assert Activity.objects.values_list("last_access", "last_access_known").get() == (None, may_see)


def test_missed_work_follows_due_dates_and_extensions(moodle):
    items = [Item("Past", 10, "assign", NOW - DAY), Item("Coming", 10, "quiz", NOW + DAY), Item("Any time", 10, "quiz")]
    extended = [Enrolment(BEN, extensions={0: NOW + DAY}), Enrolment(CARLA, extensions={0: NOW - 60})]
    moodle.site.courses = [running(2, "CS1", (ADA, 5, 5, 5), *extended, Enrolment(DEV, drafts={0}), items=items)]
    sync()
    assert list(Activity.objects.order_by("student").values_list("missed_items", flat=True)) == [0, 0, 1, 1]


def test_courses_take_turns_for_completion(moodle, monkeypatch):
    monkeypatch.setattr(fetching, "COMPLETION_CALLS", 1)
    Site.objects.create(pk=1, concurrency=1)
    moodle.site.courses = [running(n, f"CS{n}", Enrolment(ADA, completed=n == 2), completion=True) for n in (2, 3)]
    for expected in ([True, None], [True, False]):
        sync()
        assert list(Activity.objects.order_by("course").values_list("completed", flat=True)) == expected


def test_only_a_change_of_records_or_running_totals_is_announced(moodle, registrar, announced):
    moodle.site.courses = [running(2, "CS1", (ADA, 30)), running(3, "CS2", (BEN, 30))]
    sync()
    sync()
    moodle.site.courses[0].enrolments[0].grades = [10]
    sync()
    assert announced == [("sync", {"S1", "S2"}, False, {"S1", "S2"}), ("sync", set(), False, {"S1"})]
    assert Activity.objects.get(student="S1").running_total == 25


def test_a_finished_sync_announces_its_activity_and_a_preview_does_not(moodle, registrar):
    sync("preview")
    sync()
    assert PendingChange.objects.filter(source="activity").count() == 1


def test_old_data_is_stale_and_raises_no_flag(moodle, registrar, django_assert_num_queries):
    assert "Moodle" not in render_to_string("parts/data_date.html")
    moodle.site.courses = [running(2, "CS1", (ADA, 30))]
    sync()
    with django_assert_num_queries(1):
        footer = render_to_string("parts/data_date.html")
    assert ("Moodle data as of" in footer, "stale" in footer, fresh_activity().count()) == (True, False, 1)
    for model in (Site, Activity):
        model.objects.update(synced_at=timezone.now() - timedelta(hours=49))
    assert "stale" in render_to_string("parts/data_date.html")
    assert not fresh_activity().exists()


def test_an_imported_withdrawal_ends_the_activity_at_once(moodle, registrar):
    moodle.site.courses = [running(2, "CS1", (ADA, 30), (BEN, 5))]
    sync()
    Record.objects.filter(student="S2").update(status="withdrawn", source="registrar")
    assert fresh_activity().get().student_id == "S1"
