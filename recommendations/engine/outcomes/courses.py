"""How hard each course is, allowing for who took it."""

from collections.abc import Iterator

import numpy as np

from recommendations.engine.history import History
from recommendations.engine.rows import Records
from recommendations.engine.storage import State

PASS, GRADE = "pass", "grade"
# What a term's results count for, against those of the term after it.
DECAY = 0.9
# Estimates are shrunk as if there were this many more results at the usual level.
SHRINK_BIAS, SHRINK_STUDENT, SHRINK_COURSE, SHRINK_DEPARTMENT = 3, 2, 6, 15
# One class shares a teacher and an exam, so however large it is, it counts as at most this many results.
CLASS_WORTH = 30
ROUNDS = 4


def targets(records: Records) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """For passing and for grades: which records have a result, and their values from 0 to 1."""
    yield PASS, records.settled, records.passed.astype(float)
    yield GRADE, records.settled & ~np.isnan(records.quality), np.nan_to_num(records.quality).astype(float)


def shrunk_mean(keys: np.ndarray, values: np.ndarray, size: int, shrink: float = SHRINK_BIAS) -> np.ndarray:
    return np.bincount(keys, values, size) / (np.bincount(keys, minlength=size) + shrink)


def course_levels(history: History, before: int) -> State:
    """What the results before a term say of each course. A target that has no results is left out.

    `level` is what an ordinary student can expect, and `plain` the baseline's overall mean plus course bias.
    """
    records, size = history.records, history.catalogue.size
    state: State = {}
    for name, known, values in targets(records):
        known = known & (records.term < before)
        if known.any():
            student, course, values = records.student[known], records.course[known], values[known]
            age = np.searchsorted(history.past_terms, np.arange(history.now), "right")[records.term[known]]
            state[name] = _levels(history, student, course, age.max() - age, values)
            state[name]["plain"] = values.mean() + shrunk_mean(course, values - values.mean(), size)
    return state


def _levels(history: History, student: np.ndarray, course: np.ndarray, age: np.ndarray, values: np.ndarray) -> State:
    size, department, span = history.catalogue.size, history.catalogue.department, int(age.max()) + 1
    # A class is a course in one term.
    in_class = course * span + age
    heads = np.bincount(in_class, minlength=size * span).reshape(size, span)
    recency, trust = DECAY ** np.arange(span), heads / (heads + CLASS_WORTH)
    worth = recency * trust * CLASS_WORTH
    evidence, mean = worth.sum(1), float(np.average(values, weights=recency[age]))
    open_share = SHRINK_COURSE / (evidence + SHRINK_COURSE)
    ability: np.ndarray = np.zeros(len(history))
    for _ in range(ROUNDS):
        sums = np.bincount(in_class, values - mean - ability[student], size * span)
        found = sums.reshape(size, span) / heads.clip(min=1)
        total = (worth * found).sum(1)
        usual = np.bincount(department, total * open_share) / (
            np.bincount(department, evidence * open_share) + SHRINK_DEPARTMENT
        )
        effect = (total + SHRINK_COURSE * usual[department]) / (evidence + SHRINK_COURSE)
        of_class = effect[:, None] + trust * (found - effect[:, None])
        ability = shrunk_mean(student, values - mean - of_class.ravel()[in_class], len(history), SHRINK_STUDENT)
    class_size = (heads * recency).sum(1) / ((heads > 0) * recency).sum(1).clip(min=1e-9)
    return {"mean": mean, "level": mean + effect, "evidence": evidence, "class_size": class_size}
