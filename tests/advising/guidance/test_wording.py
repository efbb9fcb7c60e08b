import math

import pytest

from recommendations.advising.guidance import wording
from recommendations.advising.guidance.shapes import Semester
from recommendations.engine.expressions import parse
from recommendations.engine.scale import GradeScale


@pytest.mark.parametrize(
    ("scale", "grade", "expected"),
    [
        (GradeScale(10, 0, 5), 7.2, "5 to 9"),
        (GradeScale(100, 0, 50), 97, "80 to 100"),
        (GradeScale(1, 5, 4), 2.3, "3 to 1.5"),
        (GradeScale(4, 0, 1, {"A": 4, "B": 3, "C": 2, "D": 1, "F": 0}), 2.6, "C to A"),
        (GradeScale(1, 0, 0.5), 0.7, "0.5 to 0.9"),
    ],
)
def test_a_grade_is_a_range_on_the_institutions_scale(scale, grade, expected):
    assert wording.grade_range(grade, scale) == expected


def test_nothing_is_said_without_an_estimate():
    assert wording.grade_estimate(math.nan, math.nan, GradeScale(10, 0, 5)) is None


def test_a_rule_keeps_its_brackets():
    assert wording.rule_text(parse("(a OR b) AND 7.5 credits"), str.upper) == "(A or B) and 7.5 credits"


def test_nobody_is_told_that_they_usually_pass_nothing():
    past = [Semester("", 28, passed, False) for passed in (16, 0, 0)]
    assert [wording.load_comparison(load, past, True).code for load in (8, 20)] == ["fresh_start", "above_best"]
