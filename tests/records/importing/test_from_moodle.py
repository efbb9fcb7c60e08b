import json
from datetime import date, timedelta

import pytest

from recommendations.records.models import Record, Student, Term
from recommendations.records.moodle.models import Site
from tests.support.folders import as_ods, as_xlsx, load

pytestmark = pytest.mark.django_db
GIVEN = {"course": "CS101", "term": "2025F", "maximum": 100, "id_number_locked": True}
HEADER = '"First name","ID number","Email address","Work (Real)","Exam (Real)","Course total (Real)"\n'
GRADEBOOK = {"CS101 Grades.csv": HEADER + "Ada,S1001,a@x,34.00,51.00,85.00\nCarla,S1003,c@x,36.00,-,36.00\n"}
REPORT = '"ID number",Username,"Course short name","Short name",Status,Grade\n'
USUAL = {"S1001": ("85", "passed"), "S1006": ("60", "passed"), "S1004": ("", "unknown"), "S1008": ("50", "passed")}
USUAL |= {"001005": ("75", "passed")}


@pytest.fixture(autouse=True)
def university():
    files = {
        "institution.toml": "[grades]\nbest = 100\nworst = 0\npass = 50",
        "terms.csv": "term,starts_on\n2025F,2025-09-01\n2026S,2026-02-01",
        "courses.csv": "course_id\nCS101\nCS102",
        "students.csv": "student_id,username\nS1001,ada\nS1002,ben\nS1003,carla\n001005,elif",
    }
    assert load(files).is_clean


@pytest.fixture
def recording(shared):
    return lambda name: {name: (shared / "moodle/recordings" / f"export_{name}").read_bytes()}


def results(course="CS101"):
    rows = Record.objects.filter(course=course).values_list("student", "grade", "status")
    return {student: (grade, status) for student, grade, status in rows}


def causes(report):
    return " ".join(problem.cause for problem in report.findings.problems)


@pytest.mark.parametrize("name", ["comma", "semicolon", "colon", "tab", "reportbuilder", "reportbuilder_decimal_comma"])
def test_recorded_downloads(name, recording):
    given = GIVEN | {"totals": "complete" if "report" in name else ""}
    assert causes(load(recording(f"{name}.csv"), **given)) == ""
    assert results() == USUAL
    assert set(Record.objects.values_list("source", "term")) == {("moodle", "2025F")}
    assert not load(recording(f"{name}.csv"), **given).changes_anything


@pytest.mark.parametrize(("kind", "save"), [("xlsx", as_xlsx), ("ods", as_ods)])
def test_recorded_workbooks(kind, save, recording):
    [cells] = recording("spreadsheet_cells.json").values()
    load({f"CS101-2025F Grades.{kind}": save({"Grades": json.loads(cells)[kind]["rows"]})}, **GIVEN)
    # The percentages show that nothing is left out of Hana's total either.
    assert results() == USUAL


def test_suspended_enrolments_are_left_out(recording):
    load(recording("all_display_types_with_suspended.csv"), **GIVEN | {"maximum": None})
    assert results() == USUAL


def test_a_scales_word_counts_and_not_its_percentage_or_letter(recording):
    load(recording("scale.csv"), **GIVEN | {"maximum": None})
    assert results() == {"S1001": ("", "passed"), "S1004": ("", "unknown")}


def test_feedback_with_line_breaks(recording):
    load(recording("activity_and_feedback.csv"), **GIVEN | {"maximum": 30})
    assert results() == {"S1001": ("85.83", "passed"), "S1004": ("", "unknown")}


def test_what_the_file_lacks_is_asked_for():
    asked = causes(load(GRADEBOOK))
    assert "students can edit their own ID number" in asked
    assert "--course, --term" in asked
    assert "--maximum" in causes(load(GRADEBOOK, **GIVEN | {"maximum": None}))
    assert "students can edit their “Email address”" in causes(load(GRADEBOOK, **GIVEN, id_column="Email address"))
    assert "maximum, 80" in causes(load(GRADEBOOK, **GIVEN | {"maximum": 80}))
    assert not results()


def test_a_total_without_the_exam_is_unknown():
    Site(pk=1, id_number_locked=True).save()
    load(GRADEBOOK, **GIVEN | {"id_number_locked": False})
    assert results() == {"S1001": ("85", "passed"), "S1003": ("", "unknown")}


def test_an_id_number_that_two_people_have_links_nobody():
    load({"a.csv": HEADER + "Ada,S1001,a@x,10,10,20\nEve,s1001,e@x,40,60,100\nBen,,b@x,30,30,60"}, **GIVEN)
    assert not results()


def test_a_report_of_many_courses_by_username():
    lines = [
        "S1003,ada,CS101-2025F,student,Active,85",
        ",ben,CS102-2026S,student,Active,20",
        ",ben,Choir,student,Active,9",
    ]
    lines += [",elif,CS101-2025F,editingteacher,Active,", ",nobody,CS101-2025F,student,Active,70"]
    report = load({"report.csv": REPORT + "\n".join(lines)}, id_column="Username", maximum=100, totals="complete")
    assert (results(), results("CS102")) == ({"S1001": ("85", "passed")}, {"S1002": ("20", "failed")})
    assert "unmapped courses are passed over: “Choir”" in " ".join(report.findings.notes)
    assert Student.objects.count() == 4


def test_the_registrars_result_stands_and_nothing_is_removed():
    load({"records.csv": "student_id,term,course_id,grade,status\nS1001,2025F,CS101,40,failed\nS1002,2025F,CS101,70,"})
    load(GRADEBOOK, **GIVEN, remove_missing=True)
    assert (results()["S1001"], results()["S1002"]) == (("40", "failed"), ("70", "passed"))


def test_a_report_shows_no_items_so_it_is_asked_whether_its_totals_are_complete():
    report = {"report.csv": REPORT + ",carla,CS101-2025F,student,Active,36"}
    assert "--totals complete" in causes(load(report, id_column="Username", maximum=40, totals="final"))
    assert not results()


def test_the_pass_percentage_is_asked_for_where_the_scale_does_not_tell():
    load({"institution.toml": "[grades]\nbest = 1\nworst = 5\npass = 4"})
    assert "percentage that passes" in causes(load(GRADEBOOK, **GIVEN))
    assert not results()
    Site(pk=1, pass_percent=70).save()
    load(GRADEBOOK, **GIVEN)
    assert results()["S1001"] == ("2.5", "passed")


def test_a_running_total_is_no_result():
    Term.objects.create(name="Now", starts_on=date.today() - timedelta(30))  # noqa: DTZ011
    assert "may not have ended" in causes(load(GRADEBOOK, **GIVEN | {"term": "Now"}))
    load(GRADEBOOK, **GIVEN | {"term": "Now"}, totals="running")
    assert results()["S1001"] == ("", "in_progress")
    load(GRADEBOOK, **GIVEN | {"term": "Now"}, totals="final")
    assert results()["S1001"] == ("85", "passed")
