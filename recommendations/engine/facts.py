"""The facts about a student's own record and rules that go into each row of `Advice.courses`."""

from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.arrays import ranges
from recommendations.engine.catalogue import Availability
from recommendations.engine.circuit import Circuit
from recommendations.engine.eligibility import IF_PASSED, MET, Eligibility
from recommendations.engine.expressions import named_courses
from recommendations.engine.reasons import SEPARATOR
from recommendations.engine.requirements import OpenRequirements
from recommendations.engine.rows import IN_PROGRESS


def texts(names: list[str], codes: np.ndarray) -> Any:
    """A text column from positions in `names`, without a Python object per cell."""
    return pd.array(names, dtype="str").take(codes)


def own_facts(
    eligibility: Eligibility, requirements: OpenRequirements, students: np.ndarray, courses: np.ndarray
) -> dict[str, Any]:
    history, catalogue = eligibility.history, eligibility.catalogue
    attempts, availability = eligibility.attempts[students, courses], eligibility.availability[courses]
    passed_by, passed = np.nonzero(eligibility.passed.T)[::-1]
    by_department = np.zeros((len(history), len(catalogue.departments)), np.int16)
    np.add.at(by_department, (passed_by, catalogue.department[passed]), np.int16(1))
    by_department[:, 0] = 0
    return {
        "semester": history.semester[students].astype(np.int16),
        "attempts": attempts,
        "last_attempt": attempts.astype(int) + 1 == catalogue.institution.max_attempts,
        "required": requirements.required[students, courses],
        "requirement": texts(requirements.names, requirements.group[students, courses]),
        "plan_semester": catalogue.curricula.semester[history.versions[students, 0], courses].clip(0),
        "department_passed": by_department[students, catalogue.department[courses]],
        "usually_offered": availability == Availability.USUALLY,
        "offer_unknown": availability == Availability.UNKNOWN,
        **_conditions(eligibility, students, courses),
    }


def _conditions(eligibility: Eligibility, students: np.ndarray, courses: np.ndarray) -> dict[str, Any]:
    """`Eligibility.conditions`, asked once for all the students who stand alike towards a course's rules."""
    catalogue = eligibility.catalogue
    asked = np.flatnonzero(
        (eligibility.prerequisite_level[students, courses] < MET) | catalogue.corequisite_circuit.stated[courses]
    )
    student, course = students[asked], courses[asked]
    case = pd.util.hash_array(course * 2 + eligibility.waived[student, course])
    for circuit in (catalogue.prerequisite_circuit, catalogue.corequisite_circuit):
        case = pd.util.hash_array(case + _leaf_states(eligibility, circuit, student, course))
    _, examples, alike = np.unique(case, return_index=True, return_inverse=True)
    found = list(map(eligibility.conditions, course[examples].tolist(), student[examples].tolist()))
    codes = np.zeros(len(students), int)
    codes[asked] = alike + 1
    lists = {
        "depends_on": [depends_on for depends_on, _, _ in found],
        "unknown": [unknown for _, unknown, _ in found],
        "together": [tuple(dict.fromkeys(named_courses(together))) if together else () for _, _, together in found],
    }
    return {name: texts(["", *map(SEPARATOR.join, cells)], codes) for name, cells in lists.items()}


def _leaf_states(eligibility: Eligibility, circuit: Circuit, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
    """A number per pair that differs wherever the student stands differently towards a leaf of the course's rule."""
    records, size = eligibility.history.records, eligibility.catalogue.size
    starts = np.searchsorted(circuit.owners, courses)
    lengths = np.searchsorted(circuit.owners, courses, "right") - starts
    pair, leaf = np.repeat(np.arange(len(courses)), lengths), circuit.leaves[ranges(starts, lengths)]
    student, course = students[pair], leaf.clip(max=size - 1)
    level = eligibility.leaf_level[student, leaf]
    state = pd.util.hash_array((leaf * 4 + level) * 2 + eligibility.registered[student, course] + 1)

    # Credits, and a course taken under another code, rest on whatever else the student is taking.
    taking = records.status == IN_PROGRESS
    marks = np.zeros(len(eligibility.history), np.uint64)
    np.add.at(marks, records.student[taking], pd.util.hash_array(records.course[taking].astype(np.int64) + 1))
    indirect = (level == IF_PASSED) & ((leaf >= size) | eligibility.catalogue.equivalent_circuit.stated[course])
    total = np.zeros(len(courses), np.uint64)
    np.add.at(total, pair, state + marks[student] * indirect)
    return total
