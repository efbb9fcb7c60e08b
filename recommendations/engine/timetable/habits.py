"""What students' records say of their sections: when they usually attend, and which they have registered for."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from recommendations.engine.tables import Tables
from recommendations.engine.timetable.section_codes import named_in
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
        for section in named_in(timetable(term), course_id, names).sections:
            for meeting in section.meetings:
                row[list(DayPart).index(meeting.day_part)] += DECAY ** terms.index(term) / len(section.meetings)
    np.add.at(counts, pd.Index(tables.students.student_id).get_indexer(records.student_id), parts[codes])
    return counts


def registered_sections(tables: Tables, term: str) -> np.ndarray:
    """For each student, pairs of a course id and the `sections` cell that holds for it in `term`.

    In a course over several terms they stay in their section, unless a later pair has a registration for another.
    """
    found = np.empty(len(tables.students), object)
    found.fill(())
    if not tables.sections.empty:
        records, long_courses = tables.records, tables.courses.course_id[tables.courses.spans_terms.fillna(1) > 1]
        running = records[records.course_id.isin(long_courses)]
        running = running[running.status == Status.IN_PROGRESS]
        records = pd.concat([running, records[(records.term == term) & (records.status == Status.REGISTERED)]])
        records = records[records.sections != ""]
        students = pd.Index(tables.students.student_id).get_indexer(records.student_id)
        for student, course_id, names in zip(students, records.course_id, records.sections, strict=True):
            found[student] += ((course_id, names),)
    return found
