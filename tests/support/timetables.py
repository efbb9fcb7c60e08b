"""Timetables for tests."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from recommendations.engine.tables import conform
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.timetable.spreading import Seats
from tests.support.university import make_tables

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


def with_rival_courses(seats_in_a=""):
    """Synthetic cohorts who choose in their second semester. In 2026.1 the two favourites A and B meet at one hour."""
    terms, random = ["2024.1", "2024.2", "2025.1", "2025.2", "2026.1"], np.random.default_rng(0)
    uptake = {"A": 0.95, "B": 0.7, "C": 0.9, "D": 0.35, "E": 0.2}
    days = {"A": "Mon", "B": "Mon", "C": "Tue", "D": "Wed", "E": "Thu"}
    students, records = [], []
    for start, number in product(range(4), range(80)):
        name, has_finished = f"S{start}-{number}", start < 3
        students.append(f"{name},CS,{terms[start]}," + (f"graduated,{terms[start + 1]}" if has_finished else ","))
        records += [f"{name},{terms[start]},{course},7,passed" for course in ("I1", "I2", "I3")]
        chosen = [course for course, share in uptake.items() if has_finished and random.random() < share]
        records += [f"{name},{terms[start + 1]},{course},7,passed" for course in chosen]
    sections = [f"2026.1,{c},1,{day},08:00,10:00,{seats_in_a if c == 'A' else ''}" for c, day in days.items()]
    tables = {
        "terms": ["term", *terms],
        "courses": ["course_id,credits,prerequisites", "I1,6,", "I2,6,", "I3,6,", *(f"{c},6,I1" for c in uptake)],
        "students": ["student_id,programme,start_term,outcome,outcome_term", *students],
        "records": ["student_id,term,course_id,grade,status", *records],
        "sections": ["term,course_id,section,days,starts,ends,seats", *sections],
    }
    return make_tables(**{name: "\n".join(rows) for name, rows in tables.items()})
