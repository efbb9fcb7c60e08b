"""Short numbers that change when the input does. They tell a run what is new since an earlier one."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from django.utils import timezone

from recommendations.engine.tables import COLUMNS, STUDENT_TABLES, Tables
from recommendations.engine.vocabulary import Status


def of_students(tables: Tables, term: str) -> dict[str, int]:
    """For each student, a fingerprint of their rows and of the term's sections, on which everyone's set depends.

    A running total counts from the day on which it is dated.
    """
    frames = {name: getattr(tables, name)[list(COLUMNS[name])] for name in STUDENT_TABLES}
    frames["running_totals"] = totals_so_far(tables)
    timetable = _summed_row_hashes("term", [tables.sections[tables.sections.term == term]]).get(term, 0)
    return {student: own + timetable for student, own in _summed_row_hashes("student_id", [*frames.values()]).items()}


def of_results(tables: Tables) -> dict[str, int]:
    """For each student, a fingerprint of what the models learn from. Registrations are plans, and teach nothing."""
    records = tables.records
    return _summed_row_hashes("student_id", [records[records.status != Status.REGISTERED]])


def totals_so_far(tables: Tables) -> pd.DataFrame:
    totals = tables.running_totals
    return totals[totals.as_of <= pd.Timestamp(timezone.localdate())]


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
    # A sum does not depend on the order of the rows. Each hash is cut to 40 bits, so that it fits a database integer.
    hashes = [
        pd.Series((pd.util.hash_pandas_object(frame, index=False) // 2**24).to_numpy(np.int64), frame[key])
        for frame in frames
    ]
    return pd.concat(hashes).groupby(level=0).sum().to_dict()
