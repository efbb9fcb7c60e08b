"""The stored form of one student's advice: compressed JSON, `{"format", "student": {…}, "courses": {column: […]}}`."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import orjson
import pandas as pd

from recommendations.engine.errors import InputError

FORMAT = 1


def pack(students: pd.DataFrame, courses: pd.DataFrame) -> Iterator[tuple[dict[str, Any], list[str], bytes]]:
    """For each student their row, their set and their content. `courses` is grouped by student."""
    columns = {name: courses[name].tolist() for name in courses if name != "student_id"}
    positions = courses.groupby("student_id", sort=False).indices
    for student in students.to_dict("records"):
        own = positions.get(student["student_id"])
        rows = slice(0) if own is None else slice(own[0], own[-1] + 1)
        values = {name: column[rows] for name, column in columns.items()}
        chosen = [course for course, in_set in zip(values["course_id"], values["in_set"], strict=True) if in_set]
        yield student, chosen, zlib.compress(orjson.dumps({"format": FORMAT, "student": student, "courses": values}), 1)


def unpack(contents: Iterable[bytes | memoryview]) -> tuple[list[dict[str, Any]], pd.DataFrame]:
    """The students' rows, and their courses as in `Advice.courses`."""
    students = []
    columns: dict[str, list] = {"student_id": []}
    for content in contents:
        stored = _opened(content)
        students.append(stored["student"])
        columns["student_id"] += [stored["student"]["student_id"]] * len(stored["courses"]["course_id"])
        for name, values in stored["courses"].items():
            columns.setdefault(name, []).extend(values)
    return students, pd.DataFrame({name: _column(name, values) for name, values in columns.items()}, copy=False)


def unpack_one(content: bytes | memoryview) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """One student's row, and their courses' rows by course id. A page has no use for the frame of `unpack`."""
    stored = _opened(content)
    columns = {name: [np.nan if v is None else v for v in values] for name, values in stored["courses"].items()}
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    return stored["student"], {row["course_id"]: row for row in rows}


def _opened(content: bytes | memoryview) -> dict[str, Any]:
    stored = orjson.loads(zlib.decompress(content))
    if stored["format"] != FORMAT:
        raise InputError(f"The stored advice has format {stored['format']}, which this release cannot read.")
    return stored


def _column(name: str, values: list) -> Any:
    if name.endswith("_id") or (values and isinstance(values[0], str)):
        return pd.array(values, dtype="str")
    # JSON has null where the engine had NaN.
    return np.array(values, dtype=bool if name == "in_set" else float if None in values else None)
