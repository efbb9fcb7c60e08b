"""Bad files get a message with the place and the cause."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.errors import InputError
from recommendations.records.files import limits, read_tables
from tests.support.folders import CLEAN, SCALE, as_ods, as_xlsx, as_zip, problems, write

HEADER = "student_id,term,course_id,grade\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("records", f"Title\n\n{HEADER}\nS1,T1,A,11", "records.csv, line 5, column grade, “11”: it is off the grade"),
        ("records", f"{HEADER}S1,T1,A,NP\nS1,T1,B,7\nS2,T1,A,NP", "lines 2, 4, column grade, “NP”: it is no number"),
        ("records", f"{HEADER}S1,T1,A,nan", "“nan”: it is no number"),
        ("records", f"{HEADER}S1,T1,A,7,5", "line 2: there are more cells"),
        ("records", f"{HEADER}S1,T1,A,7\nS1,T1,B", "line 3: there are fewer cells"),
        ("records", f"{HEADER},T1,A,7", "line 2, column student_id: the cell is blank"),
        ("records", f"{HEADER}1.23457E+11,T1,A,7", "a spreadsheet has destroyed this id"),
        ("records", f"{HEADER}S1,T1,A,7\nS2,T1,A,7\nS1,T1,A,8", "lines 2, 4, column grade: conflicting rows"),
        ("records", f"{HEADER}{'S' * 101},T1,A,7", "longer than 100"),
        ("records", f'{HEADER}S1,T1,"A,7\nS2,T1,B,7', "line 2: a quotation mark is left open"),
        ("records", "student_id,term,course_id,Note\n", "lacks the column grade. The header has “student_id”"),
        ("records", "student_id,term,course_id,grade,Grade\nS1,T1,A,7,8", "columns 4 and 5 both stand for grade"),
        ("records", "student_id,term,course_id,grade,status\nS1,T1,A,,done", "“done”: it is not one of passed"),
        ("records", "Term: Fall\nNr;Modul;Note\n1;A;7,5", "line 2: the records table lacks the column student_id"),
        ("students", "student_id,Remark\nS1,a\nS2,b,c", "line 3: there are more cells"),
        ("records", "", "it is empty"),
        ("records", "<html><table></table></html>", "is a web page"),
        ("records", "\x00\x01\x02\x03", "is not text"),
        ("terms", "term,starts_on\nT1,01/02/2024", "line 2, column starts_on, “01/02/2024”: the date is ambiguous"),
        ("courses", 'course_id,description,credits\nA,"two\nlines",3\nB,,-3', "line 4, column credits, “-3”"),
        ("courses", "course_id,prerequisites\nA,(B OR", "the rule ends where a course should follow"),
        ("courses", f"course_id,prerequisites\nA,{'(' * 500}B{')' * 500}", "more than 20 deep"),
        ("courses", 'course_id,prerequisites\nA,\nB,\nC,"A, B"', "Join courses with AND or OR"),
        ("requirements", "programme;group;credits\nCS;core;1.200", "thousands or a decimal separator"),
        ("requirements", "programme,group,credits\nCS,core,", "a number of credits, or “all”"),
        ("students", "student_id,name,email\nS1,Doe, Jane,\nS2,Ben,\nS3,Cem,", "line 2: there are more cells"),
        ("students", "student_id,name\nS1,Ada\nPrinted on Monday", "line 3: there are fewer cells"),
        ("advisors", "moodle_user_id,programme,student_id\n9,CS,S1", "either a programme or a student_id"),
        ("waivers", "student_id,course_id,kind\nS1,A,substitute", "must name the course that it replaces"),
        ("other", "a,b\n1,2", "neither its name nor its columns"),
    ],
    ids=lambda value: value[-30:],
)
def test_one_problem(name, text, expected):
    [problem] = problems({f"{name}.csv": text})
    assert expected in problem


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[grades]\nbest = 1\nworst = 5", "[grades] lacks pass"),
        ("[grades]\nbest = 1\nworst = 5\npass = 6", "The pass mark (6) is off the grade scale"),
        ("[grades]\nbest = 1\nworst = 5\npass = 4,0", "line 4"),
        (SCALE + "[rules]\nmax_attemps = 3", "Do you mean max_attempts"),
        (SCALE + "[rules]\nmax_attempts = 0", "above 0"),
        (SCALE + '[marks]\nW = "gone"', "“gone” is not one of passed"),
        ("format = 2\n" + SCALE, "from a later one"),
    ],
)
def test_problems_in_the_settings(text, expected, tmp_path):
    with pytest.raises(InputError, match=r"institution\.toml") as error:
        read_tables(write(tmp_path, CLEAN | {"institution.toml": text}))
    assert expected in str(error.value)


def test_every_problem_is_reported_at_once():
    found = problems({"records.csv": f"{HEADER}S1,T1,A,11\nS1,,B,X\n", "terms.csv": "term,starts_on\nT1,soon"})
    assert len(found) == 4


@pytest.mark.parametrize("save", [as_xlsx, as_ods])
def test_a_workbook_names_its_sheet_and_row(save):
    book = save(
        {
            "terms": [["term", "starts_on"]],
            "records": [[""], [""], ["", *HEADER.strip().split(",")], ["", 1, 1, "A", 12]],
        }
    )
    [problem] = problems({"all.xlsx": book})
    assert problem.startswith("all.xlsx, sheet records, row 4, column grade, “12”")


def test_zeros_that_a_spreadsheet_dropped():
    [problem] = problems({"students.csv": "student_id\n007\n", "records.csv": f"{HEADER}7,T1,A,7"})
    assert "“007” is known, but this is not" in problem


def test_terms_without_an_order_ask_for_dates(tmp_path):
    with pytest.raises(InputError, match=r"start date in terms\.csv"):
        read_tables(write(tmp_path, {"institution.toml": SCALE, "records.csv": f"{HEADER}S1,Lent,A,7\nS1,Easter,A,7"}))


@pytest.mark.parametrize(
    ("limit", "value", "expected"),
    [
        ("MAX_BYTES", 100, "MB, over"),
        ("MAX_UNPACKED_BYTES", 100, "Unpacked"),
        ("MAX_ROWS", 3, "rows, over"),
        ("MAX_CELLS", 9, "cells, over"),
        ("MAX_LINE_BYTES", 9, "A line of"),
        ("MAX_FILES", 3, "files, over"),
        ("MAX_COLUMNS", 3, "columns, over"),
    ],
)
def test_limits(limit, value, expected, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=expected):
        read_tables(write(tmp_path, {"all.zip": as_zip(CLEAN)}) / "all.zip")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (as_zip(CLEAN | {"../outside.csv": "a"}), "leads outside the zip"),
        (as_zip(CLEAN)[:-40], "damaged"),
        (b"text", "not a zip"),
        (as_zip({"a/records.csv": "", "b/records.csv": ""}), "several folders"),
        (as_zip({"photo.png": ""}), "has no institution.toml"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_zips_are_refused_and_nothing_is_written(content, expected, tmp_path):
    folder = write(tmp_path / "inside", {"all.zip": content})
    with pytest.raises(InputError, match=expected):
        read_tables(folder / "all.zip")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["all.zip", "inside"]


@given(st.sampled_from(sorted(CLEAN)), st.integers(0, 200), st.integers(0, 20), st.text(',;"\n\x00é.=[ 7', max_size=4))
def test_damaged_files_give_tables_or_a_message(name, start, length, noise):
    text = CLEAN[name]
    try:
        found = problems({name: text[: start % len(text)] + noise + text[start % len(text) + length :]})
    except InputError as error:
        found = [str(error)]
    assert all(name in problem for problem in found)


def test_an_unknown_word_is_not_buried_under_its_rows():
    lines = [f"S{n},T1,{course},{grade}" for course, grade in (("A", "NP"), ("B", 11)) for n in range(8)]
    off_scale, unknown = sorted(problems({"records.csv": HEADER + "\n".join(lines)}))
    assert "lines 2, 3, 4 and 5 more, column grade, “NP”" in unknown
    assert "lines 10, 11, 12, 13, 14, 15, 16, 17, column grade, “11”" in off_scale
