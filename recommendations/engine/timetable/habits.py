"""What students' records say of their sections: when they usually attend, and which they have registered for."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from recommendations.engine.tables import Tables
from recommendations.engine.timetable.sections import DayPart, Timetable
from recommendations.engine.vocabulary import Status

# People's jobs and duties change. So only this many terms count, each `DECAY` times as much as the one after it.
TERMS_REMEMBERED = 4
DECAY = 0.7


def attended_day_parts(
    tables: Tables, earlier_terms: Sequence[str], timetable: Callable[[str], Timetable]
) -> np.ndarray:
    """Students × `DayPart`: how many sections each student has attended at that time of day, recent ones counting most."""
    counts = np.zeros((len(tables.students), len(DayPart)), np.float32)
    terms = [term for term in reversed(earlier_terms[-2 * TERMS_REMEMBERED :]) if timetable(term)][:TERMS_REMEMBERED]
    if not terms:
        return counts
    records = tables.records
    records = records[records.term.isin(terms) & (records.sections != "") & (records.status != Status.REGISTERED)]
    # Many students attend the same sections, which are looked up once.
    codes, attended = pd.MultiIndex.from_frame(records[["term", "course_id", "sections"]]).factorize()
    parts = np.zeros((len(attended), len(DayPart)), np.float32)
    for row, (term, course_id, names) in zip(parts, attended, strict=True):
        for section in timetable(term).named(course_id, names.split()):
            for meeting in section.meetings:
                row[list(DayPart).index(meeting.day_part)] += DECAY ** terms.index(term) / len(section.meetings)
    np.add.at(counts, pd.Index(tables.students.student_id).get_indexer(records.student_id), parts[codes])
    return counts


def registered_sections(tables: Tables, term: str) -> np.ndarray:
    """For each student, a set of the course ids and section names for which they are registered in `term`."""
    found = np.full(len(tables.students), frozenset(), object)
    if not tables.sections.empty:
        records = tables.records
        records = records[(records.term == term) & (records.status == Status.REGISTERED) & (records.sections != "")]
        students = pd.Index(tables.students.student_id).get_indexer(records.student_id)
        for student, course_id, names in zip(students, records.course_id, records.sections, strict=True):
            found[student] |= {(course_id, name) for name in names.split()}
    return found
