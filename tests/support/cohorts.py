"""Synthetic cohorts whose results and leaving follow rules that a test can choose."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recommendations.engine.history import History
from recommendations.engine.tables import Tables
from tests.support.university import make_tables

TERMS = [f"{year}.{half}" for year in range(2015, 2026) for half in (1, 2)]


def cohorts(terms=8, intake=60, seed=0, signal=1.0, leaving=True, semesters=5, **more):
    """Each term `intake` students start, and take four of twelve courses a semester. Those who last graduate.

    With `signal` 0, results and leaving are pure chance.
    """
    random, records, students = np.random.default_rng(seed), [], []
    ease = np.linspace(-1, 1, 12 * semesters)[random.permutation(12 * semesters)]
    for number in range(terms * intake):
        start, ability, outcome = number // intake, random.normal(), ("", "")
        for semester, term in enumerate(TERMS[start : min(start + semesters, terms)]):
            courses = 12 * semester + random.choice(12, 4, replace=False)
            grades = (6 + signal * (1.5 * ability + ease[courses]) + random.normal(0, 1.3, 4)).clip(0, 10).round(1)
            records += [
                (f"S{number}", term, f"C{course}", str(grade), "passed" if grade >= 5 else "failed")
                for course, grade in zip(courses, grades, strict=True)
            ]
            if semester == semesters - 1:
                outcome = ("graduated", term)
            elif leaving and random.random() < 0.12 + signal * (0.6 * np.mean(grades < 5) - 0.1):
                break
        students.append((f"S{number}", "P", TERMS[start], *outcome))
    return make_tables(
        records=pd.DataFrame(records, columns=["student_id", "term", "course_id", "grade", "status"]),
        students=pd.DataFrame(students, columns=["student_id", "programme", "start_term", "outcome", "outcome_term"]),
        **more,
    )


def history_of(tables):
    return History.of(tables, tables.next_term())


def in_progress(tables, term, who=None):
    """`tables` with the term's results, of all or of the students `who`, not out yet."""
    records = tables.records.copy()
    hidden = (records.term == term) & (True if who is None else records.student_id.isin(who))
    records.loc[hidden, ["grade", "status"]] = ["", "in_progress"]
    return replace(tables, records=records)


def disguised(tables):
    """The same records under other student ids, in another order and on a mirrored scale; and the new ids."""
    ids = tables.students.student_id
    names = dict(zip(ids, (f"X{n}" for n in np.random.default_rng(1).permutation(len(ids))), strict=True))
    records = tables.records.assign(
        student_id=tables.records.student_id.map(names),
        grade=tables.records.grade.map(lambda grade: grade and f"{10 - float(grade):.1f}"),
    )
    scale = replace(tables.institution.scale, best=0, worst=10)
    frames = {
        "records": records.sample(frac=1, random_state=1),
        "students": tables.students.assign(student_id=ids.map(names)),
    }
    return Tables.build(replace(tables.institution, scale=scale), frames), names
