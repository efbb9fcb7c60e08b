import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.errors import InputError
from recommendations.records.files import times


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, "Mon Wed Fri") for cell in ("MWF", "M W F", "M-W-F", "Mon, Wed & Fri", "Mo/Mi/Fr", "fri wed mon")),
        *((cell, "Tue Thu") for cell in ("TR", "TTh", "TuTh", "TT", "T/R", "Di, Do", "Tuesdays and Thursdays")),
        *((cell, "Mon Tue Wed Thu Fri") for cell in ("MTWRF", "MTWTF", "Mon-Fri", "Mo–Fr", "Monday to Friday")),
        ("Th", "Thu"),
        ("SaSu", "Sat Sun"),
        ("TBA", ""),
    ],
)
def test_weekdays_as_registrars_write_them(cell, expected):
    assert times.weekdays(cell) == expected


@pytest.mark.parametrize("cell", ["M-W", "Mon 9:00", "weekly", "135", "/"])
def test_doubtful_weekdays_are_refused(cell):
    with pytest.raises(InputError):
        times.weekdays(cell)


@given(st.integers(0, 23), st.integers(0, 59))
def test_every_spelling_of_a_time_is_that_time(hour, minute):
    half = f"{hour % 12 or 12}:{minute:02}"
    spellings = [
        f"{hour:02}:{minute:02}",
        f"{hour:02}{minute:02}",
        f"{hour:02}h{minute:02}",
        f"{hour:02}.{minute:02} Uhr",
        f"{half} {'AP'[hour // 12]}M",
        f"{half}{'ap'[hour // 12]}.m.",
    ]
    may_lack_pm = [f"{hour}:{minute:02}", f"1899-12-30 {hour:02}:{minute:02}:00", f"{(hour * 60 + minute) / 1440:.9f}"]
    if 1 <= hour <= 5:
        for cell in may_lack_pm:
            with pytest.raises(InputError, match="at night or in the afternoon"):
                times.time_of_day(cell)
    else:
        spellings += may_lack_pm
    assert set(map(times.time_of_day, spellings)) == {f"{hour:02}:{minute:02}"}


@pytest.mark.parametrize("cell", ["25:00", "9:75", "13:00 PM", "8.3", "9:00-10:15", "morning"])
def test_doubtful_times_are_refused(cell):
    with pytest.raises(InputError, match="time of day"):
        times.time_of_day(cell)
