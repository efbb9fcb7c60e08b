"""Calendars and results as registrars keep them, from the files to `recommendations.csv`."""

import re
from io import StringIO

import pandas as pd
import pytest
from django.core.management import call_command

from recommendations.engine.errors import InputError

SCALE = '[grades]\nbest = 10\nworst = 0\npass = 5\n[grades.letters]\n"C-" = 6\n"D" = 5\n'
HEADER = "student_id,term,course_id,grade,status,attempt,credits"
SEMESTERS = ["Fall 2023", "Spring 2024", "Fall 2024", "Spring 2025", "Fall 2025", "Spring 2026"]
COURSES = """course_id,credits,prerequisites,preclusions,repeat_credits,max_attempts,spans_terms
CORE,4,,,,3,
NEXT,4,CORE,,,,
GOOD,4,CORE >= C-,,,,
HONOURS,4,average >= 8,,,,
LIGHT,4,,CORE,,,
BAND,2,,,8,,
STUDY,1-4,,,,,
YEAR,8,,,,,2
AFTER,4,YEAR,,,,
"""
ON_OFFER = "\n".join(["term,course_id", *(f"Fall 2026,{line.split(',')[0]}" for line in COURSES.splitlines()[1:])])


@pytest.fixture
def advise(tmp_path):
    """Runs the command on 12 students with full loads in `terms`, and on the further `rows`."""

    def run(rows=(), terms=SEMESTERS, rule=None, toml="", **files):
        folder, out, said = tmp_path / "records", tmp_path / "out", StringIO()
        folder.mkdir(exist_ok=True)
        usual = [f"U{s},{t},X{n}{c},7,,," for s in range(12) for n, t in enumerate(terms) for c in "ABCD"]
        files = {"records": "\n".join([HEADER, *usual, *rows]), "courses": COURSES} | files
        if rule:
            files |= {"rules": f'programme,requirement,rule\nP,Main,"{rule}"', "students": "student_id,programme\nS,P"}
        for name, text in files.items():
            (folder / f"{name}.csv").write_text(text)
        (folder / "institution.toml").write_text(SCALE + toml)
        call_command("advise", folder, out=out, stdout=said)
        advice = pd.read_csv(out / "recommendations.csv")
        return re.findall("students for (.*?):", said.getvalue())[-1], advice[advice.student_id == "S"].set_index(
            "course_id"
        )

    return run


@pytest.mark.parametrize(
    ("terms", "following"),
    [
        (["Fall 2023", "Winter 2024", "Spring 2024", "Fall 2024"], "Winter 2025"),
        (["2241", "2244", "2251", "2254", "2261"], "2264"),
        (["202410", "202430", "202510", "202530"], "202610"),
    ],
)
def test_the_next_term_follows_the_rhythm(advise, terms, following):
    assert advise(terms=terms)[0] == following


def test_a_mistyped_year_is_named_and_does_not_move_the_term(advise, caplog):
    assert advise(["S,Spring 2062,CORE,7,,,"])[0] == "Fall 2026"
    assert re.search("records.csv.*290.*Spring 2062.*typo for “Spring 2026”", caplog.text)


def test_terms_that_are_named_far_ahead_affect_nobody_else(advise):
    rows = ["S,Spring 2026,CORE,7,,,"]
    term, advice = advise(rows)
    far = advise(rows, programmes="student_id,programme,from_term,until_term\nU1,Q,Fall 2023,Spring 2030")
    assert (far[0], sorted(far[1].index)) == (term, sorted(advice.index))
    assert advise(rows, offerings="term,course_id\nSpring 2028,NEXT")[0] == term == "Fall 2026"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("S,Sprng 2026,CORE,7,,,", "Sprng 2026.*Spring 2026"),
        ("S,Spring 26,CORE,7,,,", "Spring 26.*Spring 2026"),
        ("S,n/a,CORE,7,,,", "term"),
        ("S,CORE,Spring 2026,7,,,", "CORE"),
    ],
)
def test_a_slip_in_a_term_is_named_with_its_place(advise, row, cause):
    with pytest.raises(InputError, match=f"(?s)records.csv.*290.*{cause}"):
        advise([row])


@pytest.mark.parametrize(
    "terms",
    [["2014.1", "2015.04", "2015.1", "2016.04", "2016.1"], ["2015-01-01", "2015-02-01", "2016-01-01", "2016-02-01"]],
)
def test_terms_that_a_spreadsheet_has_changed_are_refused(advise, terms):
    with pytest.raises(InputError, match="spreadsheet"):
        advise(terms=terms)


@pytest.mark.parametrize(
    ("rows", "rule", "expected"),
    [
        (["Fall 2025,CORE,,in_progress,,", "Spring 2026,CORE,3,,,"], "CORE", ["CORE"]),
        (["Fall 2023,CORE,,in_progress,,", "Spring 2026,BAND,7,,,"], "CORE", ["CORE"]),
        (["Spring 2026,CORE,3,,1,", "Spring 2026,CORE,7,,2,"], "all of CORE, NEXT", ["NEXT"]),
        ([f"{term},BAND,7,,," for term in SEMESTERS[-2:]], "6 credits from BAND", ["BAND"]),
        ([f"{term},BAND,7,,," for term in SEMESTERS[-3:]], "6 credits from BAND", []),
        (["Spring 2026,STUDY,7,,,4"], "4 credits from STUDY, CORE", []),
        (["Spring 2026,STUDY,7,,,2"], "4 credits from STUDY, CORE", ["CORE"]),
        ([",CORE,,transfer,,", "Spring 2026,BAND,7,,,"], "all of CORE, NEXT", ["NEXT"]),
        (["Spring 2026,CORE,,request denied,,", "Spring 2026,BAND,7,,,"], "CORE", ["CORE"]),
        (["Spring 2026,CORE,3,,,"], "GOOD", ["CORE"]),
        (["Spring 2026,CORE,D,,,"], "GOOD", ["CORE"]),
        (["Spring 2026,CORE,C-,,,"], "GOOD", ["GOOD"]),
        (["Spring 2026,CORE,7,,,"], "HONOURS", []),
        (["Spring 2026,CORE,8,,,"], "HONOURS", ["HONOURS"]),
        (["Spring 2026,CORE,7,,,"], "LIGHT or NEXT", ["NEXT"]),
        (["Spring 2026,YEAR,,in_progress,,"], "AFTER", []),
    ],
)
def test_results_count_as_they_are(advise, rows, rule, expected):
    _, advice = advise(
        [f"S,{row}" for row in rows], rule=rule, offerings=ON_OFFER, toml='[statuses]\n"request denied" = "ignore"'
    )
    assert advice.index[advice.in_set].tolist() == expected
    assert "taking now" not in " ".join(advice.reason)


def test_resits_within_a_term_use_up_attempts(advise):
    _, advice = advise(["S,Spring 2026,CORE,3,,1,", "S,Spring 2026,CORE,4,,2,"], rule="CORE", offerings=ON_OFFER)
    assert "This would be your last attempt." in advice.reason["CORE"]


@pytest.mark.parametrize("column", ["prerequisites", "corequisites", "equivalents"])
def test_forty_courses_that_all_name_each_other_are_advised_or_left_out(advise, column):
    names = [f"C{number}" for number in range(40)]
    courses = [f"course_id,credits,{column}", *(f"{c},4,{' OR '.join(n for n in names if n != c)}" for c in names)]
    _, advice = advise(["S,Spring 2026,X0A,7,,,"], rule="C7", courses="\n".join(courses))
    assert advice.in_set.sum() == {"prerequisites": 0, "corequisites": 2, "equivalents": 1}[column]
