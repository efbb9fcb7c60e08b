"""Running totals for the synthetic cohorts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recommendations.engine.tables import COLUMNS, Tables
from tests.support.cohorts import TERMS
from tests.support.university import make_tables


def with_totals(tables, noise=0.7, days=(30, 60, 90)):
    """`tables` with dated terms, and on these days of each a total that is the final grade plus `noise`."""
    starts = {term: pd.Timestamp(f"{term[:4]}-{'02' if term.endswith('1') else '08'}-01") for term in TERMS}
    records, random = tables.records, np.random.default_rng(0)
    totals = [
        records[["student_id", "term", "course_id"]].assign(
            as_of=pd.to_datetime(records.term.map(starts)) + pd.Timedelta(days=day),
            grade=(records.grade.astype(float) + random.normal(0, noise, len(records)))
            .clip(0, 10)
            .round(1)
            .astype(str),
        )
        for day in days
    ]
    terms = pd.DataFrame({"term": TERMS, "starts_on": [start.date() for start in starts.values()]})
    return rebuilt(tables, running_totals=pd.concat(totals), terms=terms)


def rebuilt(tables, **frames):
    return Tables.build(tables.institution, {name: getattr(tables, name) for name in COLUMNS} | frames)


def changed_totals(tables, which, **columns):
    """`tables` with these values in the totals `which` (a mask)."""
    totals = tables.running_totals
    changed = totals.assign(**{name: totals[name].mask(which, values) for name, values in columns.items()})
    return replace(tables, running_totals=changed)


def chains(terms=5, intake=50):
    """Each semester a student takes the next course of the chains A, B and C, or again the one that they failed."""
    random, records = np.random.default_rng(0), []
    for number in range(terms * intake):
        ability, level = random.normal(), dict.fromkeys("ABC", 1)
        for term in TERMS[number // intake : terms]:
            for chain in level:
                grade = round(float(np.clip(6 + 1.3 * ability + random.normal(0, 1.5), 0, 10)), 1)
                status = "passed" if grade >= 5 else "failed"
                records.append((f"S{number}", term, f"{chain}{level[chain]}", str(grade), status))
                level[chain] += grade >= 5
    courses = [(f"{chain}{n}", 5, f"{chain}{n - 1}" * (n > 1)) for chain in "ABC" for n in range(1, terms + 3)]
    return make_tables(
        courses=pd.DataFrame(courses, columns=["course_id", "credits", "prerequisites"]),
        offerings=pd.DataFrame(
            [(t, c) for t in TERMS[: terms + 1] for c, *_ in courses], columns=["term", "course_id"]
        ),
        records=pd.DataFrame(records, columns=["student_id", "term", "course_id", "grade", "status"]),
    )
