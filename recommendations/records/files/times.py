"""Reads dates, times of day and weekdays as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from recommendations.engine.errors import InputError
from recommendations.engine.vocabulary import WEEKDAYS
from recommendations.records.files.cells import fold

_MONTHS = ("jan jän", "feb", "mar mär mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez")
_MONTH = {word: month for month, words in enumerate(_MONTHS, 1) for word in words.split()}
_TIME = re.compile(r"[\sT,]+\d{1,2}:\d\d.*")
_EITHER_WAY = re.compile(r"(\d{1,2})[/\s-]+(\d{1,2})[/\s-]+\d{2,4}")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_NOT_SET = ("", "-", "--", "tba", "tbd", "arr", "arranged", "online", "n/a", "n.v.", "n. v.")
_CLOCK = re.compile(
    r"(?:\d{4}-\d\d-\d\d[ t])?(\d\d?)(?:[:.h]?(\d\d))?(?::(\d\d(?:\.\d+)?))? ?(?:([ap])\.? ?m?\.?|h|uhr)?", re.ASCII
)
# Few classes meet at these hours, and many timetables leave out the PM. A spreadsheet then holds 2:00 as 02:00:00.
_SMALL_HOURS = range(1 * 60, 6 * 60)
_MEANT_AT_NIGHT = re.compile(r"0\d[:.h]?\d\d|.*(?:a\.? ?m?\.?|uhr)")
_WEEKDAY_WORDS = (
    "m mo mon monday montag",
    "t tu tue tues tuesday di dienstag",
    "w we wed weds wednesday mi mittwoch",
    "r h th thu thur thurs thursday do donnerstag",
    "f fr fri friday freitag",
    "s sa sat saturday samstag sonnabend",
    "u su sun sunday so sonntag",
)
_WEEKDAY = {word: day for day, words in enumerate(_WEEKDAY_WORDS) for word in words.split()}
# The longest word first, so that TTh is read as T and Th.
_WEEKDAY_WORD = re.compile("|".join(sorted(_WEEKDAY, key=len, reverse=True)))
_NO_WEEKDAYS = "it does not name weekdays, such as Mon Wed, MWF or Mo/Mi"
_WEEKDAY_RANGE = re.compile(r"([a-z]+)\.? ?(-| to | through | bis ) ?([a-z]+)\.?")


def moment(cell: str) -> datetime | None:
    try:
        stated = datetime.fromisoformat(cell) if cell else None
    except ValueError:
        raise InputError("it is not a time such as 2025-01-31T09:30:00Z") from None
    return stated and stated.replace(tzinfo=stated.tzinfo or UTC)


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """How a column writes dates such as 01/02/2024. None unless other dates in it show which way."""
    pairs = [found for cell in cells if (found := _EITHER_WAY.fullmatch(_TIME.sub("", cell.strip())))]
    day_first, month_first = (any(int(pair[place]) > 12 for pair in pairs) for place in (1, 2))
    return day_first if day_first != month_first else None


def day(cell: str, day_first: bool | None = None) -> date | None:
    if not cell:
        return None
    written = _TIME.sub("", unicodedata.normalize("NFKC", cell))
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", written):
        return _SPREADSHEET_EPOCH + timedelta(int(written[:5]))
    numbers = re.findall(r"\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", written))
    months = [_MONTH[word[:3]] for word in re.findall(r"[^\W\d]+", written.lower()) if word[:3] in _MONTH]
    if months:
        numbers.insert(1, str(months[0]))
    elif (pair := _EITHER_WAY.fullmatch(written)) and int(pair[1]) != int(pair[2]):
        if day_first is None and max(int(pair[1]), int(pair[2])) <= 12:
            raise InputError("the date is ambiguous: day or month may come first. Write it like 2025-01-31")
        if day_first is False or int(pair[2]) > 12:
            numbers[:2] = numbers[1::-1]
    try:
        year, month, day_of_month = numbers if numbers and len(numbers[0]) == 4 else numbers[::-1]
        century = (1900 if int(year) > 68 else 2000) if len(year) == 2 else 0
        if 1900 <= century + int(year) < 2200:
            return date(century + int(year), int(month), int(day_of_month))
    except (ValueError, OverflowError):
        pass
    raise InputError("it is not a date such as 2025-01-31")


def time_of_day(cell: str) -> str:
    """As `08:55`, from 8:55, 0855, 8.55, 8:55 AM, 14h or the fraction of a day that a spreadsheet holds."""
    written = fold(cell)
    if written in _NOT_SET:
        return ""
    if re.fullmatch(r"0[.,]\d+", written):
        minutes = round(float(written.replace(",", ".")) * 24 * 60)
    elif (clock := _CLOCK.fullmatch(written)) and int(clock[2] or 0) < 60 and not (clock[4] and int(clock[1]) > 12):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "p") if clock[4] else int(clock[1])
        minutes = round(60 * hour + int(clock[2] or 0) + float(clock[3] or 0) / 60)
    else:
        minutes = -1
    if not 0 <= minutes <= 24 * 60:
        raise InputError("it is not one time of day, such as 08:55 or 9:00 AM")
    if minutes in _SMALL_HOURS and not _MEANT_AT_NIGHT.fullmatch(written):
        raise InputError("it may be at night or in the afternoon. Write it like 13:30 or 1:30 PM, or like 1:30 AM")
    return f"{minutes // 60:02}:{minutes % 60:02}"


def weekdays(cell: str) -> str:
    """As `Mon Wed`, from MW, M/W, Mo/Mi, Monday and Wednesday, or a range such as Mon-Fri."""
    written = fold(cell)
    if written in _NOT_SET:
        return ""
    if (span := _WEEKDAY_RANGE.fullmatch(written)) and span[1] in _WEEKDAY and span[3] in _WEEKDAY:
        first, last = _WEEKDAY[span[1]], _WEEKDAY[span[3]]
        days = [(first + step) % 7 for step in range((last - first) % 7 + 1)]
        if len(days) == 3 and span[2] == "-":
            raise InputError("the dash may mean “and” or “through”. List each day")
    else:
        days = _listed_weekdays(written)
    return " ".join(WEEKDAYS[day] for day in sorted(set(days)))


def _listed_weekdays(written: str) -> list[int]:
    days: list[int] = []
    for part in re.findall(r"[^\W_]+", re.sub(r"\b(?:and|und)\b|(?<=day)s|(?<=tag)s", " ", written)):
        words = _WEEKDAY_WORD.findall(part)
        if "".join(words) != part:
            raise InputError(_NO_WEEKDAYS)
        for word in words:
            # In MTWTFSS the second T is Thursday, and the second S Sunday.
            is_second = word in ("t", "s") and bool(days) and days[-1] >= _WEEKDAY[word]
            days.append(_WEEKDAY[{"t": "th", "s": "su"}[word] if is_second else word])
    if not days:
        raise InputError(_NO_WEEKDAYS)
    return days
