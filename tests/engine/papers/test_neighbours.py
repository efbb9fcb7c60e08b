"""Each expected value is worked out on paper from the formulas in docs/methods.md."""

import numpy as np
import pandas as pd
import pytest

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.papers import neighbours
from recommendations.engine.papers.neighbours import Variant
from recommendations.engine.scale import GradeScale
from tests.support.university import make_tables

GERMAN = GradeScale(best=1, worst=5, passing=4)
# First-semester grades in A and B, what they passed in the second, and the squared distance from (2.0, 5.0).
SENIORS = {
    "g1": (2.0, 4.0, "CD"),  # 1
    "g2": (3.0, 4.0, "CE"),  # 2
    "g3": (2.0, None, "BCD"),  # 4, since not enrolled is 7.0
    "g4": (1.0, 1.0, "EF"),  # 17
    "g5": (1.0, 2.0, "DEF"),  # 10
    "x1": (2.0, 5.0, "F"),  # 0
    "x2": (2.3, 5.0, "BEF"),  # 0.09
}


def university(graduations=True):
    rows = [("me", "2024.2", "A", "2.0", "passed"), ("me", "2024.2", "B", "5.0", "failed")]
    for student, (a, b, later) in SENIORS.items():
        rows += [(student, "2023.1", c, str(g), "passed" if g <= 4 else "failed") for c, g in (("A", a), ("B", b)) if g]
        rows += [(student, "2023.2", course, "2.0", "passed") for course in later]
    graduates = {"student_id": [f"g{n}" for n in range(1, 6)], "outcome": "graduated", "outcome_term": "2023.2"}
    return make_tables(
        GERMAN,
        records=pd.DataFrame(rows, columns=["student_id", "term", "course_id", "grade", "status"]),
        students=pd.DataFrame(graduates if graduations else {}),
        offerings=pd.DataFrame({"term": "2025.1", "course_id": list("ABCDEF")}),
    )


def trained(tables):
    history = History.of(tables, "2025.1")
    return neighbours.fit(history, Options()), history.select(history.students.ids == "me")


def test_other_scales_map_onto_the_german_one():
    records = """
        student_id,term,course_id,grade,status
        s,2024.1,A,10,passed
        s,2024.1,B,6,passed
        s,2024.1,C,5,passed
        s,2024.1,D,4.9,failed
        s,2024.1,E,,absent
        s,2024.1,F,,passed
    """
    assert neighbours.german(History.of(make_tables(records=records), "2024.2")) == pytest.approx(
        [1, 3.4, 4, 5, 6, 2.5]
    )


def test_a_retake_has_a_cell_of_its_own():
    records = """
        student_id,term,course_id,grade,status
        s,2024.1,A,5.0,failed
        s,2024.1,B,1.3,passed
        s,2024.2,A,3.7,passed
    """
    cells = neighbours.vectors(History.of(make_tables(GERMAN, records=records), "2025.1")).toarray()[0, :4]
    assert neighbours.NOT_ENROLLED - cells / 10 == pytest.approx([5.0, 1.3, 3.7, 7.0])


@pytest.mark.parametrize(
    ("graduations", "variant", "votes"),
    [
        pytest.param(True, Variant(k=3), [0, 1, 3, 2, 1, 0], id="g1 g2 g3"),
        pytest.param(True, Variant(k=3, graduates=False), [0, 1, 1, 1, 1, 2], id="x1 x2 g1"),
        pytest.param(False, Variant(k=3), [0, 2, 1, 2, 2, 2], id="x2 g3 g5, who passed three courses"),
    ],
)
def test_the_nearest_of_the_pool_vote(graduations, variant, votes):
    assert 3 * neighbours.shares(*trained(university(graduations)), variant)[0] == pytest.approx(votes)


def test_the_set_is_what_more_than_half_passed():
    state, me = trained(university())
    values, sizes = neighbours.score(state, Eligibility(me), Options(), Variant(k=3))
    assert [me.catalogue.course_ids[course] for course in np.argsort(-values[0])[: sizes[0]]] == ["C", "D"]


def test_the_multi_label_posterior():
    # The prior is 4/6. One vote: 3/5 of those who passed and 1/3 of the others, so (2/5) / (2/5 + 1/9).
    votes, passed = np.array([[1], [1], [0], [0]]), np.array([[True], [True], [True], [False]])
    assert neighbours.posterior(votes, passed, k=1)[:, 0] == pytest.approx([6 / 11, 18 / 23])


def test_the_multi_label_variant_learns_from_the_pool_itself():
    # g1 is nearest to me. Nearest to g1…g5 are g2, g1, g1, g5, g4, so C has a vote from exactly those who passed it:
    # (4/7 · 4/5) / (4/7 · 4/5 + 3/7 · 1/4).
    assert neighbours.shares(*trained(university()), Variant(k=1, multi_label=True))[0, 2] == pytest.approx(64 / 79)
