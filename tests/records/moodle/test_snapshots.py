from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from recommendations.demo.webservices.site import MEAN, WEIGHTED_MEAN, Category, Enrolment, Item
from recommendations.records.models import RunningTotal, Student
from recommendations.records.moodle.models import Activity, MoodleCourse
from tests.support.moodle_sites import ADA, BEN, CARLA, DAY, NOW, OLD_ROLE, course, running, sync


def work(maximum, days_ago, module="assign", **settings):
    return Item(f"Work {days_ago}", maximum, module, NOW - days_ago * DAY, NOW - days_ago * DAY, **settings)


def history(student="moodle-3", *fields):
    """Each snapshot's age in days, with its grade and missed items."""
    rows = (
        RunningTotal.objects.filter(student=student)
        .order_by("as_of")
        .values_list("as_of", *fields or ("grade", "missed"))
    )
    return [((timezone.localdate() - day).days, *values) for day, *values in rows]


def test_the_first_sync_rebuilds_earlier_weeks(moodle):
    items = [work(10, 40), work(30, 20), work(60, -30)]
    moodle.site.courses = [running(2, "CS1", Enrolment(ADA, [9, 15], last_access=NOW), (BEN, 5), (CARLA,), items=items)]
    sync()
    assert history() == [(40, "90", 0), (20, "60", 0), (0, "60", 0)]
    assert history("moodle-4") == [(40, "50", 0), (20, "50", 1), (0, "50", 1)]
    assert history("moodle-5") == [(40, "", 1), (20, "", 2), (0, "", 2)]
    assert history("moodle-3", "last_access")[1:] == [(20, None), (0, timezone.localdate())]


def test_a_finished_course_is_rebuilt_with_its_weights(moodle):
    quizzes = Category("Quizzes", MEAN, weight=3, drop_lowest=1)
    items = [work(10, 180, category=quizzes), work(20, 160, category=quizzes), work(50, 140, weight=7)]
    rows = [(ADA, 4, 16, 25), (BEN, 9, 2, 50)]
    moodle.site.courses = [
        course(2, "CS1", NOW - 200 * DAY, NOW - 100 * DAY, rows, items=items, gradebook=Category(method=WEIGHTED_MEAN))
    ]
    sync()
    assert history() == [(180, "40", 0), (160, "60", 0), (140, "53", 0)]


def test_a_snapshot_is_stored_on_a_change_and_otherwise_weekly(moodle):
    moodle.site.courses = [running(2, "CS1", ada := Enrolment(ADA, [5]), items=[work(10, 0)])]
    for days, grades, expected in [
        (0, [5], [0]),
        (3, [5], [3]),
        (1, [6], [4, 0]),
        (0, [7], [4, 0]),
        (7, [7], [11, 7, 0]),
    ]:
        RunningTotal.objects.update(as_of=F("as_of") - timedelta(days))
        ada.grades = grades
        sync()
        assert [row[0] for row in history()] == expected
    assert [row[1] for row in history()] == ["50", "70", "70"]


def test_what_moodle_hides_is_hidden_in_every_snapshot(moodle):
    moodle.site.courses = [running(2, "CS1", (ADA, 9), items=[work(10, 40)], total_hidden=True)]
    sync()
    assert history("moodle-3", "hidden") == [(40, True), (0, True)]


def test_work_that_is_not_due_is_no_zero(moodle):
    items = [work(20, 40), work(20, 20), work(60, -30)]
    moodle.site.courses = [
        running(2, "CS1", (ADA, 18, 18), (BEN, 18), items=items, gradebook=Category(exclude_empty=False))
    ]
    sync()
    assert list(Activity.objects.order_by("student").values_list("running_total", flat=True)) == [90, 45]
    assert history("moodle-4") == [(40, "90", 0), (20, "45", 1), (0, "45", 1)]


def test_the_past_is_rebuilt_once_the_role_sees_the_items_and_only_once(moodle):
    moodle.site.courses = [running(2, "CS1", (ADA, 9), items=[work(10, 40)])]
    full, moodle.site.capabilities = moodle.site.capabilities, set(OLD_ROLE)
    sync()
    assert history("moodle-3", "grade", "hidden") == [(0, "90", True)]
    moodle.site.capabilities = full
    sync()
    assert history("moodle-3", "grade", "hidden") == [(40, "90", False), (0, "90", False)]
    RunningTotal.objects.earliest("as_of").delete()
    sync("full")
    assert len(history()) == 1


def test_the_registrars_totals_stand_and_moodles_go_with_their_course(moodle, registrar):
    key = {"student_id": "S1", "term_id": "This term", "course_id": "CS1"}
    RunningTotal.objects.create(**key, as_of=timezone.localdate(), grade="33")
    moodle.site.courses = [running(2, "CS1", (ADA, 9), items=[work(10, 40)])]
    sync()
    assert history("S1", "grade") == [(40, "90"), (0, "33")]
    MoodleCourse.objects.update(ignored=True)
    sync()
    assert history("S1", "grade") == [(0, "33")]


def test_snapshots_follow_a_link_and_its_correction(moodle):
    moodle.site.courses = [running(2, "CS1", (ADA, 9), items=[work(10, 40)])]
    sync()
    before = history()
    Student.objects.bulk_create([Student("S1", moodle_user_id="3"), Student("S2")])
    sync()
    assert (history("S1"), history()) == (before, [])
    Student.objects.update(moodle_user_id="")
    Student.objects.filter(pk="S2").update(moodle_user_id="3")
    sync()
    assert (history("S1"), history("S2")) == ([], before)
