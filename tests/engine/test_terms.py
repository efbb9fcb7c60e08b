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
    ],
)
def test_names_give_the_order_and_the_next_terms(names, following):
    known = calendar(*names)
    assert known.names == names
    assert known.extended(names[-1], 2).regular_after(names[-1]) == following


@pytest.mark.parametrize(
    "names",
    [("Michaelmas 2023", "Hilary 2023"), ("Summer 2024", "Winter 2024"), ("first", "second"), ("2024.1", "2024-1")],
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
