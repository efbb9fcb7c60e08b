"""Stores a run's demand forecast, from the chances that each student's advice carries."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from recommendations.engine import pipeline
from recommendations.engine.demand.packing import unpacked
from recommendations.engine.demand.pairs import pairs_to_keep_apart
from recommendations.engine.timetable.seating import SEAT_MARKS
from recommendations.runs import bulk
from recommendations.runs.models import CourseDemand, CoursePair, Run

PAIRS_KEPT = 20


def needs_by_student(courses: pd.DataFrame) -> dict[str, list[str]]:
    """From `Advice.courses`: what each student must take now to graduate on time, or must take and is kept out of."""
    kept_out = courses.filter(SEAT_MARKS).any(axis=1) & courses.required
    needed = courses[(courses.terms_lost > 0) | (courses.clashes_with != "") | (courses.instead_of != "") | kept_out]
    needs = defaultdict(list)
    for student_id, course_id in zip(needed.student_id.tolist(), needed.course_id.tolist(), strict=True):
        needs[student_id].append(course_id)
    return needs


def store(run: Run, models: pipeline.Models) -> None:
    columns = ["programme", "semester", "take_chances", "needs"]
    rows = run.advice.order_by("student_id").values_list(*columns)
    students = pd.DataFrame(rows, columns=columns)
    bulk.insert(_courses(run, models, students))
    bulk.insert(_pairs(run, models.basis["coverage"]["courses"], students))


def _courses(run: Run, models: pipeline.Models, students: pd.DataFrame) -> list[CourseDemand]:
    demand = pipeline.forecast_demand(models, students)
    courses = {row["course_id"]: CourseDemand(run=run, **row) for row in demand.courses.to_dict("records")}
    for course_id, programme, expected in demand.programmes.itertuples(index=False):
        courses[course_id].by_programme[programme] = expected
    own_needs = zip(students.programme.tolist(), students.needs.tolist(), strict=True)
    needing = Counter((course_id, programme) for programme, needs in own_needs for course_id in needs)
    for (course_id, programme), count in needing.items():
        nobody_expected = CourseDemand(run=run, course_id=course_id, expected=0, low=0, high=0)
        courses.setdefault(course_id, nobody_expected).needed_by[programme] = count
    return list(courses.values())


def _pairs(run: Run, course_ids: list[str], students: pd.DataFrame) -> list[CoursePair]:
    chances = unpacked(students.take_chances.tolist(), len(course_ids))
    groups = students.groupby("programme").indices | {"": np.arange(len(students))}
    return [
        CoursePair(run=run, programme=programme, **pair._asdict())
        for programme, rows in groups.items()
        for pair in pairs_to_keep_apart(chances[rows], students.needs.iloc[rows], course_ids, PAIRS_KEPT)
    ]
