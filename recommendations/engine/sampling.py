"""Random-looking numbers for drawing samples and folds of students, which follow from what their records hold.

A generator would deal out its numbers in the order of the student ids, so renaming the students would change the
advice, and one more student would redraw everyone's number. Here a changed result alters only that student's number.
"""

import numpy as np
from pandas.util import hash_array

from recommendations.engine.arrays import places
from recommendations.engine.history import History

# Where more students than this have the same records, they get different numbers, so that a sample can take some.
MANY_ALIKE = 10
# A regression with a few dozen weights learns no more from a term's further students, and only takes longer.
ENOUGH_STUDENTS = 5_000


def student_draws(history: History, with_grades: bool = True) -> np.ndarray:
    """A number from 0 to 1 for each student. Without `with_grades`, a grade matters only through its status."""
    records = history.records
    term = np.searchsorted(history.begun, records.term)
    grade = np.nan_to_num(records.quality * 1000, nan=-1).round() * with_grades
    content = _summed(records.student, _hashed(_course_hashes(history)[records.course], term, records.status, grade))
    programme_size = np.bincount(history.programme, history.last_term >= 0)[history.programme]
    hashes = _hashed(np.pad(content, (0, len(history) - len(content))), history.semester, history.outcome)

    _, kind, size = np.unique(hashes, return_inverse=True, return_counts=True)
    alike = np.flatnonzero(size[kind] > MANY_ALIKE)
    alike = alike[np.lexsort((programme_size[alike], kind[alike]))]
    turn = np.zeros(len(history), int)
    turn[alike] = places(kind[alike])
    return _as_share(_hashed(hashes, turn))


def course_draws(history: History) -> np.ndarray:
    """A number from 0 to 1 for each course, which follows from its credits and from when it was taken."""
    return _as_share(_course_hashes(history))


def redrawn(draws: np.ndarray, number: int) -> np.ndarray:
    """Further numbers from 0 to 1, unrelated to `draws` and to those for any other `number`."""
    return _as_share(_hashed(hash_array(draws), np.array([number])))


def in_sample(draws: np.ndarray, students: np.ndarray) -> np.ndarray:
    """Marks the rows of about `ENOUGH_STUDENTS` students, or of all if they are no more. `students` has each row's."""
    return redrawn(draws, -3)[students] * np.count_nonzero(np.bincount(students)) < ENOUGH_STUDENTS


def _course_hashes(history: History) -> np.ndarray:
    records, catalogue = history.records, history.catalogue
    terms = _summed(records.course, _hashed(np.searchsorted(history.begun, records.term) + 1))
    return _hashed(np.pad(terms, (0, catalogue.size - len(terms))), catalogue.credits.round())


def _hashed(*columns: np.ndarray) -> np.ndarray:
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        hashes = hash_array(hashes + column.astype(np.int64).view(np.uint64) + np.uint64(1))
    return hashes


def _summed(owners: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """One hash for all the rows of each owner. A sum is the same in whatever order the rows come."""
    sums = np.zeros(owners.max(initial=-1) + 1, np.uint64)
    np.add.at(sums, owners, hashes)
    return sums


def _as_share(hashes: np.ndarray) -> np.ndarray:
    return (hashes >> np.uint64(11)) / 2.0**53
