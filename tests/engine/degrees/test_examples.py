"""The three example degrees, with students on both sides of every rule."""

import csv
import io
import os
import subprocess
import sys

import pytest
from django.core.management import call_command

from tests.support.examples import EXAMPLES, REGULATIONS, Result, Student, random_students, write
from tests.support.installation import ROOT

COLLEGE = "CS111 CS112 CS216 CS221 CS301 CS440 CS201 CS322 CS360 CS371 ENG101 ART101 BIO111 PHY111"
GERMAN = "TI1 PSE MATHE DSA TI2 SEM BA AI1 AI2 AI3"
MODULAR = "CS1010 CS2030 CS2040 CS3210 CS3230 CS3235 CS4236 CS4243 CS4244 CS3201 CS3202 CP3880"
# For each example, the grade and the courses of a student who has just finished.
FINISHED = {
    "college": ("B", [*COLLEGE.split(), *(f"FREE{n:02}" for n in range(1, 19))]),
    "german": ("2.0", [*GERMAN.split(), *(f"W{n:02}" for n in range(1, 18))]),
    "modular": ("3", [*MODULAR.split(), *(f"GE10{n:02}" for n in range(1, 10)), *(f"UE200{n}" for n in range(1, 8))]),
}
MATH = "MATH111 MATH112 MATH211"
TRANSFERS = " ".join(f"-FREE{n:02} FREE{n:02}:transfer" for n in range(1, 17))
# What differs from that student: `-X` drops a course, and `X:grade or status@term` adds a result. Then whether they are
# complete, their credits, their standing, and words of `missing`.
CASES = {
    "college": {
        "": (True, 128, "good", ""),
        "-FREE01": (False, 124, "good", "“Total” still needs 4 credits"),
        TRANSFERS: (True, 128, "good", ""),
        f"{TRANSFERS} -FREE17 FREE17:transfer": (False, 128, "good", "not credited by transfer"),
        "-CS216 CS216:C-": (True, 128, "good", ""),
        "-CS216 CS216:D": (False, 128, "good", "CS216 with a better result"),
        "-CS216 CS216:P": (False, 128, "good", "CS216 with a better result"),
        "-CS216 CS216:transfer": (True, 128, "good", ""),
        "-CS216 CS216:D CS216:C@1": (True, 128, "good", ""),
        "CS216:F@1": (True, 128, "good", ""),
        "-CS111 FREE19": (False, 128, "good", "“Core” still needs CS111"),
        "-CS201 MATH215": (True, 128, "good", ""),
        "-CS201 MATH211": (False, 128, "good", "CS201 or MATH215"),
        "-CS371 MATH353": (True, 128, "good", ""),
        "-CS371 -CS360 MATH353 PHY240": (False, 128, "good", "“Electives” still needs 1 course"),
        "-CS371 -BIO111 BIO251 FREE19": (True, 128, "good", ""),
        "-PHY111 FREE19": (False, 128, "good", "Science"),
        "-ENG101 FREE19": (False, 128, "good", "ENG101"),
        "-ART101 MUS100 MUS100@1": (True, 128, "good", ""),
        "-ART101 FREE19": (False, 128, "good", "ART101 or MUS100"),
        "-FREE01 -FREE02 -FREE03 " + " ".join(f"MUS100@{n}" for n in range(6)): (False, 124, "good", "Total"),
    },
    "german": {
        "": (True, 183, "good", ""),
        "-W01": (False, 177, "good", "3 credits"),
        "-SEM": (False, 180, "good", "SEM"),
        "-AI3 SYS1": (False, 183, "good", "Specialisation"),
        "-AI1 -AI2 -AI3 SYS1 SYS2 SYS4": (True, 183, "good", ""),
        "-MATHE MATHE:in_progress MATHE@1": (True, 183, "good", ""),
        "-MATHE MATHE:in_progress MATHE:5.0@1": (False, 165, "good", "MATHE"),
        "W20:5.0 W20:5.0 W20:withdrawn@1": (True, 183, "good", ""),
        "W20:5.0 W20:5.0 W20:absent@1": (False, 183, "barred", "last attempt at W20"),
        "W20:5.0 W20:5.0@1 W20:4.0@1": (True, 189, "good", ""),
        "-BA BA:5.0": (False, 171, "good", "BA"),
        "-BA BA:5.0 BA:5.0@1": (False, 171, "barred", "last attempt at BA"),
        "-PSE": (False, 174, "barred", "“Orientation exam” was due by the end of WS 2023/24"),
        "-PSE PSE:in_progress@5": (False, 174, "barred", "Orientation exam"),
        "-PSE PSE@4": (True, 183, "good", ""),
    },
    "modular": {
        "": (True, 120, "good", ""),
        "-UE2001 GE1010": (False, 116, "good", "“Total” still needs 4 credits"),
        "GE1010 UE2008": (True, 124, "good", ""),
        "-CS1010 CS1101": (True, 120, "good", ""),
        "-GE1001 CS1101": (False, 116, "good", "Total"),
        "-CS2040 UE2008": (False, 120, "good", "CS2040"),
        "-CS4236 CS3243": (False, 120, "good", "level 4000"),
        "-CS3210 CS4246": (True, 120, "good", ""),
        "-CS3210 UE2008": (False, 120, "good", "“Breadth and depth” still needs 4 credits"),
        "-CS3202 CS3217": (False, 120, "good", "Team project"),
        "-CP3880 CP4101": (True, 120, "good", ""),
        "-CP3880 UE2008 UE2009 UE2010": (False, 120, "good", "CP3880 or CP4101"),
    },
}


def changed(example, changes, **more):
    usual, courses = FINISHED[example]
    results = [Result(0, course_id, usual, "passed") for course_id in courses]
    for change in changes.split():
        course_id, _, term = change.partition("@")
        course_id, _, mark = course_id.partition(":")
        if course_id.startswith("-"):
            results = [one for one in results if one.course_id != course_id[1:]]
        elif mark in ("transfer", "absent", "withdrawn", "in_progress"):
            results.append(Result(int(term or 0), course_id, "", mark))
        else:
            status = "failed" if mark == REGULATIONS[example].worst else "passed"
            results.append(Result(int(term or 0), course_id, mark or usual, status))
    return Student(results, **more)


def read(folder):
    with (folder / "audit.csv").open(encoding="utf-8") as file:
        return {(row["student_id"], row["programme"]): row for row in csv.DictReader(file)}


def audited(example, students, folder):
    call_command("audit", write(example, students, folder / "in"), "--out", folder / "out", stdout=io.StringIO())
    return read(folder / "out")


@pytest.mark.parametrize("example", CASES)
def test_both_sides_of_every_rule(example, tmp_path):
    cases = list(CASES[example].items())
    students = {f"s{number}": changed(example, changes) for number, (changes, _) in enumerate(cases)}
    later = Student([Result(5, FINISHED[example][1][0], FINISHED[example][0], "passed")], start=5)
    rows = audited(example, students | {"later": later}, tmp_path)
    rows = {student_id: row for (student_id, _), row in rows.items()}
    for number, (changes, (complete, credits, standing, words)) in enumerate(cases):
        row = rows[f"s{number}"]
        assert (row["complete"], float(row["credits"]), row["standing"]) == (
            str(complete).lower(),
            credits,
            standing,
        ), changes
        assert words in row["missing"], changes
        assert bool(row["missing"]) != complete, changes


def test_the_degree_takes_what_it_can_use_before_the_minor(tmp_path):
    minors = {
        f"{MATH} MATH212": "false",
        f"{MATH} MATH215 MATH353": "true",
        f"-CS201 {MATH} MATH215 MATH353": "true",
        f"-CS201 -CS371 {MATH} MATH215 MATH353": "false",
        f"-CS201 -CS371 -CS360 {MATH} MATH215 MATH353": "false",
        f"-CS201 -CS371 {MATH} MATH215 MATH353 PHY240": "true",
        f"-CS201 -CS371 {MATH} MATH212 MATH215 MATH353": "true",
    }
    rows = audited("college", {f"s{n}": changed("college", one, minor=True) for n, one in enumerate(minors)}, tmp_path)
    assert [rows[f"s{number}", "MATHMINOR"]["complete"] for number in range(len(minors))] == list(minors.values())


def test_the_average_is_compared_unrounded(tmp_path):
    plain = [Result(0, course_id, "C", "passed") for course_id in FINISHED["college"][1]]
    students = {
        "at": Student(plain),
        "below": Student([*plain, Result(1, "CS490", "C-", "passed", "1")]),
        "none": Student([Result(0, "CS111", "", "transfer"), Result(0, "ART101", "P", "passed")]),
    }
    rows = [(r["complete"], r["standing"], r["average"][:5]) for r in audited("college", students, tmp_path).values()]
    assert rows == [("true", "good", "2.0"), ("false", "probation", "1.997"), ("false", "good", "")]


def test_the_deadline_is_the_end_of_the_third_semester(tmp_path):
    students = {
        "first": Student([Result(0, "TI1", "2.0", "passed"), Result(3, "PSE", "2.0", "passed")]),
        "third": Student([Result(1, "TI1", "2.0", "passed")], start=1),
        "second": Student([Result(2, "TI1", "5.0", "failed"), Result(4, "TI1", "", "in_progress")], start=2),
    }
    standings = {student_id: row["standing"] for (student_id, _), row in audited("german", students, tmp_path).items()}
    assert standings == {"first": "good", "third": "barred", "second": "good"}


def test_a_deadline_passes_with_the_first_result_of_its_term_but_not_with_a_withdrawal(tmp_path):
    waiting = Student([Result(0, "TI1", "2.0", "passed"), Result(2, "PSE", "", "in_progress")])
    rows = {}
    for grade, status in (("", "withdrawn"), ("2.0", "passed")):
        other = Student([Result(1, "TI1", "2.0", "passed"), Result(2, "DSA", grade, status)], start=1)
        (tmp_path / status).mkdir()
        rows[status] = audited("german", {"waiting": waiting, "other": other}, tmp_path / status)["waiting", "INF"]
    assert (rows["withdrawn"]["standing"], rows["passed"]["standing"]) == ("good", "barred")
    assert "is not out yet" in rows["passed"]["missing"]


@pytest.mark.parametrize("example", REGULATIONS)
def test_random_students_are_audited_as_the_regulations_say(example, tmp_path):
    students = random_students(example, 250, terms=10)
    rows, latest = audited(example, students, tmp_path), 9
    expected = {
        (student_id, programme): values
        for student_id, student in students.items()
        for programme, values in REGULATIONS[example].audit(student, latest).items()
    }
    assert rows.keys() == expected.keys()
    assert 20 < sum(values.complete for values in expected.values()) < len(expected) - 20
    for key, values in expected.items():
        row = rows[key]
        found = row["complete"] == "true", float(row["credits"]), float(row["average"]), row["standing"]
        assert found == (*values[:2], pytest.approx(values.average), values.standing), (key, students[key[0]])
        assert bool(row["missing"]) != values.complete


def test_the_command_needs_no_database_and_no_settings(tmp_path):
    bare = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    command = [sys.executable, ROOT / "manage.py", "audit", EXAMPLES / "german", "--out", tmp_path / "out"]
    subprocess.run(command, env=bare, cwd=tmp_path, check=True, capture_output=True)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    header = (tmp_path / "out/audit.csv").read_text(encoding="utf-8").splitlines()[0]
    assert header == "student_id,programme,complete,credits,average,standing,missing"
    assert read(tmp_path / "out")["anna", "INF"]["complete"] == "true"
