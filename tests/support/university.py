"""Small universities, written out in tests."""

import io
import textwrap

import pandas as pd

from recommendations.engine.institution import Institution
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import INTEGER, NUMBER, TABLES, Cell
from recommendations.engine.tables import COLUMNS, Tables

TEN_POINTS = GradeScale(best=10, worst=0, passing=5)


def make_tables(scale=TEN_POINTS, max_attempts=None, max_credits=None, **tables):
    """`Tables` from data frames, or from indented CSV text with a header, such as `records="student_id,term,…"`."""
    frames = {name: _frame(name, table) if isinstance(table, str) else table for name, table in tables.items()}
    return Tables.build(Institution("Synthetic University", scale, max_attempts, max_credits), frames)


def _frame(name, text):
    frame = pd.read_csv(io.StringIO(textwrap.dedent(text).strip()), dtype=str, keep_default_na=False)
    for column in frame:
        if not (declared := TABLES[name].columns.get(column)):
            continue
        if declared.dtype in (NUMBER, INTEGER):
            frame[column] = pd.to_numeric(frame[column], errors="coerce")
        elif declared.cell is Cell.DAY:
            frame[column] = pd.to_datetime(frame[column]).dt.date
        elif declared.cell is Cell.YES_OR_NO:
            frame[column] = frame[column].map({"yes": True, "no": False})
    return frame


def store(tables):
    """Put `tables` into the empty test database."""
    from recommendations.records import models

    rules, scale = tables.institution, tables.institution.scale
    models.Institution.objects.create(
        name=rules.name,
        best=scale.best,
        worst=scale.worst,
        passing=scale.passing,
        letters=dict(scale.letters),
        max_attempts=rules.max_attempts,
        max_credits=rules.max_credits,
        average_attempts=rules.average.attempts,
        average_weighted=rules.average.weighted,
        probation_below=rules.average.probation_below,
        barred_after_last_attempt=rules.barred_after_last_attempt,
        transfers_meet_minimum=rules.transfers_meet_minimum,
    )
    for name, model in models.MODELS.items():
        frame = getattr(tables, name)[list(COLUMNS[name])].astype(object)
        fields = [model.field_of(column) for column in frame]
        rows = [
            {f.attname: None if f.null and value == "" else value for f, value in zip(fields, row, strict=True)}
            for row in frame.where(frame.notna(), None).itertuples(index=False)
        ]
        model.objects.bulk_create([model(**row) for row in rows], batch_size=2000)
