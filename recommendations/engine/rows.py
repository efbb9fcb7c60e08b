"""The students' own tables as arrays of whole numbers.

A *student* is a row number, a *term* a position in the calendar, and a *course* a position in the catalogue.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from recommendations.engine.arrays import encode, places, ranges
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.tables import Tables
from recommendations.engine.timetable import habits
from recommendations.engine.totals import Totals
from recommendations.engine.vocabulary import Outcome, Status, WaiverKind

PASSED, TRANSFER, FAILED, ABSENT, WITHDRAWN, UNKNOWN, IN_PROGRESS, REGISTERED = range(8)
NO_OUTCOME, GRADUATED, LEFT, ON_LEAVE = range(4)
STATUSES = (
    *(Status.PASSED, Status.TRANSFER, Status.FAILED, Status.ABSENT),
    *(Status.WITHDRAWN, Status.UNKNOWN, Status.IN_PROGRESS, Status.REGISTERED),
)
OUTCOMES = ("", Outcome.GRADUATED, Outcome.LEFT, Outcome.ON_LEAVE)
WAIVERS = tuple(WaiverKind)
# A term later than any other.
NEVER = 30_000


class Records(NamedTuple):
    """Sorted by student, term and attempt. A transfer without a term is in the calendar's first.

    A grade is there twice: as `points` on the institution's scale, and as `quality` from 0 (worst) to 1 (best). Both
    are NaN without one. `credits` are the record's own, or else the catalogue's.
    """

    student: np.ndarray
    term: np.ndarray
    course: np.ndarray
    status: np.ndarray
    quality: np.ndarray
    points: np.ndarray
    credits: np.ndarray

    @property
    def passed(self) -> np.ndarray:
        """Passed here, or transferred."""
        return self.status <= TRANSFER

    @property
    def failed(self) -> np.ndarray:
        """Failed or absent: what uses up an attempt."""
        return (self.status == FAILED) | (self.status == ABSENT)

    @property
    def attended(self) -> np.ndarray:
        """Taken here, whatever came of it."""
        return self.status != TRANSFER

    @property
    def settled(self) -> np.ndarray:
        """Taken here, with a known result. Only these can be labels for passing."""
        return self.attended & (self.status <= WITHDRAWN)


class Waivers(NamedTuple):
    """Sorted by student. `kind` is a position in `WAIVERS`; `replaces` is a course or -1."""

    student: np.ndarray
    course: np.ndarray
    kind: np.ndarray
    replaces: np.ndarray


class Students(NamedTuple):
    """A row per student, as the institution states it: `History` says what was known as of a term.

    `programmes`, `entered` and `until` have a column per enrolment in a programme, oldest first. The first column is
    the programme of the students table, which holds only while no other has begun.
    """

    ids: np.ndarray
    start: np.ndarray
    # False where the start is only a guess from the first record.
    start_stated: np.ndarray
    outcome: np.ndarray
    outcome_term: np.ndarray
    no_risk: np.ndarray
    no_training: np.ndarray
    programmes: np.ndarray
    entered: np.ndarray
    until: np.ndarray
    # The requirements that staff have ticked, as a frozenset of (programme, requirement).
    approvals: np.ndarray
    # For the choice of sections: see `timetable.habits`.
    attended_day_parts: np.ndarray
    registered_sections: np.ndarray


Rows = TypeVar("Rows", Records, Waivers, Students, Totals)
Owned = TypeVar("Owned", Records, Waivers, Totals)


def take(rows: Rows, which: np.ndarray) -> Rows:
    """The rows that a mask or an array of positions picks."""
    positions = np.flatnonzero(which) if which.dtype == bool else which
    return type(rows)(*(column.take(positions, axis=0) for column in rows))


def of_students(rows: Owned, students: np.ndarray) -> Owned:
    """The rows of `students`, who are numbered afresh in the order given."""
    students = students.astype(rows.student.dtype)
    starts = np.searchsorted(rows.student, students)
    lengths = np.searchsorted(rows.student, students, "right") - starts
    numbers = np.repeat(np.arange(len(students), dtype=np.int32), lengths)
    return take(rows, ranges(starts, lengths))._replace(student=numbers)


def read_rows(
    tables: Tables, catalogue: Catalogue, terms: Mapping[str, int], now: int
) -> tuple[Students, Records, Waivers]:
    ids = tables.students.student_id.tolist()
    index = {student_id: student for student, student_id in enumerate(ids)}
    records = _records(tables, catalogue, index, terms)
    frame = tables.waivers
    waivers = Waivers(
        encode(frame.student_id, index),
        encode(frame.course_id, catalogue.index),
        encode(frame.kind, _positions(WAIVERS)),
        encode(frame.replaces, catalogue.index),
    )
    order = np.argsort(waivers.student, kind="stable")
    return (
        _students(tables, catalogue, index, terms, records, now),
        records,
        take(waivers, order[waivers.course[order] >= 0]),
    )


def _records(tables: Tables, catalogue: Catalogue, index: Mapping[str, int], terms: Mapping[str, int]) -> Records:
    frame, scale = tables.records, tables.institution.scale
    course = encode(frame.course_id, catalogue.index)
    status = encode(frame.status, _positions(STATUSES), UNKNOWN, np.int8)
    points = encode(frame.grade, {grade: scale.points(grade) for grade in frame.grade.unique().tolist()}, np.nan, float)
    points[status >= UNKNOWN] = np.nan
    # Some registrars write 0 credits for what was not passed. The attempt still has the course's weight.
    stated = frame.credits.to_numpy()
    own = (stated > 0) | ((stated == 0) & (status <= TRANSFER))
    records = Records(
        encode(frame.student_id, index),
        encode(frame.term, {"": 0, **terms}, NEVER),
        course,
        status,
        # Rounded, so that a mirrored scale gives the very same numbers.
        scale.quality(points).round(6).astype(np.float32).clip(0, 1),
        points,
        np.where(own, stated, np.append(catalogue.credits, 0)[course]),
    )
    # The table is sorted by course and attempt within a term, and a stable sort keeps that.
    order = np.argsort(records.student.astype(np.int64) << 16 | records.term, kind="stable")
    return take(records, order[course[order] >= 0])


def _students(
    tables: Tables, catalogue: Catalogue, index: Mapping[str, int], terms: Mapping[str, int], records: Records, now: int
) -> Students:
    frame, count = tables.students, len(index)
    attended = records.attended & (records.status != REGISTERED)
    first, last = np.full(count, NEVER, np.int32), np.full(count, -1, np.int32)
    np.minimum.at(first, records.student[attended], records.term[attended])
    np.maximum.at(last, records.student[attended], records.term[attended])
    listed = encode(frame.programme, catalogue.programme_index, 0)

    enrolments = tables.programmes
    student, programme = (
        encode(enrolments.student_id, index),
        encode(enrolments.programme, catalogue.programme_index, 0),
    )
    entered, until = encode(enrolments.from_term, terms), encode(enrolments.until_term, terms, NEVER)

    # Where no start is stated, the student began with their first record or entry to a programme. With neither they
    # begin now, unless they have no programme and only later records, from which nobody could have known of them.
    start = encode(frame.start_term, terms, NEVER)
    guess = np.where(first < now, first, np.where((first == NEVER) | (listed > 0), now, NEVER))
    entry = np.full(count, NEVER, np.int32)
    np.minimum.at(entry, student[entered >= 0], entered[entered >= 0])
    start_stated = (start < NEVER) | (entry < NEVER)
    start = np.where(
        start < NEVER, start, np.where(first < now, np.minimum(first, entry), np.where(entry < NEVER, entry, guess))
    )
    start = np.where(first < now, np.minimum(start, first), start)

    order = np.lexsort((programme == listed[student], entered, student))
    student, column = student[order], places(student[order]) + 1
    shape = (count, column.max(initial=0) + 1)
    programmes, begins, ends = np.zeros(shape, np.int32), np.full(shape, NEVER, np.int32), np.full(shape, -1, np.int32)
    programmes[:, 0], begins[:, 0] = listed, start
    programmes[student, column], ends[student, column] = programme[order], until[order]
    begins[student, column] = np.where(entered[order] < 0, start[student], entered[order])

    outcome_term = encode(frame.outcome_term, terms)
    return Students(
        np.array(list(index), object),
        start,
        start_stated,
        encode(frame.outcome, _positions(OUTCOMES), NO_OUTCOME, np.int8),
        np.where(outcome_term < 0, last, outcome_term),
        frame.no_risk.to_numpy(),
        frame.no_training.to_numpy(),
        programmes,
        begins,
        ends,
        _approvals(tables, index),
        habits.attended_day_parts(tables, list(terms)[:now], catalogue.timetable),
        habits.registered_sections(tables, list(terms)[now]),
    )


def _approvals(tables: Tables, index: Mapping[str, int]) -> np.ndarray:
    approvals, frame = np.full(len(index), frozenset(), object), tables.approvals
    for student_id, programme, requirement in zip(frame.student_id, frame.programme, frame.requirement, strict=True):
        approvals[index[student_id]] |= {(programme, requirement)}
    return approvals


def _positions(words: tuple[str, ...]) -> dict[str, int]:
    return {str(word): position for position, word in enumerate(words)}
