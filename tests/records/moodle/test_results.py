import pytest

from recommendations.demo.webservices.site import Enrolment, Item
from recommendations.records.models import Course, Institution, Record, Student, Term
from recommendations.records.moodle import rereading
from recommendations.records.moodle.models import Activity, LastRead, MoodleCourse, Site
from recommendations.records.moodle.questions import open_questions
from recommendations.records.stored import load_tables
from tests.support.folders import load
from tests.support.moodle_sites import ADA, BEN, CARLA, DAY, DEV, NOW, course, finished, results, running, sync

UNKNOWN, IN_PROGRESS = ("", "unknown"), ("", "in_progress")
WORDS = {"scale": ("Fail", "Pass", "Distinction"), "items": [Item("Portfolio", 3)]}


def test_a_site_without_files_becomes_the_engines_input(moodle):
    name = "{mlang en}R&D{mlang}{mlang fr}Recherche{mlang}"
    categories = ("Science & Engineering", "Fall 2020")
    moodle.site.courses = [
        finished(2, "CS1-2020F", (ADA, 34, 51), (BEN, 12.5, 20), name=name, credits="7,5", categories=categories),
        running(3, "CS2", (ADA, 36)),
        course(4, "ADVISING", NOW - DAY, 0, [(ADA,)], items=[]),
    ]
    done = sync()
    assert (done.state, done.partial) == ("done", False)
    assert results() == {
        ("moodle-3", "CS1"): ("85", "passed"),
        ("moodle-4", "CS1"): ("32.5", "failed"),
        ("moodle-3", "CS2"): IN_PROGRESS,
    }
    assert dict(Student.objects.values_list("moodle_user_id", "name")) == {"3": ADA.name, "4": BEN.name}
    assert Course.objects.values_list("title", "department", "credits").get(pk="CS1") == ("R&D", categories[0], 7.5)
    assert "Unmapped: ADVISING" in done.notes
    tables = load_tables()
    assert tables.calendar.names[0] == "Fall 2020"
    assert tables.next_term().split()[0] in ("Spring", "Fall")


@pytest.mark.parametrize(
    ("enrolment", "settings", "expected"),
    [
        pytest.param((ADA, 36, None), {}, UNKNOWN, id="no exam"),
        pytest.param((ADA, 36, None), {"grade_to_pass": 20}, UNKNOWN, id="no exam, and Moodle says pass"),
        pytest.param((ADA, None, None), {}, UNKNOWN, id="no grades"),
        pytest.param((ADA,), {"items": []}, UNKNOWN, id="no items"),
        pytest.param((ADA, 0, 0), {}, ("0", "failed"), id="zero"),
        pytest.param(Enrolment(ADA, [15, None], override=50), {}, ("50", "passed"), id="set by the teacher"),
        pytest.param(Enrolment(ADA, [28, 40], suspended=True), {}, ("68", "passed"), id="enrolment ended"),
        pytest.param(Enrolment(ADA, [28, 40], role="", suspended=True), {}, ("68", "passed"), id="role removed too"),
        pytest.param(Enrolment(ADA, [30, 45], hidden={1}), {"visible": False}, ("75", "passed"), id="archived"),
        pytest.param((ADA, 17.5), {"items": [Item("Exam", 20)], "letters": True}, ("87.5", "passed"), id="letter"),
        pytest.param((ADA, 25, 30), {"grade_to_pass": 60}, ("", "failed"), id="stricter grade to pass"),
        pytest.param((ADA, 20, 25), {"grade_to_pass": 40}, ("45", "failed"), id="the institution's mark holds"),
        pytest.param((ADA, 2), WORDS, ("", "passed"), id="scale pass"),
        pytest.param((ADA, 1), WORDS, ("", "failed"), id="scale fail"),
        pytest.param((ADA, 3), WORDS | {"scale": ("a", "b", "c")}, UNKNOWN, id="unknown word"),
        pytest.param((ADA, 3), WORDS | {"scale": ("a", "b", "c"), "grade_to_pass": 2}, ("", "passed"), id="icon"),
        pytest.param((ADA, 30, 48), {"columns_off": True}, UNKNOWN, id="no maximum"),
    ],
)
def test_final_results(moodle, registrar, enrolment, settings, expected):
    moodle.site.courses = [finished(2, "CS1", enrolment, **settings)]
    sync()
    assert results(source="moodle") == {("S1", "CS1"): expected}
    assert not Activity.objects.exists()


def test_a_new_scale_converts_finished_courses_again(moodle, registrar):
    numbers = {"scale": ("5,0", "4,0", "2,3", "1,0"), "items": [Item("Exam", 4)]}
    moodle.site.courses = [finished(2, "CS1", (ADA, 30, 45), (BEN, 10, 20)), finished(3, "CS2", (ADA, 3), **numbers)]
    sync()
    Institution.objects.update(best=1, worst=5, passing=4)
    assert "percentage that passes" in sync().summary
    assert results(source="moodle") == {
        ("S1", "CS1"): UNKNOWN,
        ("S2", "CS1"): UNKNOWN,
        ("S1", "CS2"): ("2.3", "passed"),
    }
    assert ["which percentage passes" in question.text for question in open_questions()] == [True]
    Site.objects.update(pass_percent=50)
    sync()
    assert results(source="moodle") == {
        ("S1", "CS1"): ("2.5", "passed"),
        ("S2", "CS1"): ("4.4", "failed"),
        ("S1", "CS2"): ("2.3", "passed"),
    }


def test_the_administrator_supplies_a_missing_maximum(moodle, registrar):
    moodle.site.courses = [finished(2, "CS1", (ADA, 30, 48), (BEN, 36, None), columns_off=True)]
    assert "give the course's maximum points (CS1 in Fall 2020)" in sync().notes
    MoodleCourse.objects.update(maximum=100)
    sync()
    assert results(source="moodle") == {("S1", "CS1"): ("78", "passed"), ("S2", "CS1"): UNKNOWN}


def test_the_registrars_result_wins_and_a_registration_is_no_result(moodle, registrar):
    Record.objects.create(student_id="S1", term_id="Fall 2020", course_id="CS1", grade="30", status="failed")
    Record.objects.create(student_id="S2", term_id="Fall 2020", course_id="CS1", status="in_progress")
    Record.objects.create(student_id="S1", term_id="This term", course_id="CS2", status="withdrawn")
    Record.objects.create(student_id="S3", term_id="This term", course_id="CS2", status="in_progress")
    moodle.site.courses = [finished(2, "CS1", (ADA, 40, 60), (BEN, 30, 40)), running(3, "CS2", (ADA, 10))]
    sync()
    assert results(course__in=["CS1", "CS2"]) == {
        ("S1", "CS1"): ("30", "failed"),
        ("S2", "CS1"): ("70", "passed"),
        ("S1", "CS2"): ("", "withdrawn"),
        ("S3", "CS2"): IN_PROGRESS,
    }
    assert not Activity.objects.exists()


def test_a_total_is_provisional_until_the_grace_period_is_over_or_the_term_is_closed(moodle):
    moodle.site.courses = [course(2, "CS1", NOW - 100 * DAY, NOW - 3 * DAY, [(ADA, 34, 51), (BEN, 10)])]
    sync()
    assert set(results().values()) == {IN_PROGRESS}
    moodle.site.courses[0].enrolments[0].suspended = True
    sync()
    assert results()["moodle-3", "CS1"] == IN_PROGRESS
    del moodle.site.courses[0].enrolments[1]
    Site.load().closed_terms.set(Term.objects.all())
    sync()
    assert results() == {("moodle-3", "CS1"): ("85", "passed"), ("moodle-4", "CS1"): UNKNOWN}
    assert not Activity.objects.exists()


def test_late_and_hidden_marks_are_awaited(moodle):
    ada, ben = Enrolment(ADA, [34, 51], hidden={1}), Enrolment(BEN, [30, None])
    moodle.site.courses = [course(2, "CS1", NOW - 130 * DAY, NOW - 30 * DAY, [ada, ben])]
    sync()
    assert results() == {("moodle-3", "CS1"): IN_PROGRESS, ("moodle-4", "CS1"): UNKNOWN}
    ada.hidden, ben.grades = set(), [30, 30]
    reading = LastRead.objects.get()
    LastRead.objects.update(recheck_at=reading.recheck_at - (reading.recheck_at - reading.read_at) * 2)
    sync()
    assert results() == {("moodle-3", "CS1"): ("85", "passed"), ("moodle-4", "CS1"): ("60", "passed")}
    assert LastRead.objects.get().recheck_at is None


def test_recently_finished_courses_take_turns_so_that_corrected_grades_arrive(moodle, monkeypatch):
    monkeypatch.setattr(rereading, "TURNS_A_DAY", 1)
    recent = [course(n, f"CS{n}", NOW - 300 * DAY, NOW - 200 * DAY, [(ADA, 10, 20)]) for n in (2, 3)]
    moodle.site.courses = [*recent, finished(4, "CS4", (ADA, 10, 20))]
    sync()
    for each in moodle.site.courses:
        each.enrolments[0].grades = [30, 30]
    for corrected in (1, 2, 2):
        sync()
        assert len(results(status="passed")) == corrected


def test_a_former_teacher_is_not_taken_for_a_former_student(moodle):
    moodle.site.courses = [finished(2, "CS1", (ADA, 30, 30), Enrolment(BEN, role="", suspended=True))]
    sync()
    assert list(Student.objects.values_list("pk", flat=True)) == ["moodle-3"]


def test_a_course_that_has_not_begun_is_a_registration(moodle):
    moodle.site.courses = [course(2, "CS1", NOW + 30 * DAY, NOW + 150 * DAY, [(ADA,)])]
    sync()
    assert results() == {("moodle-3", "CS1"): ("", "registered")}
    assert not Activity.objects.exists()


def test_sections_of_one_course_are_merged(moodle):
    moodle.site.courses = [
        finished(2, "CS1-2020F-A", (ADA, 34, 51), (DEV, 40, 60)),
        finished(3, "CS1-2020F-B", (BEN, 30, 30), (DEV, 0, 10)),
        finished(4, "CS1-2020F-forum", (ADA,), (BEN,), items=[]),
    ]
    assert "different totals" in sync().notes
    assert results() == {
        ("moodle-3", "CS1"): ("85", "passed"),
        ("moodle-4", "CS1"): ("60", "passed"),
        ("moodle-6", "CS1"): UNKNOWN,
    }


def test_results_outlive_unenrolment_reuse_and_deletion(moodle):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51), (BEN, 30, 30)), finished(3, "CS2", (ADA, 30, 30))]
    sync()
    before = results()
    del moodle.site.courses[0].enrolments[0]
    sync("full")
    moodle.site.courses = [running(2, "CS1", (CARLA,))]
    sync()
    assert results() == before | {("moodle-5", "CS1"): IN_PROGRESS}


def test_overrides_move_and_remove_what_came_from_a_course(moodle, registrar):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51))]
    sync()
    MoodleCourse.objects.update(chosen_course="CS2")
    sync()
    assert results(source="moodle") == {("S1", "CS2"): ("85", "passed")}
    MoodleCourse.objects.update(ignored=True)
    sync()
    assert results() == {("S4", "CS3"): ("70", "passed")}


def test_ignoring_one_section_removes_its_results_alone(moodle):
    moodle.site.courses = [finished(2, "CS1-2020F", (ADA, 34, 51)), finished(3, "CS1-2020F-test", (BEN, 40, 60))]
    sync()
    MoodleCourse.objects.filter(pk=3).update(ignored=True)
    sync()
    assert results() == {("moodle-3", "CS1"): ("85", "passed")}


def test_a_blank_grade_without_a_status_is_no_result(moodle, registrar):
    files = {"records.csv": "student_id,term,course_id,grade\nS1,This term,CS1,"}
    moodle.site.courses = [running(2, "CS1", (ADA, 34, 51))]
    for expected in (("", "in_progress"), ("85", "passed")):
        load(files)
        sync()
        assert load(files).changes_anything is False
        assert results(student="S1") == {("S1", "CS1"): expected}
        Site.load().closed_terms.add("This term")


def test_a_corrected_grade_leaves_moodle_the_whole_source(moodle):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51))]
    sync()
    load({"records.csv": "student_id,term,course_id,grade\nmoodle-3,2020-2,CS1,90"})
    moodle.site.courses.append(running(3, "CS2", (BEN,)))
    sync()
    assert results() == {("moodle-3", "CS1"): ("90", "passed"), ("moodle-4", "CS2"): ("", "in_progress")}


def test_moodles_result_is_that_of_the_latest_attempt(moodle, registrar):
    key = {"student_id": "S1", "term_id": "Fall 2020", "course_id": "CS1"}
    Record.objects.create(**key, attempt=2, status="in_progress")
    Record.objects.create(**key, attempt=1, grade="30", status="failed")
    moodle.site.courses = [finished(2, "CS1", (ADA, 30, 40))]
    sync()
    assert dict(Record.objects.filter(**key).values_list("attempt", "grade")) == {1: "30", 2: "70"}
