"""The engine's one input. Files and the database both become `Tables`, through `Tables.build`."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recommendations.engine.arrays import ranges
from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.engine.terms import Calendar, Term, current_term
from recommendations.engine.vocabulary import Status

TEXT, NUMBER, FLAG, ANY = "str", "float64", "bool", "object"
AUDIT_PREFIX = "audit_"

# Absent text is "", an absent number NaN, an absent flag False, and anything else that is absent None.
COLUMNS: dict[str, dict[str, str]] = {
    # `grade` is as the institution wrote it, with a decimal point. `status` is always a `Status`.
    "records": {"student_id": TEXT, "term": TEXT, "course_id": TEXT, "grade": TEXT, "status": TEXT},
    # A `datetime.date` and a bool.
    "terms": {"term": TEXT, "starts_on": ANY, "regular": ANY},
    "courses": {
        "course_id": TEXT,
        "title": TEXT,
        "department": TEXT,
        "credits": NUMBER,
        "description": TEXT,
        "prerequisites": TEXT,
        "corequisites": TEXT,
        "equivalents": TEXT,
    },
    "offerings": {"term": TEXT, "course_id": TEXT},
    "curriculum": {"programme": TEXT, "from_term": TEXT, "group": TEXT, "course_id": TEXT, "semester": NUMBER},
    # NaN credits mean "all": every course of the group.
    "requirements": {"programme": TEXT, "from_term": TEXT, "group": TEXT, "credits": NUMBER},
    "programmes": {"student_id": TEXT, "programme": TEXT, "from_term": TEXT, "until_term": TEXT},
    # Also any `audit_…` text columns, which only the fairness report may read. No names, no Moodle ids.
    "students": {
        "student_id": TEXT,
        "programme": TEXT,
        "start_term": TEXT,
        "outcome": TEXT,
        "outcome_term": TEXT,
        "no_risk": FLAG,
        "no_training": FLAG,
    },
    # `kind` is a `WaiverKind`.
    "waivers": {"student_id": TEXT, "course_id": TEXT, "kind": TEXT, "replaces": TEXT},
}
KEYS: dict[str, list[str]] = {
    "records": ["student_id", "term", "course_id"],
    "terms": ["term"],
    "courses": ["course_id"],
    "offerings": ["term", "course_id"],
    "curriculum": ["programme", "from_term", "group", "course_id"],
    "requirements": ["programme", "from_term", "group"],
    "programmes": ["student_id", "programme", "from_term"],
    "students": ["student_id"],
    "waivers": ["student_id", "course_id", "kind", "replaces"],
}
# The columns of other tables that name a row of each of these tables.
REFERENCES = {
    "terms": ("term", "from_term", "until_term", "start_term", "outcome_term"),
    "courses": ("course_id", "replaces"),
    "students": ("student_id",),
}
STUDENT_TABLES = ("records", "programmes", "students", "waivers")
_ABSENT = {TEXT: "", NUMBER: np.nan, FLAG: False, ANY: None}


@dataclass(frozen=True)
class Institution:
    name: str
    scale: GradeScale
    max_attempts: int | None = None
    max_credits: float | None = None


@dataclass(frozen=True, eq=False)
class Tables:
    """Every table has all its `COLUMNS` and is sorted by its `KEYS`.

    Each term, course and student that any table names has a row of its own, except courses that only a rule names.
    """

    institution: Institution
    records: pd.DataFrame
    terms: pd.DataFrame
    courses: pd.DataFrame
    offerings: pd.DataFrame
    curriculum: pd.DataFrame
    requirements: pd.DataFrame
    programmes: pd.DataFrame
    students: pd.DataFrame
    waivers: pd.DataFrame

    @classmethod
    def build(cls, institution: Institution, frames: Mapping[str, pd.DataFrame]) -> "Tables":
        """Complete checked tables, of which any, and any optional column, may be missing."""
        tables = {name: conform(name, frames.get(name, pd.DataFrame())) for name in COLUMNS}
        for name, columns in REFERENCES.items():
            key = KEYS[name][0]
            named = {
                value
                for table in tables.values()
                for c in columns
                if c in table
                for value in table[c].unique().tolist()
            }
            if missing := named - {"", *tables[name][key].tolist()}:
                tables[name] = conform(
                    name, pd.concat([tables[name], conform(name, pd.DataFrame({key: list(missing)}))])
                )
        return cls(institution, **{name: t.sort_values(KEYS[name], ignore_index=True) for name, t in tables.items()})

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar((Term(*row) for row in self.terms.itertuples(index=False)), self.term_sizes)

    @cached_property
    def term_sizes(self) -> dict[str, int]:
        """How many results and courses in progress each term has, if any."""
        begun = ~self.records.status.isin([Status.REGISTERED, Status.TRANSFER])
        return self.records.term[begun].value_counts().to_dict()

    def next_term(self) -> str:
        """The first regular term after the one that the bulk of the records has reached."""
        if (now := current_term(self.calendar, self.term_sizes)) is None:
            raise InputError("There are no results or courses in progress yet. Import records first.")
        return self.calendar.next_regular(now)

    def of_students(self, student_ids: list[str]) -> "Tables":
        """The whole catalogue, with the rows of these students alone."""
        chosen = np.flatnonzero(self.students.student_id.isin(student_ids))
        rows = {name: ranges(starts[chosen], np.diff(starts)[chosen]) for name, starts in self._first_rows.items()}
        return replace(self, **{name: getattr(self, name).take(rows[name]).reset_index(drop=True) for name in rows})

    @cached_property
    def _first_rows(self) -> dict[str, np.ndarray]:
        """Where each student's rows begin in each of their tables, and where the last one's end."""
        counts = {
            name: getattr(self, name)
            .student_id.value_counts(sort=False)
            .reindex(self.students.student_id, fill_value=0)
            for name in STUDENT_TABLES
        }
        return {name: np.r_[0, count.to_numpy(int).cumsum()] for name, count in counts.items()}

    def fingerprint(self) -> str:
        """The same for the same content, whether it came from files or from the database."""
        scale, rules = self.institution.scale, (self.institution.max_attempts, self.institution.max_credits)
        numbers = [scale.best, scale.worst, scale.passing, *rules, *(scale.letters[k] for k in sorted(scale.letters))]
        digest = hashlib.sha256(repr((sorted(scale.letters), np.array(numbers, float).tolist())).encode())
        for name in COLUMNS:
            digest.update(pd.util.hash_pandas_object(getattr(self, name), index=False).to_numpy().tobytes())
        return digest.hexdigest()


def table_of(name: str, rows: Sequence[tuple]) -> pd.DataFrame:
    """The table `name` from rows that have all its columns, with None for what is absent. It is quick for a few."""
    columns = {
        column: pd.array([_ABSENT[kind] if row[at] is None else row[at] for row in rows], dtype=kind)
        for at, (column, kind) in enumerate(COLUMNS[name].items())
    }
    return pd.DataFrame(columns, copy=False)


def conform(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with exactly the columns and types of the table `name`."""
    kinds = dict(COLUMNS[name])
    if name == "students":
        kinds |= {column: TEXT for column in sorted(frame.columns) if column.startswith(AUDIT_PREFIX)}
    columns = {}
    for column, kind in kinds.items():
        if column not in frame:
            columns[column] = pd.Series([_ABSENT[kind]] * len(frame), dtype=kind)
            continue
        values = frame[column].reset_index(drop=True)
        if values.hasnans:
            values = values.astype(object).where(values.notna(), _ABSENT[kind])
        columns[column] = values.astype(kind)
    return pd.DataFrame(columns)
