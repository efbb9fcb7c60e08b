"""Which stored record each row of a file speaks of, and which of the two prevails."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from recommendations.engine.schema import MOODLE, REGISTRAR, TABLES
from recommendations.engine.vocabulary import Status
from recommendations.records.files import cells
from recommendations.records.files.checking import DERIVED, ENROLMENT
from recommendations.records.importing.positions import positions_among

PENDING = [Status.IN_PROGRESS.value, Status.REGISTERED.value]
UNDECIDED = [*PENDING, Status.UNKNOWN.value]
DECIDED = [Status.PASSED.value, Status.FAILED.value]


def match_attempts(given: pd.DataFrame, stored: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The given records, each with its `attempt`, and the position of the stored record that each replaces, or -1."""
    if "attempt" not in given:
        # A file that does not number attempts speaks of the latest.
        attempts = stored.attempt.to_numpy(int)
        order = np.argsort(attempts, kind="stable")
        latest = positions_among(given, stored[ENROLMENT].take(order), ENROLMENT)
        positions = np.append(order, -1)[latest]
        return given.assign(attempt=np.append(attempts, 1)[positions]), positions
    positions = positions_among(given, stored, TABLES["records"].key)
    # Moodle and lists of registrations know no attempt numbers. The numbered row takes the place of theirs.
    provisional = np.array((stored.record_source == MOODLE) | stored.status.isin(UNDECIDED))
    provisional[positions[positions >= 0]] = False
    new, old = np.flatnonzero(positions < 0), np.flatnonzero(provisional)
    found = positions_among(stored.take(old), given.take(new), ENROLMENT)
    old, new = old[found >= 0], new[found[found >= 0]]
    is_later = given.attempt.to_numpy()[new] > stored.attempt.to_numpy()[old]
    positions[new[is_later]] = old[is_later]
    return given, positions


def resolve(new: pd.DataFrame, old: pd.DataFrame, same_scale: bool) -> tuple[pd.DataFrame, int]:
    """What each stored record becomes, and how many stay because they outrank the file's row."""
    same_grade = new.grade == old.grade
    numbers = [_numbers(grades[~same_grade]) for grades in (new.grade, old.grade)]
    same_grade[~same_grade] = (numbers[0] == numbers[1]).to_numpy()
    was_registrar = old.record_source == REGISTRAR
    # Without a status column, a stored status stands as long as its grade does: a 5.0 may be a fail for other reasons.
    settled = ~old.status.isin(UNDECIDED) & same_scale
    keeps_status = new[DERIVED].astype(bool) & same_grade & was_registrar & ((new.grade == "") | settled)
    status = new.status.where(~keeps_status, old.status)
    was_decided, is_decided = old.status.isin(DECIDED), status.isin(DECIDED)
    stays = np.where(
        new.record_source == MOODLE,
        np.where(was_registrar, ~(old.status.isin(PENDING) & is_decided), was_decided & ~is_decided),
        ~was_registrar & was_decided & (status.isin(PENDING) | (new[DERIVED].astype(bool) & (new.grade == ""))),
    )
    new = new.drop(columns=DERIVED).assign(grade=new.grade.where(~same_grade, old.grade), status=status)
    outranked = int((stays & ~(same_grade & (status == old.status))).sum())
    return new.assign(**{c: new[c].where(~stays, old[c]) for c in ("grade", "status", "record_source")}), outranked


def are_withdrawn(missing: pd.DataFrame, ignored: Collection[tuple[str, ...]]) -> np.ndarray:
    """Which stored records without a result the files now call no enrolment, as when a request is denied."""
    keys = {tuple(map(cells.fold, key)) for key in ignored}
    withdrawn = np.array(missing.status.isin(UNDECIDED))
    undecided = missing.loc[withdrawn, ENROLMENT].itertuples(index=False)
    withdrawn[withdrawn] = [tuple(map(cells.fold, key)) in keys for key in undecided]
    return withdrawn


def _numbers(grades: pd.Series) -> pd.Series:
    return grades.map({grade: float(cells.decimal(grade) or "nan") for grade in grades.unique()}).astype(float)
