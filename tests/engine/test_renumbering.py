import pandas as pd
import pytest

from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.pipeline import advise
from recommendations.engine.renumbering import successors
from tests.support.cohorts import TERMS
from tests.support.totals import chains, rebuilt
from tests.support.university import make_tables


def successor_of_old(taken, offered):
    """`taken` has the courses that ran in each term. OLD, NEW and NEWER are equivalents."""
    rows = [(f"{c}{t}{n}", TERMS[t], c, "passed") for t, own in enumerate(taken) for c in own.split() for n in range(5)]
    tables = make_tables(
        courses="course_id,equivalents\nOLD,NEW OR NEWER\nNEW,OLD OR NEWER\nNEWER,OLD OR NEW",
        offerings=pd.DataFrame({"term": TERMS[len(taken)], "course_id": offered.split()}),
        records=pd.DataFrame(rows, columns=["student_id", "term", "course_id", "status"]),
    )
    history = History.of(tables, TERMS[len(taken)])
    return history.catalogue.course_ids[successors(history)[history.catalogue.index["OLD"]]]


@pytest.mark.parametrize(
    ("taken", "offered", "expected"),
    [
        pytest.param(["OLD", "OLD"], "NEW", "NEW", id="the new code has not run yet"),
        pytest.param(["OLD", "OLD", "NEW"], "OLD NEW", "NEW", id="the old code is still listed"),
        pytest.param(["OLD", "NEW", "NEW"], "NEWER", "NEWER", id="twice"),
        pytest.param(["OLD NEW", "OLD NEW"], "OLD NEW", "OLD", id="side by side"),
        pytest.param(["OLD", "NEW", "OLD", "NEW"], "OLD", "OLD", id="in turns"),
    ],
)
def test_which_code_replaced_a_course(taken, offered, expected):
    assert successor_of_old(taken, offered) == expected


def test_a_renumbered_catalogue_gets_the_sets_that_the_old_one_would():
    tables, term = chains(terms=4, intake=30), TERMS[4]
    old, offerings = tables.courses.assign(prerequisites=""), tables.offerings
    both = [
        old.assign(equivalents="N" + old.course_id),
        old.assign(course_id="N" + old.course_id, equivalents=old.course_id),
    ]
    new_offerings = offerings.assign(
        course_id=offerings.course_id.mask(offerings.term == term, "N" + offerings.course_id)
    )
    before, after = (
        advise(own, term, Options(risk=False)).courses.query("in_set")
        for own in (rebuilt(tables, courses=old), rebuilt(tables, courses=pd.concat(both), offerings=new_offerings))
    )
    before, after = set(before.student_id + "N" + before.course_id), set(after.student_id + after.course_id)
    assert len(before & after) > 0.9 * len(before | after)
