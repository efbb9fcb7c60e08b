"""The difference between one table of the files and its stored rows."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from recommendations.engine.vocabulary import Status
from recommendations.records.files import cells
from recommendations.records.files.checking import DERIVED
from recommendations.records.files.layout import AUDIT
from recommendations.records.files.problems import quoted
from recommendations.records.files.report import Change
from recommendations.records.files.words import MOODLE, REGISTRAR
from recommendations.records.importing.current import STORES

PENDING = [Status.IN_PROGRESS.value, Status.REGISTERED.value]
DECIDED = [Status.PASSED.value, Status.FAILED.value]
OPT_OUTS = ("no_risk", "no_training")
EXAMPLES = 10


@dataclass
class Difference:
    """`changed` has the new values of its rows, and `missing` the stored rows that the files lack, both with `pk`."""

    name: str
    stored: pd.DataFrame
    added: pd.DataFrame
    changed: pd.DataFrame
    missing: pd.DataFrame
    unchanged: int = 0
    in_use: int = 0
    # Rows of the files that lose against the stored ones.
    outranked: int = 0
    # Which stored rows the files state again.
    restated: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))

    @classmethod
    def none(cls, name: str, stored: pd.DataFrame) -> "Difference":
        empty = stored[:0]
        return cls(name, stored, empty.drop(columns="pk"), empty, empty, restated=np.zeros(len(stored), bool))

    def after(self, removing: bool) -> pd.DataFrame:
        """The table as it will be. New rows have NaN in the columns that the files lack."""
        rows = self.stored
        if len(gone := self.changed.index.append(self.missing.index) if removing else self.changed.index):
            rows = rows.drop(index=gone)
        changed = self.stored.loc[self.changed.index].assign(**dict(self.changed.items()))
        parts = [part.drop(columns="pk", errors="ignore") for part in (rows, changed, self.added) if len(part)]
        return pd.concat(parts, ignore_index=True).reindex(columns=rows.columns[1:]) if parts else rows

    def summary(self, removing: bool) -> Change:
        key = STORES[self.name].key
        examples = [f"add {_label(row, key)}" for row in self.added[:EXAMPLES].to_dict("records")]
        for index, row in self.changed[:EXAMPLES].to_dict("index").items():
            old = self.stored.loc[index]
            edits = [f"{name} {shown(old[name])} → {shown(value)}" for name, value in row.items() if value != old[name]]
            examples.append(f"change {_label(row, key)}: {', '.join(edits)}")
        verb = "remove" if removing else "not in the files:"
        examples += [f"{verb} {_label(row, key)}" for row in self.missing[:EXAMPLES].to_dict("records")]
        counts = len(self.added), len(self.changed), self.unchanged, len(self.missing) * removing, len(self.missing)
        return Change(self.name, *counts, self.in_use, examples)


def compare(name: str, given: pd.DataFrame, stored: pd.DataFrame, same_scale: bool) -> Difference:
    """Only the columns that `given` has are compared."""
    key = STORES[name].key
    places = _places(given, stored, key)
    known = places >= 0
    added = given[~known] if known.any() else given
    restated = np.zeros(len(stored), bool)
    restated[places[known]] = True
    if name == "records":
        # Nearly all of a million rows are as they were, and need not be copied.
        known[known] = _unlike(given, stored, places, known)
    old = stored.take(places[known])
    new = given[known].set_axis(old.index)
    outranked = 0
    if name == "records":
        new, outranked = _records(new, old, same_scale)
        added = added.drop(columns=DERIVED)
    elif name == "students":
        new, added = _students(new, old), _students(added, None)
    elif name == "advisors":
        new = new.assign(**{column: new[column].where(new[column] != "", old[column]) for column in new})
    elif name == "waivers":
        # A stored waiver is staff's work, whatever a file says of it.
        new = new[key]
    differs = np.zeros(len(new), bool)
    for column in new.columns.difference(key):
        are_text = new[column].dtype == old[column].dtype == "str"
        differs |= (
            new[column] != old[column] if are_text else new[column].to_numpy(object) != old[column].to_numpy(object)
        )
    changed, unchanged = new[differs].assign(pk=old.pk[differs]), int(restated.sum() - differs.sum())
    return Difference(name, stored, added, changed, stored[~restated], unchanged, 0, outranked, restated)


def shown(value: object) -> str:
    return quoted("" if value is None else f"{value:g}" if isinstance(value, float) else str(value))


def _places(given: pd.DataFrame, stored: pd.DataFrame, key: list[str]) -> np.ndarray:
    """The position of each given row among the stored ones, or -1."""
    if stored.empty or given.empty:
        return np.full(len(given), -1)
    numbers = np.zeros(len(stored) + len(given), np.int64)
    for column in key:
        codes, values = pd.concat([stored[column], given[column]]).factorize()
        # Numbered afresh each time, so that the product cannot overflow.
        numbers = pd.factorize(numbers)[0]
        numbers *= len(values)
        numbers += codes
    order = np.argsort(numbers[: len(stored)])
    places = order.take(np.searchsorted(numbers[: len(stored)], numbers[len(stored) :], sorter=order), mode="clip")
    return np.where(numbers[places] == numbers[len(stored) :], places, -1)


def _unlike(given: pd.DataFrame, stored: pd.DataFrame, places: np.ndarray, known: np.ndarray) -> np.ndarray:
    columns = ("grade", "status", "record_source")
    return np.any([given[name].array[known] != stored[name].array.take(places[known]) for name in columns], axis=0)


def _records(new: pd.DataFrame, old: pd.DataFrame, same_scale: bool) -> tuple[pd.DataFrame, int]:
    """What each stored record becomes, and how many stay because they outrank the file's row."""
    same_grade = new.grade == old.grade
    numbers = [_numbers(grades[~same_grade]) for grades in (new.grade, old.grade)]
    same_grade[~same_grade] = (numbers[0] == numbers[1]).to_numpy()
    was_registrar = old.record_source == REGISTRAR
    # Without a status column, a stored status stands as long as its grade does: a 5.0 may be a fail for other reasons.
    settled = ~old.status.isin([*PENDING, Status.UNKNOWN.value]) & same_scale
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


def _numbers(grades: pd.Series) -> pd.Series:
    return grades.map({grade: float(cells.decimal(grade) or "nan") for grade in grades.unique()}).astype(float)


def _students(new: pd.DataFrame, old: pd.DataFrame | None) -> pd.DataFrame:
    for column in new.columns.intersection(OPT_OUTS):
        new = new.assign(**{column: new[column].eq(True) | (old is not None and old[column].astype(bool))})
    if audited := [column for column in new if column.startswith(AUDIT)]:
        before = [{}] * len(new) if old is None else old.audit.tolist()
        merged = (was | now for was, now in zip(before, new[audited].astype(object).to_dict("records"), strict=True))
        audits = [{column: value for column, value in audit.items() if value} for audit in merged]
        new = new.drop(columns=audited).assign(audit=pd.Series(audits, new.index, object))
    return new


def _label(row: dict, key: Collection[str]) -> str:
    return " / ".join(row[column] for column in key if row[column])
