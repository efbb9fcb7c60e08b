from dataclasses import replace

import numpy as np

from recommendations.engine.sampling import student_draws
from tests.support.cohorts import cohorts, history_of

TABLES = cohorts(terms=3, intake=20)


def test_draws_follow_the_records_and_not_their_order():
    history = history_of(TABLES)
    order = np.random.default_rng(0).permutation(len(history))
    assert student_draws(history.select(order)).tolist() == student_draws(history)[order].tolist()


def test_a_changed_result_redraws_that_student_alone():
    records = TABLES.records.copy()
    records.loc[0, ["grade", "status"]] = ["", "withdrawn"]
    before, after = (student_draws(history_of(own)) for own in (TABLES, replace(TABLES, records=records)))
    assert np.flatnonzero(before != after).tolist() == [0]


def test_many_students_with_the_same_records_get_different_draws():
    records = TABLES.records.drop_duplicates("student_id").assign(
        term="2015.1", course_id="C0", grade="", status="passed"
    )
    assert len(set(student_draws(history_of(replace(TABLES, records=records))))) == len(records)
