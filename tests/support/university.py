"""Small universities, written out in tests."""

import io
import textwrap

import pandas as pd

from recommendations.engine.scale import GradeScale
from recommendations.engine.tables import COLUMNS, NUMBER, Institution, Tables

TEN_POINTS = GradeScale(best=10, worst=0, passing=5)


def make_tables(scale=TEN_POINTS, max_attempts=None, max_credits=None, **tables):
    """`Tables` from data frames, or from indented CSV text with a header, such as `records="student_id,term,…"`."""
    frames = {name: _frame(name, table) if isinstance(table, str) else table for name, table in tables.items()}
    return Tables.build(Institution("Synthetic University", scale, max_attempts, max_credits), frames)


def _frame(name, text):
    frame = pd.read_csv(io.StringIO(textwrap.dedent(text).strip()), dtype=str, keep_default_na=False)
    for column in frame:
        if COLUMNS[name].get(column) == NUMBER:
            frame[column] = pd.to_numeric(frame[column], errors="coerce")
        elif column == "starts_on":
            frame[column] = pd.to_datetime(frame[column]).dt.date
        elif column in ("regular", "no_risk", "no_training"):
            frame[column] = frame[column].map({"yes": True, "no": False})
    return frame


def store(tables):
    """Put `tables` into the empty test database."""
    from recommendations.records import models
    from recommendations.records.stored import MODELS

    rules, scale = tables.institution, tables.institution.scale
    models.Institution.objects.create(
        name=rules.name,
        best=scale.best,
        worst=scale.worst,
        passing=scale.passing,
        letters=dict(scale.letters),
        max_attempts=rules.max_attempts,
        max_credits=rules.max_credits,
    )
    for name in (
        "terms",
        "courses",
        "students",
        "records",
        "offerings",
        "curriculum",
        "requirements",
        "programmes",
        "waivers",
    ):
        frame = getattr(tables, name)[list(COLUMNS[name])].astype(object)
        frame = frame.rename(columns={"term": "name" if name == "terms" else "term_id", "replaces": "replaces_id"})
        rows = frame.where(frame.notna(), None).to_dict("records")
        if name == "waivers":
            rows = [row | {"replaces_id": row["replaces_id"] or None} for row in rows]
        MODELS[name].objects.bulk_create([MODELS[name](**row) for row in rows], batch_size=2000)
