from datetime import date

import pytest

from recommendations.engine.errors import InputError
from recommendations.engine.terms import Calendar, Term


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
        (["2021.1", "2021.2", "2023.1"], ["2023.2", "2024.1"]),
        (["2015.1", "2016.1", "2016.2"], ["2017.1", "2017.2"]),
        (["Spring 2024", "Summer 2024"], ["Fall 2024", "Spring 2025"]),
        (["Fall 2023", "Winter 2024", "Summer 2024"], ["Fall 2024", "Winter 2025"]),
        (["WS 2023/24"], ["SS 2024", "WS 2024/25"]),
        (["SoSe 24"], ["WiSe 24/25", "SoSe 25"]),
        (["2023-24 Fall"], ["2023-24 Spring", "2024-25 Fall"]),
        (["2024 Semester 1"], ["2024 Semester 2", "2025 Semester 1"]),
        (["2024H", "2025V"], ["2025H", "2026V"]),
        (["HS23", "FS24", "HS24"], ["FS25", "HS25"]),
        (["202410", "202420", "202510"], ["202520", "202610"]),
    ],
)
def test_names_give_the_order_and_the_next_terms(names, following):
    known = calendar(*names)
    assert known.names == names
    assert known.extended(names[-1], 2).regular_after(names[-1]) == following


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
    assert Calendar(terms).regular == [True, False, True, True]


@pytest.mark.parametrize("name", ["fall 2024", "2024 Fall", "FA24", "Lent 2021"])
def test_a_misspelt_or_unplaceable_past_term_is_not_taken_for_the_next(name):
    known = calendar("Spring 2024", "Fall 2024")
    known.check("Spring 2025")
    with pytest.raises(InputError, match=r"Did you mean “Fall 2024”|terms\.csv"):
        known.check(name)
