"""The difference between one table of the files and its stored rows."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.schema import AUDIT_PREFIX
from recommendations.records.files.problems import quoted
from recommendations.records.files.report import Change
from recommendations.records.importing import precedence
from recommendations.records.importing.current import STORES
from recommendations.records.importing.positions import positions_among

OPT_OUTS = ("no_risk", "no_training")
EXAMPLES = 10


@dataclass
class Difference:
    """What the files would do to one table. All frames but `added` keep the index and the `pk` of the stored rows."""

    name: str
    stored: pd.DataFrame
    added: pd.DataFrame
    # The new values of the rows that change.
    changed: pd.DataFrame
    # Stored rows that the files lack. They go only if removal is chosen.
    missing: pd.DataFrame
    # Stored rows that go in any case, because the files replace or withdraw them.
    dropped: pd.DataFrame
    unchanged: int = 0
    # Missing rows that stay in any case, because something refers to them.
    in_use: int = 0
    # Missing rows of the students whom a partial import has not loaded.
    missing_elsewhere: int = 0
    # Rows of the files that lose against the stored ones.
    outranked: int = 0
    # Which stored rows the files state again.
    restated: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))

    @classmethod
    def none(cls, name: str, stored: pd.DataFrame) -> "Difference":
        empty = stored[:0]
        return cls(name, stored, empty.drop(columns="pk"), empty, empty, empty, restated=np.zeros(len(stored), bool))

    def drop(self, rows: np.ndarray | pd.Series) -> None:
        """Let the missing rows of a mask go, whether or not removal is chosen."""
        self.dropped, self.missing = pd.concat([self.dropped, self.missing[rows]]), self.missing[~rows]

    def removed(self, removing: bool) -> pd.DataFrame:
        return pd.concat([self.dropped, self.missing]) if removing else self.dropped

    def updated(self) -> pd.DataFrame:
        """The changed rows with all their columns."""
        return self.stored.loc[self.changed.index].assign(**dict(self.changed.items()))

    def after(self, removing: bool) -> pd.DataFrame:
        """The table as it will be. New rows have NaN in the columns that the files lack."""
        rows = self.stored
        if len(gone := self.changed.index.append(self.removed(removing).index)):
            rows = rows.drop(index=gone)
        parts = [part.drop(columns="pk", errors="ignore") for part in (rows, self.updated(), self.added) if len(part)]
        return pd.concat(parts, ignore_index=True).reindex(columns=rows.columns[1:]) if parts else rows

    def summary(self, removing: bool) -> Change:
        key, removed = STORES[self.name].key, self.removed(removing)
        examples = [f"add {_label(row, key)}" for row in self.added[:EXAMPLES].to_dict("records")]
        for index, row in self.changed[:EXAMPLES].to_dict("index").items():
            pairs = {name: (shown(self.stored.at[index, name]), shown(value)) for name, value in row.items()}
            edits = [
                f"{name} {old} → {new}"
                for name, (old, new) in pairs.items()
                if old != new or (isinstance(row[name], str) and row[name] != self.stored.at[index, name])
            ]
            examples.append(f"change {_label(self.stored.loc[index], key)}: {', '.join(edits)}")
        examples += [f"remove {_label(row, key)}" for row in removed[:EXAMPLES].to_dict("records")]
        if not removing:
            examples += [f"not in the files: {_label(row, key)}" for row in self.missing[:EXAMPLES].to_dict("records")]
        return Change(
            self.name,
            added=len(self.added),
            changed=len(self.changed),
            unchanged=self.unchanged,
            removed=len(removed),
            removable=len(self.missing) + self.missing_elsewhere,
            in_use=self.in_use,
            examples=examples,
            dropped=len(self.dropped),
        )


def compare(name: str, given: pd.DataFrame, stored: pd.DataFrame, same_scale: bool) -> Difference:
    """Only the columns that `given` has are compared."""
    store = STORES[name]
    together = store.table.replaced_together
    if name == "records":
        given, positions = precedence.match_attempts(given, stored)
    else:
        given = _with_whole_key(given, stored, name) if together else given
        positions = positions_among(given, stored, store.key)
    known = positions >= 0
    added = given[~known] if known.any() else given
    restated = np.zeros(len(stored), bool)
    restated[positions[known]] = True
    if store.table.is_large:
        # Nearly all of a million rows are as they were, and need not be copied.
        columns = given.columns.intersection(stored.columns).difference(["student_id", "term", "course_id"])
        unlike = [_differ(given[column][known], stored[column].take(positions[known])) for column in columns]
        known[known] = np.any(unlike, axis=0)
    old = stored.take(positions[known])
    new = given[known].set_axis(old.index)
    outranked = 0
    if name == "records":
        new, outranked = precedence.resolve(new, old, same_scale)
        added = added[added.columns.intersection(stored.columns)]
    elif name == "students":
        new, added = _students(new, old), _students(added, None)
    elif name == "advisors":
        new = new.assign(**{column: new[column].where(new[column] != "", old[column]) for column in new})
    elif store.table.is_staff_work:
        new = new[store.key]
    differs = np.any([_differ(new[column], old[column]) for column in new], axis=0)
    difference = Difference(
        name,
        stored,
        added,
        changed=new[differs].assign(pk=old.pk[differs]),
        missing=stored[~restated],
        dropped=stored[:0],
        unchanged=int(restated.sum() - differs.sum()),
        outranked=outranked,
        restated=restated,
    )
    if together:
        difference.drop(positions_among(difference.missing, given, together) >= 0)
    return difference


def shown(value: Any) -> str:
    is_blank = value is None or value != value
    return quoted("" if is_blank else f"{value:g}" if isinstance(value, float) else str(value))


def _differ(new: pd.Series, old: pd.Series) -> np.ndarray:
    """Row by row. None in a file and NaN in a stored column of numbers are the same blank."""
    if new.dtype == old.dtype != object:
        unequal = np.asarray(new.array != old.array)
    else:
        unequal = new.to_numpy(object) != old.to_numpy(object)
    return unequal & ~(new.isna().to_numpy() & old.isna().to_numpy())


def _with_whole_key(given: pd.DataFrame, stored: pd.DataFrame, name: str) -> pd.DataFrame:
    """A file of sections without their times, as one of seats alone, speaks of the meetings that are stored."""
    store = STORES[name]
    present, lacking = [c for c in store.key if c in given], [c for c in store.key if c not in given]
    if not lacking:
        return given
    whole = given.merge(stored[store.key].astype(given.dtypes[present].to_dict()), how="left", on=present)
    blanks = {column: "" if column in store.text_columns else None for column in lacking}
    return whole.assign(**{c: whole[c].astype(object).where(whole[c].notna(), blank) for c, blank in blanks.items()})


def _students(new: pd.DataFrame, old: pd.DataFrame | None) -> pd.DataFrame:
    for column in new.columns.intersection(OPT_OUTS):
        new = new.assign(**{column: new[column].eq(True) | (old is not None and old[column].astype(bool))})
    if audited := [column for column in new if column.startswith(AUDIT_PREFIX)]:
        before = [{}] * len(new) if old is None else old.audit.tolist()
        merged = (was | now for was, now in zip(before, new[audited].astype(object).to_dict("records"), strict=True))
        audits = [{column: value for column, value in audit.items() if value} for audit in merged]
        new = new.drop(columns=audited).assign(audit=pd.Series(audits, new.index, object))
    return new


def _label(row: Any, key: Collection[str]) -> str:
    """A first attempt goes without saying."""
    return " / ".join(str(row[column]) for column in key if row[column] and (column, row[column]) != ("attempt", 1))
