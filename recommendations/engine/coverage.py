"""Which terms, courses and programmes the records cover. Pages need it, and cannot tell it from one student's rows."""

from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd

from recommendations.engine.tables import Tables
from recommendations.engine.vocabulary import Status


class Coverage(TypedDict):
    """Plain JSON, which names no student. A run keeps it as `Advice.card["coverage"]`."""

    # The terms that have begun, in order.
    terms: list[str]
    # The number of records in each. Runs of release 1.0.0 did not keep it.
    sizes: NotRequired[dict[str, int]]
    courses: list[str]
    # For each course, a hexadecimal number whose bit i is set if somebody took the course in `terms[i]`.
    taught: list[str]
    # The first is "", for students without a programme.
    programmes: list[str]


def coverage_of(tables: Tables, term: str | None = None) -> Coverage:
    """The coverage of the records before `term`, or of all of them."""
    calendar = tables.calendar.including(term) if term else tables.calendar
    past = calendar.names[: calendar.position[term]] if term else calendar.names
    records, students = tables.records, tables.students
    attended = records.term.isin(past) & ~records.status.isin([Status.REGISTERED, Status.TRANSFER])
    terms = sorted(records.term[attended].unique().tolist(), key=calendar.position.__getitem__)
    if students.no_training.any():
        attended &= ~records.student_id.isin(students.student_id[students.no_training])
    bits = {name: 1 << place for place, name in enumerate(terms)}
    taught = dict.fromkeys(tables.courses.course_id.tolist(), 0)
    (term_codes, term_names), (course_codes, course_ids) = pd.factorize(records.term), pd.factorize(records.course_id)
    seen = np.zeros((len(term_names), len(course_ids)), bool)
    seen[term_codes[attended], course_codes[attended]] = True
    sizes = np.bincount(term_codes[attended], minlength=len(term_names))
    for name, row in zip(term_names.tolist(), seen, strict=True):
        for course_id in course_ids[row].tolist():
            taught[course_id] = taught.get(course_id, 0) | bits[name]
    return {
        "terms": terms,
        "sizes": {name: int(size) for name, size in zip(term_names.tolist(), sizes, strict=True) if size},
        "courses": list(taught),
        "taught": [f"{mask:x}" for mask in taught.values()],
        "programmes": programmes_of(tables),
    }


def programmes_of(tables: Tables) -> list[str]:
    frames = (tables.students, tables.programmes, tables.curriculum, tables.requirements, tables.rules, tables.degrees)
    return sorted({"", *(name for frame in frames for name in frame.programme.unique().tolist())})
