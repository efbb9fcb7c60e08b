"""The facts about a student's own record and rules that go into each row of `Advice.courses`."""

from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.arrays import marked_cells, ranges
from recommendations.engine.catalogue import Availability
from recommendations.engine.circuit import Circuit
from recommendations.engine.degrees.overview import Overview
from recommendations.engine.eligibility import IF_PASSED, MET, Eligibility
from recommendations.engine.expressions import written
from recommendations.engine.reasons import SEPARATOR


def texts(names: list[str], codes: np.ndarray) -> Any:
    """A text column from positions in `names`, without a Python object per cell."""
    return pd.array(names, dtype="str").take(codes)


def own_facts(
    eligibility: Eligibility, requirements: Overview, students: np.ndarray, courses: np.ndarray
) -> dict[str, Any]:
    history, catalogue = eligibility.history, eligibility.catalogue
    attempts, availability = eligibility.attempts[students, courses], eligibility.availability[courses]
    passed_by, passed = marked_cells(eligibility.passed)
    by_department = np.zeros((len(history), len(catalogue.departments)), np.int16)
    np.add.at(by_department, (passed_by, catalogue.department[passed]), np.int16(1))
    by_department[:, 0] = 0
    if_retake = (eligibility.taking & ~eligibility.eligible)[students, courses]
    return {
        "semester": history.semester[students].astype(np.int16),
        "attempts": attempts,
        "last_attempt": attempts.astype(int) + if_retake + 1 == catalogue.max_attempts[courses],
        "if_retake": if_retake,
        "required": requirements.required[students, courses],
        "requirement": texts(requirements.names, requirements.group[students, courses]),
        "plan_semester": catalogue.curricula.semester[history.versions[students, 0], courses].clip(0),
        "department_passed": by_department[students, catalogue.department[courses]],
        "usually_offered": availability == Availability.USUALLY,
        "offer_unknown": availability == Availability.UNKNOWN,
        **_conditions(eligibility, students, courses),
    }


def _conditions(eligibility: Eligibility, students: np.ndarray, courses: np.ndarray) -> dict[str, Any]:
    """`Eligibility.conditions`, asked only once for all the students who meet a course's rules in the same way."""
    catalogue = eligibility.catalogue
    asked = np.flatnonzero(
        (eligibility.prerequisite_level[students, courses] < MET) | catalogue.corequisite_circuit.stated[courses]
    )
    student, course = students[asked], courses[asked]
    cases = zip(
        course.tolist(),
        eligibility.waived[student, course].tolist(),
        _states(eligibility, catalogue.prerequisite_circuit, student, course),
        _states(eligibility, catalogue.corequisite_circuit, student, course),
        strict=True,
    )
    first_of_case: dict[tuple, int] = {}
    examples, alike = np.unique(
        np.array([first_of_case.setdefault(case, pair) for pair, case in enumerate(cases)], int), return_inverse=True
    )
    found = list(map(eligibility.conditions, course[examples].tolist(), student[examples].tolist()))
    codes = np.zeros(len(students), int)
    codes[asked] = alike + 1
    cells = {
        "depends_on": [SEPARATOR.join(own.depends_on) for own in found],
        "pending": [written(own.pending) for own in found],
        "unknown": [SEPARATOR.join(own.unknown) for own in found],
        "together": [written(own.together) for own in found],
    }
    return {name: texts(["", *column], codes) for name, column in cells.items()}


def _states(eligibility: Eligibility, circuit: Circuit, students: np.ndarray, courses: np.ndarray) -> list[bytes]:
    """For each pair, all that `Eligibility.conditions` can depend on among the conditions of the course's rule."""
    size = eligibility.catalogue.size
    starts = np.searchsorted(circuit.owners, courses)
    lengths = np.searchsorted(circuit.owners, courses, "right") - starts
    leaf, student = circuit.leaves[ranges(starts, lengths)], np.repeat(students, lengths)
    level, course = eligibility.leaf_level[student, leaf], leaf.clip(max=size - 1)
    # Credits, a minimum grade and a course taken under another code rest on whatever the student is taking.
    indirect = (leaf >= size) | eligibility.catalogue.equivalent_circuit.stated[course]
    taking = pd.factorize(pd.Series(map(tuple, eligibility.in_progress), dtype=object))[0] + 1
    states = np.column_stack(
        [level, eligibility.in_hand[student, leaf], taking[student] * (indirect & (level == IF_PASSED))]
    ).astype(np.int32)
    return [states[end - length : end].tobytes() for end, length in zip(lengths.cumsum(), lengths, strict=True)]
