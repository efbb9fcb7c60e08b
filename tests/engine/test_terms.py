from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.errors import InputError
from recommendations.engine.term_typos import misfits, spreadsheet_damage, stray_terms
from recommendations.engine.terms import Calendar, Term, current_term
from tests.support.university import make_tables


def calendar(*names):
    return Calendar(Term(name) for name in reversed(names))


@pytest.mark.parametrize(
    ("names", "following"),
    [
        (["2015.1", "2015.2", "2016.1"], ["2016.2", "2017.1"]),
        (["2013B", "2013J", "2014B"], ["2014J", "2015B"]),
        (["2013B", "2013J"], ["2014B", "2014J"]),
        (["Fall 2023", "Spring 2024", "Summer 2024", "Fall 2024"], ["Spring 2025", "Fall 2025"]),
        (["WS 2023/24", "SS 2024"], ["WS 2024/25", "SS 2025"]),
        (["WiSe 22/23", "SoSe 23", "WiSe 23/24"], ["SoSe 24", "WiSe 24/25"]),
        (["2023-24 Fall", "2023-24 Spring", "2024-25 Fall"], ["2024-25 Spring", "2025-26 Fall"]),
        (["2/2023", "1/2024"], ["2/2024", "1/2025"]),
        (["2024 Semester 1", "2024 Semester 2"], ["2025 Semester 1", "2025 Semester 2"]),
        (["T9", "T10"], ["T11", "T12"]),
        (["2024.1"], ["2024.2", "2025.1"]),
        (["Fall 2024"], ["Spring 2025", "Fall 2025"]),
        (["2023", "2024"], ["2025", "2026"]),
        (["2024F", "2025S", "2025F"], ["2026S", "2026F"]),
        (["F24", "S25", "F25"], ["S26", "F26"]),
        (["2024F", "2025S"], ["2025F", "2026S"]),
        (["2024S", "2024W", "2025S"], ["2025W", "2026S"]),
        (["2024F", "2025W", "2025S", "2025F"], ["2026W", "2026S"]),
        (["2024S", "2024U", "2024F"], ["2025S", "2025F"]),
        (["2024A", "2024B", "2024C"], ["2025A", "2025B"]),
        (["2024-I", "2024-II", "2024-III", "2024-IV"], ["2025-I", "2025-II"]),
        (["1/23", "2/23", "1/24"], ["2/24", "1/25"]),
        (["23.1", "23.2"], ["24.1", "24.2"]),
        (["2008-01", "2008-09", "2009-01"], ["2009-09", "2010-01"]),
        (["Sep 2023", "Jan 2024", "May 2024"], ["Sep 2024", "Jan 2025"]),
        (["2241", "2244", "2251", "2254", "2261"], ["2264", "2271"]),
        (["1238", "1242", "1248"], ["1252", "1258"]),
        (["241", "242", "251"], ["252", "261"]),
        (["1008", "1009", "1010"], ["1011", "1012"]),
        (["Spring 2024", "Summer 2024"], ["Fall 2024", "Spring 2025"]),
        (["Fall 2023", "Winter 2024", "Summer 2024"], ["Fall 2024", "Winter 2025"]),
        (["WS 2023/24"], ["SS 2024", "WS 2024/25"]),
        (["SoSe 24"], ["WiSe 24/25", "SoSe 25"]),
        (["2023-24 Fall"], ["2023-24 Spring", "2024-25 Fall"]),
        (["2024 Semester 1"], ["2024 Semester 2", "2025 Semester 1"]),
        (["HS23", "FS24", "HS24"], ["FS25", "HS25"]),
        (["202410", "202420", "202510"], ["202520", "202610"]),
    ],
)
def test_names_give_the_order_and_the_next_terms(names, following):
    known = calendar(*names)
    assert known.names == names
    assert known.extended(names[-1], 2).regular_after(names[-1])[:2] == following


@pytest.mark.parametrize(
    "names",
    [
        ("Michaelmas 2023", "Hilary 2023"),
        ("Summer 2024", "Winter 2024"),
        ("first", "second"),
        ("2024.1", "2024-1"),
        ("2024H", "2025V", "2025H"),
        ("H2024", "E2024", "A2024"),
        ("2024E", "2024F"),
        ("SS24", "FS24"),
        ("2024 T1", "2024 S1"),
        ("2024-I", "2024-II", "2024-V"),
        ("15.02.2024", "01.09.2024"),
        ("S1Y1", "S2Y1", "S1Y2"),
        ("2023/24-1", "2024-2", "2024/25-1"),
    ],
)
def test_ambiguous_names_ask_for_dates(names):
    with pytest.raises(InputError, match=r"terms\.csv"):
        calendar(*names)


def test_dates_win_over_names_and_a_new_name_comes_last():
    known = Calendar([Term("Hilary 2024", date(2024, 1, 9)), Term("Michaelmas 2023", date(2023, 10, 1))])
    assert known.including("Trinity 2024").names == ["Michaelmas 2023", "Hilary 2024", "Trinity 2024"]


def test_a_summer_between_semesters_is_not_regular_unless_stated():
    terms = [Term("Spring 2024"), Term("Summer 2024"), Term("Fall 2024"), Term("Summer 2025", regular=True)]
    assert Calendar(terms).regular == [True, False, True, True, True]


@pytest.mark.parametrize("typed", ["Fall 2024", "fall 2024", " Fall-2024", "2024 Fall", "FA24"])
def test_a_typed_term_is_found_however_it_is_spelt(typed):
    assert calendar("Fall 2023", "Spring 2024").resolve(typed) == "Fall 2024"


@pytest.mark.parametrize("typed", ["Lent 2021", "Sprng 2025", "2025.1"])
def test_a_slip_is_not_taken_for_the_next_term(typed):
    with pytest.raises(InputError, match=r"terms\.csv"):
        calendar("Spring 2024", "Fall 2024").resolve(typed)


@pytest.mark.parametrize(
    "names",
    [["2241", "2244"], ["2241", "2242", "2243"], ["202410"], ["2024H", "2025V"], ["T10", "T20", "T30"], ["first"]],
)
def test_it_asks_where_the_next_name_cannot_be_told(names):
    known = calendar(*names)
    with pytest.raises(InputError, match=r"List the next terms in terms\.csv"):
        known.next_regular(names[-1])
    assert known.extended(names[-1], 2).regular_after(names[-1]) == [f"{names[-1]} + 1", f"{names[-1]} + 2"]


def with_records(sizes, **tables):
    rows = [(f"s{n}", term, "A", "passed") for term, size in sizes.items() for n in range(size)]
    return make_tables(records=pd.DataFrame(rows, columns=["student_id", "term", "course_id", "status"]), **tables)


QUARTERS = ["Fall 2023", "Winter 2024", "Spring 2024", "Fall 2024"]
TRIMESTERS = ["Spring 2024", "Summer 2024", "Fall 2024", "Spring 2025"]
CODED = ["202410", "202420", "202430", "202510", "202520"]


@pytest.mark.parametrize(
    ("names", "sizes", "following"),
    [
        (QUARTERS, [40, 38, 36, 40], ["Winter 2025", "Spring 2025", "Fall 2025", "Winter 2026"]),
        (QUARTERS, [40, 9, 36, 40], ["Spring 2025", "Fall 2025", "Spring 2026", "Fall 2026"]),
        (TRIMESTERS, [40, 38, 40, 40], ["Summer 2025", "Fall 2025", "Spring 2026", "Summer 2026"]),
        (TRIMESTERS, [40, 12, 40, 40], ["Fall 2025", "Spring 2026", "Fall 2026", "Spring 2027"]),
        (CODED, [40, 40, 35, 40, 40], ["202530", "202610", "202620", "202630"]),
        (CODED, [40, 40, 6, 40, 40], ["202610", "202620", "202710", "202720"]),
    ],
)
def test_the_loads_tell_terms_from_short_sessions_in_a_run_and_on_a_page(names, sizes, following):
    tables = with_records(dict(zip(names, sizes, strict=True)))
    assert tables.next_term() == following[0]
    on_a_page = Catalogue(tables.of_students([]), Catalogue(tables).coverage).calendar
    for known in (tables.calendar, on_a_page):
        assert known.extended(names[-1], 4).regular_after(names[-1]) == following


def test_later_terms_are_regular_if_their_season_was_said_to_be():
    known = Calendar([*(Term(name, regular=True) for name in QUARTERS), Term("Winter 2025")])
    assert known.extended("Fall 2024", 3).regular_after("Fall 2024") == ["Winter 2025", "Spring 2025", "Fall 2025"]


def test_a_season_that_was_given_up_does_not_come_back():
    names = [*QUARTERS, "Spring 2025", "Fall 2025", "Spring 2026", "Fall 2026"]
    known = Calendar(Term(name, regular=True) for name in names)
    assert (known.names, known.next_regular("Fall 2026")) == (names, "Spring 2027")


def test_dated_terms_with_names_of_their_own_go_on_by_their_dates():
    starts = {"Michaelmas 2023": date(2023, 10, 1), "Hilary 2024": date(2024, 1, 9), "Trinity 2024": date(2024, 4, 20)}
    known = Calendar([*(Term(*term) for term in starts.items()), Term("Trinity 2025")])
    assert known.names[3:] == ["Michaelmas 2024", "Hilary 2025", "Trinity 2025"]


RHYTHMS = [
    ["Spring {}", "Fall {}"],
    ["{}.1", "{}.2"],
    ["{}10", "{}20", "{}30"],
    ["Winter {}", "Spring {}", "Fall {}"],
    ["SP{}", "FA{}"],
]


@given(st.sampled_from(RHYTHMS), st.integers(4, 8), st.sets(st.integers(8, 24), max_size=4))
def test_terms_named_far_ahead_leave_no_gap_and_do_not_move_the_next_term(rhythm, studied, ahead):
    names = [season.format(year) for year in range(2020, 2040) for season in rhythm]
    sizes = dict.fromkeys(names[:studied], 50) | {names[place]: 1 for place in sorted(ahead)[::2]}
    known = Calendar(map(Term, {*sizes, *(names[place] for place in ahead)}), sizes)
    assert known.names == names[: len(known.names)]
    assert known.next_regular(current_term(known, sizes)) == names[studied]


@pytest.mark.parametrize(
    ("later", "now"),
    [
        ({"Fall 2062": 1}, "Fall 2026"),
        ({"Spring 2027": 1}, "Fall 2026"),
        ({"Spring 2027": 3, "Fall 2027": 3}, "Fall 2026"),
        ({"Summer 2027": 1}, "Fall 2026"),
        ({"Spring 2027": 40}, "Spring 2027"),
        ({"Spring 2028": 150}, "Spring 2028"),
        ({"Spring 2027": 12, "Fall 2027": 12}, "Fall 2027"),
    ],
)
def test_now_comes_from_the_bulk_of_the_records(later, now):
    sizes = {"Spring 2026": 200, "Fall 2026": 200} | later
    assert current_term(Calendar(map(Term, sizes), sizes), sizes) == now


def test_a_mistyped_year_is_named_with_its_likely_meaning():
    sizes = {"Spring 2006": 1, "Spring 2026": 200, "Fall 2026": 200, "Spring 2027": 2, "Fall 2062": 1}
    assert stray_terms(Calendar(map(Term, sizes), sizes), sizes) == {
        "Fall 2062": "Fall 2026",
        "Spring 2006": "Spring 2026",
    }


SEMESTERS = {f"{season} {year}": 50 for year in (2024, 2025, 2026) for season in ("Spring", "Fall")}


@pytest.mark.parametrize(
    ("usual", "name", "meaning"),
    [
        (SEMESTERS, "Sprng 2026", "Spring 2026"),
        (SEMESTERS, "Spring 26", "Spring 2026"),
        (SEMESTERS, "Spring 27", "Spring 2027"),
        (SEMESTERS, "Fall 2206", "Fall 2026"),
        (SEMESTERS, "n/a", ""),
        (SEMESTERS, "CS101", ""),
        ({"2015.1": 50, "2015.2": 50, "2016.1": 50}, "2015-2", "2015.2"),
        ({"2015.1": 50, "2015.2": 50, "2016.1": 50}, "IMD0018", ""),
        ({"2241": 50, "2244": 50, "2251": 50}, "n/a", ""),
    ],
)
def test_only_the_slip_is_blamed(usual, name, meaning):
    assert misfits(usual) == {}
    assert misfits(usual | {name: 1}) == {name: meaning}


def test_small_sessions_and_older_spellings_are_no_slips():
    assert misfits(SEMESTERS | {"Summer 2025": 1, "Fall 23": 40, "Spring 2030": 1}) == {}


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["2015.04", "2015.1", "2016.04"], "2015.10"),
        (["2015.1", "2015.2", "2015.11"], "2015.10"),
        (["2015-01-01", "2015-02-01 00:00:00"], "is a date"),
    ],
)
def test_what_a_spreadsheet_did_to_terms_is_named(names, cause):
    assert cause in spreadsheet_damage(names)
    assert spreadsheet_damage(["2015.04", "2015.10", "2015-1"]) == spreadsheet_damage(["2015.1", "2015.2"]) == ""
