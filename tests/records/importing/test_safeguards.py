"""An import loses nothing in bulk without a confirmation, and says what looks wrong."""

import re

import pytest

from recommendations.engine.errors import InputError
from recommendations.records.files import read_tables
from recommendations.records.models import Appointment, Erased, Institution, Record, Rule, Student
from recommendations.records.pseudonyms import pseudonym
from tests.support.folders import CLEAN, SCALE, as_xlsx, load, write

pytestmark = pytest.mark.django_db
GRADES = "student_id,term,course_id,grade\n"


def asked(report):
    return [problem.unmapped for problem in report.findings.problems]


def advisors(numbers):
    return {"advisors.csv": "moodle_user_id,programme\n" + "".join(f"{number},P{number}\n" for number in numbers)}


@pytest.mark.parametrize(
    ("files", "values"),
    [
        ({"records.csv": f"{GRADES}007,2024.1,MAT1,\nS2,2024.1,MAT1,"}, Record.objects.exclude(grade="")),
        ({"students.csv": "student_id,moodle_user_id\n007,\nS2,"}, Student.objects.exclude(moodle_user_id="")),
        ({"students.csv": "student_id,username\n007,\nS2,\nS3,"}, Student.objects.exclude(username="")),
    ],
)
def test_a_blank_column_stops_for_confirmation(files, values):
    load()
    assert (asked(load(files)), values.all().count()) == (["clear_values"], 2)
    assert (asked(load(files, clear_values=True)), values.all().count()) == ([], 0)


def test_one_value_is_cleared_without_a_question():
    load()
    assert load({"students.csv": "student_id,moodle_user_id\n007,\nS2,12"}).is_clean
    assert Student.objects.get(pk="007").moodle_user_id == ""


def test_an_advisor_who_is_dropped_from_the_file_loses_the_appointment():
    load({"institution.toml": SCALE} | advisors(range(1, 9)))
    preview = load(advisors(range(1, 8)), dry_run=True)
    assert preview.findings.notes == ["Appointments that end (1), of the Moodle users 8."]
    load(advisors(range(1, 8)))
    assert sorted(Appointment.objects.values_list("programme", flat=True)) == [f"P{n}" for n in range(1, 8)]


def test_one_departments_advisors_stop_for_confirmation():
    load({"institution.toml": SCALE} | advisors(range(1, 9)))
    assert (asked(load(advisors([1, 2]))), Appointment.objects.count()) == (["appointments"], 8)
    assert (asked(load(advisors([1, 2]), appointments="keep")), Appointment.objects.count()) == ([], 8)
    assert (asked(load(advisors([1, 2]), appointments="end")), Appointment.objects.count()) == ([], 2)


@pytest.mark.parametrize("student_id", [54321, "54321.0", "054321", "renamed"])
def test_an_erased_student_stays_out_under_the_id_that_a_spreadsheet_made(student_id):
    erased = [pseudonym("0054321"), pseudonym("77", "moodle_user_id")]
    Erased.objects.bulk_create(Erased(pseudonym=value) for value in erased)
    sheets = {
        "students": [["student_id", "name", "moodle_user_id"], [student_id, "Liam", 77], ["S1", "Ada", 78]],
        "records": [["student_id", "term", "course_id", "grade"], [student_id, "2024.1", "A", 7]],
    }
    assert load({"institution.toml": SCALE, "all.xlsx": as_xlsx(sheets)}).is_clean
    assert (list(Student.objects.values_list("name", flat=True)), Record.objects.count()) == (["Ada"], 0)


def test_an_encoding_that_was_given_is_remembered():
    files = {"institution.toml": SCALE, "students.csv": "student_id,name\nS1,Çağla Doğan".encode("cp1254")}
    assert asked(load(files)) == ["encoding"]
    load(files, encoding="windows-1254")
    load(files | {"students.csv": "student_id,name\nS2,Şule Işık".encode("cp1254")})
    assert set(Student.objects.values_list("name", flat=True)) == {"Çağla Doğan", "Şule Işık"}
    assert Institution.objects.get().encoding


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["João Conceição", "Inês Simões", "Sebastião Guimarães"], "cp1252"),
        (["Tomáš Němec", "Jiří Dvořák", "Kateřina Černá"], "cp1250"),
        (["Иван Петров", "Мария Смирнова", "Сергей Кузнецов"], "cp1251"),
    ],
)
def test_a_nightly_file_whose_names_are_stored_needs_no_encoding(names, encoding):
    rows = ["student_id,name", *(f"S{number},{name}" for number, name in enumerate(names))]
    load({"institution.toml": SCALE, "students.csv": "\n".join(rows[:-1])})
    assert asked(load({"students.csv": "\n".join(rows).encode(encoding)})) == []
    assert set(Student.objects.values_list("name", flat=True)) == set(names)


def test_stored_names_do_not_vouch_for_letters_that_they_lack():
    text = "student_id,name\nS1,Gökhan Öztürk\nS2,Hüseyin Özdemir\n"
    load({"institution.toml": SCALE, "students.csv": text})
    report = load({"students.csv": f"{text}S3,Doğan".encode("cp1254")})
    assert asked(report) == ["encoding"] or Student.objects.get(pk="S3").name == "Doğan"


def test_a_row_in_progress_from_years_ago_is_remarked_on():
    rows = [
        f"S{n},{year}.{half},C{year}{half},7,\n" for n in range(3) for year in (2022, 2023, 2024) for half in (1, 2)
    ]
    text = f"{GRADES[:-1]},status\n{''.join(rows)}S1,2022.1,OLD,,in_progress\nS1,2024.2,NOW,,in_progress"
    [remark] = [
        line for line in load({"institution.toml": SCALE, "records.csv": text}).quality if "in_progress" in line
    ]
    assert remark.endswith("count as unknown (1): S1 / 2022.1 / OLD.")


def test_equivalents_are_suggested_from_titles():
    courses = ["OLD,Cálculo I,", "NEW,CALCULO I,", "A1,Algebra,", "A2,Algebra,A1", "B1,Biology,", "B2,Biology,"]
    taught = {"2023.1": "OLD A1 B1 B2", "2023.2": "OLD NEW", "2024.1": "NEW A2 B1 B2"}
    records = [f"S1,{term},{course},3" for term, own in taught.items() for course in own.split()]
    files = {
        "courses.csv": "\n".join(["course_id,title,equivalents", *courses]),
        "records.csv": GRADES + "\n".join(records),
    }
    [remark] = [
        line for line in load({"institution.toml": CLEAN["institution.toml"]} | files).quality if "new id" in line
    ]
    assert "(1): OLD for NEW (" in remark


@pytest.mark.parametrize(
    ("rule", "place"),
    [("12 credits off MAT1", "rules.csv, line 2, column rule"), ("[Nowhere]", "rules")],
)
def test_a_degree_rule_that_cannot_be_used_stops_an_import_and_a_folder(rule, place, tmp_path):
    files = {"rules.csv": f'programme,requirement,rule\nCS,Core,"{rule}"'}
    load()
    problems = load(files).findings.problems
    assert (str(problems[0]).startswith(place), Rule.objects.count()) == (True, 0)
    with pytest.raises(InputError, match=re.escape(str(problems[0]))):
        read_tables(write(tmp_path, CLEAN | files))


def test_a_degree_rule_that_nobody_could_meet_is_remarked_on():
    load()
    report = load({"rules.csv": "programme,requirement,rule\nCS,Total,500 credits in all"})
    assert report.is_clean
    assert any("requirement “Total”: nobody could meet" in remark for remark in report.quality)
