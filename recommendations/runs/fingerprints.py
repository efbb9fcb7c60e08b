"""Short numbers that change when the input does. They tell a run what is new since an earlier one."""

import hashlib
import json
from collections.abc import Collection

import numpy as np
import pandas as pd

from recommendations.engine.tables import COLUMNS, STUDENT_TABLES, Tables


def of_students(tables: Tables, names: Collection[str] = STUDENT_TABLES) -> dict[str, int]:
    """For each student, a fingerprint of their rows in the tables with these names."""
    return _summed_row_hashes("student_id", [getattr(tables, name)[list(COLUMNS[name])] for name in names])


def of_courses(tables: Tables, term: str) -> bytes:
    """For each course, a fingerprint of its rules, its place in curricula and whether it runs in `term`. As JSON."""
    rules = tables.courses.drop(columns=["title", "description"])
    frames = [rules, tables.curriculum, tables.offerings[tables.offerings.term == term]]
    return json.dumps(_summed_row_hashes("course_id", frames)).encode()


def of_catalogue(tables: Tables) -> str:
    """One fingerprint of all that is not about a student: the institution's rules, terms, courses and degrees."""
    return tables.of_students([]).fingerprint()


def of_ids(ids: Collection[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(ids)).encode()).hexdigest()


def _summed_row_hashes(key: str, frames: list[pd.DataFrame]) -> dict[str, int]:
    # A sum does not depend on the order of the rows. Each hash is cut to 40 bits, so that it fits a database integer.
    hashes = [
        pd.Series((pd.util.hash_pandas_object(frame, index=False) // 2**24).to_numpy(np.int64), frame[key])
        for frame in frames
    ]
    return pd.concat(hashes).groupby(level=0).sum().to_dict()
