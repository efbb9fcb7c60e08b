"""The table of running totals as arrays, numbered as in `rows.py`. A *day* counts from 1970."""

from datetime import date, datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommendations.engine.arrays import encode
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.tables import Tables
from recommendations.engine.terms import Calendar


class Totals(NamedTuple):
    """Sorted by student, term, course and day. What a row does not state is NaN."""

    student: np.ndarray
    term: np.ndarray
    course: np.ndarray
    day: np.ndarray
    # The grade so far, from 0 (worst) to 1 (best).
    quality: np.ndarray
    hidden: np.ndarray
    # Pieces of work that were due and not handed in.
    missed: np.ndarray
    # Days since the student last opened the course.
    days_away: np.ndarray


def day_of(when: date) -> int:
    return int(np.datetime64(when, "D").astype(int))


def read_totals(tables: Tables, catalogue: Catalogue, calendar: Calendar, now: int) -> Totals:
    """The totals that were known before the term at position `now` began, and that are not dated in the future."""
    frame, scale = tables.running_totals, tables.institution.scale
    students = {name: row for row, name in enumerate(tables.students.student_id.tolist())}
    # Rounded, so that a mirrored scale gives the very same numbers.
    quality = {grade: round(scale.quality(scale.points(grade)), 6) for grade in frame.grade.unique().tolist()}
    totals = Totals(
        encode(frame.student_id, students),
        encode(frame.term, calendar.position, now),
        encode(frame.course_id, catalogue.index),
        _days(frame.as_of).astype(np.int32),
        encode(frame.grade, quality, np.nan, np.float32).clip(0, 1),
        frame.hidden.to_numpy(),
        frame.missed.to_numpy(np.float32),
        (_days(frame.as_of) - _days(frame.last_access)).astype(np.float32),
    )
    begins = calendar.terms[now].starts_on
    last_day = min(day_of(datetime.now().astimezone().date()), day_of(begins or date.max) - 1)
    known = np.flatnonzero((totals.term < now) & (totals.course >= 0) & (totals.day <= last_day))
    # The table is sorted by course and date within each term already, but its terms are in the order of their names.
    order = known[np.lexsort((totals.term[known], totals.student[known]))]
    return Totals(*(column[order] for column in totals))


def _days(dates: pd.Series) -> np.ndarray:
    return (dates.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D")
