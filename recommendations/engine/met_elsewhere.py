"""Prerequisites that are not on record: those that a student must have met elsewhere, and those that are unknown."""

import numpy as np

from recommendations.engine.arrays import firsts, marked_cells
from recommendations.engine.expressions import Credits, Needs
from recommendations.engine.rows import UNKNOWN
from recommendations.engine.rule_facts import FactMaker


def beyond_the_records(
    maker: FactMaker, if_passed: np.ndarray, alike: np.ndarray, registered: np.ndarray, waived: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Two arrays of facts: what must have been met elsewhere, and what the records can neither confirm nor deny."""
    history, catalogue, records = maker.history, maker.catalogue, maker.history.records
    recorded = maker.marks(records.student, records.course)
    unrecorded = ~(recorded | maker.equivalents_of(recorded) | registered)
    # An unknown result says nothing once the student has taken the course again.
    latest = history.by_course[::-1]
    latest = latest[firsts(records.student[latest], records.course[latest])]
    latest = latest[records.status[latest] == UNKNOWN]
    unknown = maker.marks(records.student[latest], records.course[latest]) | alike
    unknown |= unrecorded & history.truncated
    for rule, leaf in catalogue.other_leaves.items():
        # Nothing can be known of a course outside the catalogue.
        unrecorded[leaf] = unknown[leaf] = isinstance(rule, Needs) and not rule.min_grade
        if not isinstance(rule, Needs):
            unknown[leaf] = history.truncated | (isinstance(rule, Credits) and not catalogue.credits_known.any())

    admitted = recorded & ~waived
    elsewhere = _met_elsewhere(maker, admitted, if_passed, unrecorded, waived)
    if (doubtful := _doubtful(maker, elsewhere, if_passed, admitted)).any():
        unknown |= elsewhere
        elsewhere = _met_elsewhere(maker, admitted, if_passed, unrecorded & ~doubtful, waived)
    for rows in maker.graded_leaves.values():
        graded, plain = list(rows), list(rows.values())
        elsewhere[graded], unknown[graded] = elsewhere[plain], unknown[plain] & ~if_passed[plain]
    return elsewhere, unknown


def _doubtful(maker: FactMaker, elsewhere: np.ndarray, if_passed: np.ndarray, admitted: np.ndarray) -> np.ndarray:
    """The required courses among `elsewhere` that were only one of several ways to be admitted.

    With the rule `A OR B`, the student may have had B. Then A is still to take, and must not drop out of sight.
    """
    catalogue, circuit, doubtful = maker.catalogue, maker.catalogue.prerequisite_circuit, np.zeros_like(elsewhere)
    course, student = marked_cells(elsewhere[: catalogue.size])
    if not len(course):
        # Most students have no such course, and `required` reads the rules of every programme.
        return doubtful
    required = catalogue.curricula.required[maker.history.versions[student], course[:, None]].any(axis=1)
    course, student = course[required], student[required]
    for start in range(0, len(course), catalogue.block_size):
        some = slice(start, start + catalogue.block_size)
        courses, students = course[some], student[some]
        # One column for each such pair: the student's facts, with and without the course under all its codes.
        granted = (if_passed | elsewhere)[:, students]
        without = granted & ~(_codes_of(maker, courses) & ~if_passed[:, students])
        explained = (admitted | elsewhere)[: catalogue.size, students] & circuit.holds(granted)
        spare = ~(explained & ~circuit.holds(without)).any(axis=0)
        doubtful[courses[spare], students[spare]] = True
    return doubtful | maker.equivalents_of(doubtful)


def _codes_of(maker: FactMaker, courses: np.ndarray) -> np.ndarray:
    """Facts with a column for each of `courses`, which marks it and whatever stands in for it."""
    codes = np.zeros((maker.shape[0], len(courses)), bool)
    codes[courses, np.arange(len(courses))] = True
    stand_ins = maker.catalogue.equivalent_circuit.lacking(np.zeros_like(codes), codes)
    return codes | stand_ins | maker.equivalents_of(codes)


def _met_elsewhere(
    maker: FactMaker, admitted: np.ndarray, if_passed: np.ndarray, unrecorded: np.ndarray, waived: np.ndarray
) -> np.ndarray:
    """The unrecorded prerequisites of the courses that students were admitted to, and theirs in turn."""
    elsewhere = np.zeros_like(if_passed)
    while (more := maker.catalogue.prerequisite_circuit.lacking(if_passed, admitted) & unrecorded & ~elsewhere).any():
        elsewhere |= more
        admitted = more & ~waived
    return elsewhere
