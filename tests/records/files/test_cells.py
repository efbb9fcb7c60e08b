from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.errors import InputError
from recommendations.records.files import cells, times
from recommendations.records.files.readers import READERS

SPELLINGS = ["%Y-%m-%d", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%Y%m%d", "%Y-%m-%d 00:00:00", "%d-%b-%y"]


@given(st.dates(date(1970, 1, 1), date(2060, 1, 1)), st.sampled_from(SPELLINGS))
def test_dates_in_any_spelling(day, spelling):
    assert times.day(day.strftime(spelling)) == day


@pytest.mark.parametrize(
    ("column", "first"),
    [
        (["01/02/2024", "15/08/2024"], date(2024, 2, 1)),
        (["01/02/2024", "8/15/2024"], date(2024, 1, 2)),
        (["02/02/2024"], date(2024, 2, 2)),
        (["45323"], date(2024, 2, 1)),
        (["1. März 2024"], date(2024, 3, 1)),
        (["Monday, 1 September 2025, 12:00 AM"], date(2025, 9, 1)),
    ],
)
def test_a_column_shows_whether_the_day_comes_first(column, first):
    assert times.day(column[0], times.day_comes_first(column)) == first


@pytest.mark.parametrize("column", [["01/02/2024", "01/08/2024"], ["01/02/2024", "15/08/2024", "08/15/2024"]])
def test_an_ambiguous_date_is_not_guessed(column):
    with pytest.raises(InputError, match="ambiguous"):
        times.day(column[0], times.day_comes_first(column))


@pytest.mark.parametrize("cell", ["2024-02-30", "2024", "February 2024", "soon", "2024-02"])
def test_what_is_no_date(cell):
    with pytest.raises(InputError, match="not a date"):
        times.day(cell)


@pytest.mark.parametrize(
    ("cell", "number"),
    [("7,5", "7.5"), ("7.50", "7.50"), ("7.5E0", "7.5"), ("−3", "-3"), ("７", "7"), ("NaN", None), ("1_0", None)],
)
def test_numbers_stay_as_written(cell, number):
    assert cells.decimal(cell) == number


@pytest.mark.parametrize(("cell", "kept"), [("007", "007"), ('="007"', "007"), ("'007", "007"), ("12.0", "12")])
def test_ids(cell, kept):
    assert cells.person(cell) == kept


@pytest.mark.parametrize("cell", ["2014,1", "2,014.1", "2.014,1", "2 014,1", "2.0141E+03"])
def test_a_term_that_a_spreadsheet_took_for_a_number(cell):
    assert cells.code(cell) == "2014.1"


def test_thousands_separators_in_ids():
    assert [cells.person(cell) for cell in ("12,000", "12.345.678", "12.000")] == ["12000", "12.345.678", "12.000"]
    assert [cells.moodle_user(cell) for cell in ("12,000", "12.000", "1 234 567")] == ["12000", "12000", "1234567"]
    with pytest.raises(InputError, match="thousands or a decimal"):
        cells.code("19,931")


CONVERTERS = list(dict.fromkeys(READERS.values()))


@given(st.text(max_size=12) | st.text("0123456789.,-/: eE+T²٣", max_size=22))
def test_any_cell_gives_a_value_or_a_message(text):
    for convert in CONVERTERS:
        try:
            value = convert(cells.clean(text))
        except InputError:
            continue
        assert not isinstance(value, str) or convert(value) == value
