"""Mistyped and damaged terms are named with their place."""

from datetime import date

import pytest

from recommendations.records.files import read_tables
from recommendations.records.files.known import Known
from recommendations.records.files.reading import read
from tests.support.folders import SCALE, as_csv, as_xlsx, problems, sources, write

SEMESTERS = [f"{season} {year}" for year in (2024, 2025, 2026) for season in ("Spring", "Fall")]


def rows(terms, *more):
    usual = [[f"S{student}", term, f"C{place}", "7"] for place, term in enumerate(terms) for student in range(12)]
    return [["student_id", "term", "course_id", "grade"], *usual, *more]


@pytest.mark.parametrize(
    ("term", "course", "hint"),
    [
        ("Sprng 2026", "C1", "Do you mean “Spring 2026”?"),
        ("Spring 26", "C1", "Do you mean “Spring 2026”?"),
        ("2026 Sprig", "C1", "does not fit the names of the other terms"),
        ("n/a", "C1", "does not fit the names of the other terms"),
        ("C1", "Spring 2026", "Are the two swapped?"),
    ],
)
def test_one_bad_cell_is_named_and_no_other_term_is_blamed(term, course, hint):
    [problem] = problems({"records.csv": as_csv(rows(SEMESTERS, ["S1", term, course, "7"]))})
    assert problem.startswith(f"records.csv, line 74, column term, “{term}”")
    assert hint in problem


def test_a_bad_term_is_found_in_any_table():
    files = {"records.csv": as_csv(rows(SEMESTERS)), "students.csv": "student_id,start_term\nS1,Fall 2024\nS2,Fal 2024"}
    [problem] = problems(files)
    assert problem.startswith("students.csv, line 3, column start_term, “Fal 2024”")


def test_a_year_far_ahead_is_a_likely_typo_and_does_not_move_the_next_term(tmp_path):
    files = {"institution.toml": SCALE, "records.csv": as_csv(rows(SEMESTERS, ["S1", "Fall 2062", "X", "7"]))}
    [note] = read(sources(files), Known()).findings.notes
    assert note.startswith("records.csv, line 74, column term, “Fall 2062”")
    assert "typo for “Fall 2026”" in note
    assert read_tables(write(tmp_path, files)).next_term() == "Spring 2027"


@pytest.mark.parametrize(
    "files",
    [
        {"records.xlsx": as_xlsx({"records": rows([2015.04, 2015.10, 2016.04, 2016.10])})},
        {"records.xlsx": as_xlsx({"records": rows([2015.1, 2015.4, 2015.10, 2016.4])})},
        {"records.csv": as_csv(rows(["2015.04", "2015.1", "2016.04", "2016.1"]))},
        {"records.xlsx": as_xlsx({"records": rows([date(2015, 1, 1), date(2015, 2, 1), date(2016, 1, 1)])})},
        {"records.csv": as_csv(rows(["Jan-15", "Feb-15", "Jan-16", "Feb-16"]))},
    ],
    ids=["months as numbers", "merged numbers", "saved as text", "dates", "months"],
)
def test_what_a_spreadsheet_did_to_the_terms_is_named(files):
    found = problems(files)
    assert found
    assert all("column term" in problem and "as text" in problem for problem in found)


def test_terms_that_are_counted_may_be_numbers_in_a_workbook(tmp_path):
    files = {"institution.toml": SCALE, "records.xlsx": as_xlsx({"records": rows([2015.1, 2015.2, 2016.1])})}
    assert read_tables(write(tmp_path, files)).next_term() == "2016.2"
