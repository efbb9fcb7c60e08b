"""Every table and column, from files through the database and an export back to files."""

import math
from datetime import date
from pathlib import Path

import pytest
from django.db import transaction

from recommendations.engine.averages import AverageRule
from recommendations.engine.schema import ENGINE_TABLES
from recommendations.records import models
from recommendations.records.exporting import export
from recommendations.records.files import read_tables
from recommendations.records.models import Record, RunningTotal, Section
from recommendations.records.stored import load_tables, student_tables
from tests.support.folders import CLEAN, EVERYTHING, load, problems, write

pytestmark = pytest.mark.django_db
RECORDS = "student_id,term,course_id,grade,status"


def attempts(student="S2", term="2024.2"):
    return list(Record.objects.filter(student=student, term=term).order_by("attempt").values_list("attempt", "status"))


def test_the_declarations_and_the_models_agree():
    for name, table in ENGINE_TABLES.items():
        model = models.MODELS[name]
        unstated = {f.name for f in model._meta.concrete_fields} - {model.field_of(c).name for c in table.columns}
        assert unstated <= {"id", "audit"}, name


def test_files_database_and_export_give_the_same_tables(tmp_path):
    expected = read_tables(write(tmp_path / "files", EVERYTHING))
    assert all(len(getattr(expected, name)) for name in ENGINE_TABLES)
    with transaction.atomic():
        assert load(EVERYTHING).is_clean
        assert not load(EVERYTHING).changes_anything
        assert load_tables(demographics=True).fingerprint() == expected.fingerprint()
        assert student_tables(["S2", "S3"]).fingerprint() == load_tables().of_students(["S2", "S3"]).fingerprint()
        export(tmp_path / "export", lambda *_: None)
        transaction.set_rollback(True)
    assert read_tables(tmp_path / "export").fingerprint() == expected.fingerprint()


def test_what_the_new_columns_hold(tmp_path):
    tables = read_tables(write(tmp_path, EVERYTHING))
    courses = tables.courses.set_index("course_id")
    assert courses.loc["MAT2", ["credits", "max_credits"]].tolist() == [1, 4]
    assert courses.repeat_credits[["MAT2", "NA"]].tolist() == [8, math.inf]
    assert tables.records.query("student_id == 'S2'")[["attempt", "status"]].values.tolist() == [
        [1, "failed"],
        [2, "passed"],
        [1, "in_progress"],
    ]
    assert tables.records.query("student_id == 'S3'")[["term", "credits"]].values.tolist() == [["", 2.5]]
    assert tables.sections.loc[0, ["days", "starts", "ends"]].tolist() == ["Mon Wed Fri", "09:00", "13:15"]
    assert tables.rules[["requirement", "position"]].values.tolist() == [["Colloquium", 2], ["Total", 1]]
    assert tables.running_totals.hidden.tolist() == [False, True]
    assert tables.institution.average == AverageRule("latest", False, 5)
    assert (tables.institution.barred_after_last_attempt, tables.institution.transfers_meet_minimum) == (True, False)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("records", f"{RECORDS}\nS1,,A,7,", "line 2, column term: the cell is blank"),
        ("records", f"{RECORDS}\nS1,1,A,3,\nS1,1,A,7,", "number them in the column attempt"),
        ("records", f"{RECORDS},attempt\nS1,1,A,3,,first", "column attempt, “first”: it is not a whole number"),
        ("courses", "course_id,credits\nA,4-Jan", "a spreadsheet makes a date of 1-4"),
        ("courses", "course_id,credits\nA,4-1", "smaller number"),
        ("courses", "course_id,credits,max_credits\nA,4,2", "column max_credits, “2”: it is less than"),
        ("sections", "term,course_id,section,starts,ends\n1,A,1,11:00,6:00", "column ends, “6:00”: the meeting"),
        ("sections", "term,course_id,section,starts\n1,A,1,11:00", "both starts and ends"),
        ("running_totals", "student_id,term,course_id,as_of,grade\nS1,1,A,2024-01-31,11", "off the grade scale"),
        ("running_totals", "student_id,term,course_id,as_of,grade\nS1,1,A,,5", "column as_of: the cell is blank"),
    ],
)
def test_what_is_refused(name, text, expected):
    (problem,) = problems({f"{name}.csv": text})
    assert expected in problem


def test_a_level_column_of_words_is_passed_over():
    assert not problems({"courses.csv": "course_id,level\nA,Undergraduate"})


def test_a_file_without_attempts_speaks_of_the_latest():
    load(EVERYTHING)
    load({"records.csv": f"{RECORDS}\nS2,2024.1,MAT1,4,"})
    assert attempts(term="2024.1") == [(1, "failed"), (2, "failed")]
    assert Record.objects.get(student="S2", attempt=2).grade == "4"


def test_a_numbered_attempt_replaces_the_enrolment_that_it_ends():
    load()
    load({"records.csv": f"{RECORDS},attempt\nS2,2024.2,MAT1,3,,2"})
    assert attempts() == [(2, "failed")]
    load({"records.csv": f"{RECORDS},attempt\nS2,2024.2,MAT1,,registered,3"})
    load({"records.csv": f"{RECORDS},attempt\nS2,2024.2,MAT1,2,,2"})
    assert attempts() == [(2, "failed"), (3, "registered")]


def test_ignored_rows_are_not_stored_and_withdraw_a_registration():
    load()
    rows = "S2,2024.2,MAT1,,Request denied\n007,2024.1,MAT1,,request denied\nS9,n/a,,?,request denied"
    files = {"institution.toml": '[statuses]\n"request denied" = "ignore"', "records.csv": f"{RECORDS}\n{rows}"}
    assert load(files).is_clean
    assert (attempts(), attempts("007", "2024.1")) == ([], [(1, "passed")])
    assert not models.Student.objects.filter(pk="S9").exists()


def test_a_section_that_moves_leaves_no_old_meeting():
    load(EVERYTHING)
    load({"sections.csv": "term,course_id,section,kind,days,starts,ends\n2024.2,MAT1,01,lecture,TR,8:00,9:00"})
    meetings = Section.objects.order_by("section").values_list("section", "days", "seats")
    assert list(meetings) == [("01", "Tue Thu", None), ("L1", "Thu", 12)]
    load({"sections.csv": "term,course_id,section,kind,seats\n2024.2,MAT1,01,lecture,45"})
    assert list(meetings.all()) == [("01", "Tue Thu", 45), ("L1", "Thu", 12)]


def test_a_programmes_rules_are_replaced_together_and_approvals_stay():
    load(EVERYTHING)
    files = {"rules.csv": "programme,requirement,rule\nCS,Colloquium,approval"}
    load(files | {"approvals.csv": "student_id,programme,requirement"}, remove_missing=True)
    assert (models.Rule.objects.get().requirement, models.Approval.objects.count()) == ("Colloquium", 1)
    load(EVERYTHING)
    load(files)
    assert models.Rule.objects.count() == 1


def test_totals_are_corrected_and_those_from_moodle_are_never_removed():
    load(EVERYTHING)
    RunningTotal.objects.filter(hidden=True).update(source="moodle")
    header = "student_id,term,course_id,as_of,grade,missed\n"
    load({"running_totals.csv": f"{header}S2,2024.2,MAT1,1 Sep 2024,6,"}, remove_missing=True)
    assert list(RunningTotal.objects.order_by("as_of").values_list("as_of", "grade", "missed")) == [
        (date(2024, 9, 1), "6", None),
        (date(2024, 10, 1), "", 2),
    ]


def test_a_new_scale_minds_the_totals():
    load({name: EVERYTHING[name] for name in ("institution.toml", "running_totals.csv")})
    report = load({"institution.toml": CLEAN["institution.toml"].replace("best = 10", "best = 100")})
    assert "meaning of 1 stored grades" in str(report.findings.problems[0])


@pytest.mark.parametrize("name", ["college", "german", "modular"])
def test_the_example_degrees_are_imported_without_a_remark_on_their_rules(name):
    folder = Path(__file__).parents[3] / "examples" / name
    report = load({path.name: path.read_bytes() for path in folder.glob("*.*")})
    assert report.is_clean
    assert not [remark for remark in report.quality if remark.startswith("In rules")]
