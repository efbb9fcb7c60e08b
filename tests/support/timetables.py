"""Timetables for tests."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from recommendations.engine.tables import conform
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.timetable.spreading import Seats

COLUMNS = ["course_id", "kind", "section", "days", "starts", "ends", "seats", "starts_on", "ends_on"]
# The synthetic university's term to advise.
TERM = "Spring 2027"


def timetable_of(rows):
    return Timetable(conform("sections", pd.DataFrame([dict(zip(COLUMNS, row, strict=False)) for row in rows])))


def with_few_seats(tables):
    return replace(tables, sections=tables.sections.assign(seats=5.0))


def overfilled(tables, sets):
    """The courses that more of the `sets` have than there are free seats."""
    timetable = Timetable(tables.sections[tables.sections.term == TERM])
    left = Seats.of(tables, TERM).registrations.left_in_course
    return [c for c, count in Counter(c for own in sets for c in own).items() if count > left(timetable, c)]
