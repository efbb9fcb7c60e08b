"""Advice as CSV files."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from recommendations.engine import reasons
from recommendations.engine.options import THREADS
from recommendations.engine.result import Advice
from recommendations.engine.risk.reasons import reason_text
from recommendations.engine.saving import files_for
from recommendations.engine.sets import LISTED
from recommendations.engine.tables import Tables

RECOMMENDATIONS, RISK, DEMAND = "recommendations.csv", "risk.csv", "demand.csv"
# The most grounds that a file gives for a course. Conditions always follow.
GROUNDS = 3
ROWS_AT_ONCE = 100_000


def write_advice(advice: Advice, tables: Tables, folder: Path | str) -> list[Path]:
    """Write the advice, the demand and any risk. Each file is whole or untouched, and none is stale."""
    folder = Path(folder)
    files = {RECOMMENDATIONS: _recommendations(advice, tables)}
    if advice.risk is not None:
        files[RISK] = [partial(_risk, advice.risk)]
    files[DEMAND] = [partial(_demand, advice.demand)]
    with files_for(folder) as scratch, ThreadPoolExecutor(THREADS) as pool:
        worded = {name: pool.map(lambda piece: piece(), pieces) for name, pieces in files.items()}
        for name, pieces in worded.items():
            _write(scratch / name, pieces)
        (folder / RISK).unlink(missing_ok=True)
    return [folder / name for name in files]


def _write(path: Path, pieces: Iterable[pa.Table]) -> None:
    with path.open("wb") as file:
        for number, piece in enumerate(pieces):
            if not number:
                file.write(",".join(piece.column_names).encode() + b"\n")
            csv.write_csv(piece, file, csv.WriteOptions(include_header=False))


def _recommendations(advice: Advice, tables: Tables) -> list[Callable[[], pa.Table]]:
    courses = tables.courses
    titles = {
        course_id: f"{title} ({course_id})"
        for course_id, title in zip(courses.course_id.tolist(), courses.title.tolist(), strict=True)
        if title not in ("", course_id)
    }

    def piece(places: np.ndarray) -> pa.Table:
        rows = advice.courses.take(places)
        numbers = ("rank", "in_set", "pass_probability", "expected_grade")
        return pa.table(
            {
                "student_id": _as_text(rows.student_id),
                "course_id": _as_text(rows.course_id),
                **{column: pa.array(rows[column]) for column in numbers},
                "reason": _reasons(rows, lambda course_id: titles.get(course_id, course_id)),
            }
        )

    listed = np.flatnonzero(advice.courses["rank"] <= LISTED)
    return [partial(piece, places) for places in np.array_split(listed, len(listed) // ROWS_AT_ONCE + 1)]


def _risk(risk: pd.DataFrame) -> pa.Table:
    return pa.table(
        {
            "student_id": _as_text(risk.student_id),
            "risk": pa.array(risk.risk.astype(float).round(6)),
            "flagged": pa.array(risk.flagged.astype(bool)),
            "reason": _as_text(pd.Series([reason_text(own) for own in risk.reasons])),
        }
    )


def _demand(demand: pd.DataFrame) -> pa.Table:
    numbers = {column: pa.array(demand[column]) for column in ("expected", "low", "high")}
    return pa.table({"course_id": _as_text(demand.course_id), **numbers})


def _as_text(cells: pd.Series) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    return compute.replace_substring_regex(pa.array(cells.astype("str")), r"^([=+@\t\r-])", r"'\1")


def _reasons(rows: pd.DataFrame, title: Callable[[str], str]) -> pa.Array:
    """Each distinct sentence is worded once, and then copied to its rows."""
    columns, given = [], np.zeros(len(rows), int)
    for maker in (*reasons.GROUNDS, None, *reasons.CONDITIONS):
        if maker is None:
            made, case = [reasons.NO_GROUND, None], given.clip(max=1)
        else:
            make, names = maker
            case = rows.groupby(list(names), sort=False).ngroup().to_numpy()
            examples = rows[list(names)].take(np.unique(case, return_index=True)[1])
            made = [make(*values) for values in zip(*(examples[name].tolist() for name in names), strict=True)]
        if maker in reasons.GROUNDS:
            case = np.where(given < GROUNDS, case, len(made))
            given += np.array([*map(bool, made), False])[case]
        sentences = [f"{reasons.sentence(reason, title=title)} " if reason else "" for reason in made]
        columns.append(pa.array([*sentences, ""]).take(case))
    return compute.ascii_rtrim_whitespace(compute.binary_join_element_wise(*columns, ""))
