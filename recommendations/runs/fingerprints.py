"""Short numbers that change when the input does. They tell a run what is new since an earlier one."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from django.utils import timezone

from recommendations.engine.tables import STUDENT_TABLES, Tables
from recommendations.engine.vocabulary import Status


def of_students(tables: Tables, term: str) -> dict[str, int]:
    """For each student, a fingerprint of their rows and of the term's sections, on which everyone's set depends.

    A running total counts from the day on which it is dated.
    """
    hashes = {name: _shortened(tables.row_hashes[name]) for name in STUDENT_TABLES}
    hashes["running_totals"] *= totals_so_far(tables)
    own = np.sum([tables.sums_by_student(name, rows) for name, rows in hashes.items()], axis=0)
    timetable = _shortened(tables.row_hashes["sections"])[tables.sections.term == term].sum()
    return dict(zip(tables.students.student_id.tolist(), (own + timetable).tolist(), strict=True))


def of_results(tables: Tables) -> list[int]:
    """For each student with results, a fingerprint of what the models learn from. Registrations teach nothing."""
    is_result = (tables.records.status != Status.REGISTERED).to_numpy()
    sums = tables.sums_by_student("records", _shortened(tables.row_hashes["records"]) * is_result)
    return sums[sums != 0].tolist()


def totals_so_far(tables: Tables) -> np.ndarray:
    """Marks the running totals that are not dated in the future."""
    return (tables.running_totals.as_of <= pd.Timestamp(timezone.localdate())).to_numpy()


def of_courses(tables: Tables, term: str) -> bytes:
    """For each course, a fingerprint of its rules, its place in curricula and whether and when it runs in `term`. As JSON."""
    rules = tables.courses.drop(columns=["title", "description"])
    frames = [rules, tables.curriculum, *(table[table.term == term] for table in (tables.offerings, tables.sections))]
    return json.dumps(_summed_row_hashes("course_id", frames)).encode()


def of_catalogue(tables: Tables) -> str:
    """One fingerprint of all that is not about a student: the institution's rules, terms, courses and degrees.

    It leaves out the sections. They change daily in registration week, and the models need not learn them.
    """
    return replace(tables.of_students([]), sections=tables.sections[:0]).fingerprint()


def of_ids(ids: Collection[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(ids)).encode()).hexdigest()


def _summed_row_hashes(key: str, frames: list[pd.DataFrame]) -> dict[str, int]:
    # A sum does not depend on the order of the rows.
    hashes = [
        pd.Series(_shortened(pd.util.hash_pandas_object(frame, index=False).to_numpy()), frame[key]) for frame in frames
    ]
    return pd.concat(hashes).groupby(level=0).sum().to_dict()


def _shortened(hashes: np.ndarray) -> np.ndarray:
    """Cut to 40 bits, so that their sums fit a database integer."""
    return (hashes // 2**24).astype(np.int64)
