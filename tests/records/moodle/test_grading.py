import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommendations.engine.scale import GradeScale
from recommendations.records.moodle.grading import Grading

PERCENT = GradeScale(100, 0, 60)
TEN = GradeScale(10, 0, 7)
GERMAN = GradeScale(1, 5, 4)
SWISS = GradeScale(6, 1, 4)
LETTERS = GradeScale(4, 0, 1, {"A": 4, "B+": 3.3, "B": 3, "C": 2, "D": 1, "F": 0})


@pytest.mark.parametrize(
    ("scale", "points", "maximum", "expected"),
    [
        (PERCENT, 17.5, 20, ("87.5", "passed")),
        (PERCENT, 55, 100, ("55", "failed")),
        (PERCENT, 59.999, 100, ("59.99", "failed")),
        (PERCENT, 0, 100, ("0", "failed")),
        (PERCENT, 110, 100, ("100", "passed")),
        (PERCENT, None, 100, ("", "unknown")),
        (PERCENT, 0, 0, ("", "unknown")),
        (TEN, 28, 40, ("7", "passed")),
        (GERMAN, 52, 100, ("", "unknown")),
        (SWISS, 75, 100, ("", "unknown")),
        (LETTERS, 17.5, 20, ("B+", "passed")),
        (LETTERS, 71, 100, ("C", "passed")),
        (LETTERS, 55, 100, ("F", "failed")),
    ],
)
def test_points(scale, points, maximum, expected):
    assert Grading(scale).of_points(points, maximum) == expected


@pytest.mark.parametrize(
    ("scale", "percent", "expected"),
    [
        (GERMAN, 100, ("1", "passed")),
        (GERMAN, 50, ("4", "passed")),
        (GERMAN, 30, ("4.4", "failed")),
        (SWISS, 75, ("5", "passed")),
    ],
)
def test_other_scales_once_the_pass_percentage_is_known(scale, percent, expected):
    assert Grading(scale, 50).of_percent(percent) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Pass", ("", "passed")),
        (" nicht  bestanden", ("", "failed")),
        ("b+", ("B+", "passed")),
        ("F", ("F", "failed")),
        ("Excellent", ("A", "passed")),
        ("-", ("", "unknown")),
        ("Mostly connected knowing", None),
    ],
)
def test_words(word, expected):
    assert Grading(LETTERS, words={"excellent": "A"}).of_word(word) == expected


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from([PERCENT, TEN, GERMAN, SWISS, LETTERS]), st.integers(1, 99), st.floats(0, 100), st.floats(0, 100)
)
def test_the_pass_percentage_decides_and_more_is_never_worse(scale, mark, one, other):
    results = [Grading(scale, mark).of_percent(percent) for percent in sorted((one, other))]
    low, high = (scale.points(result.grade) for result in results)
    assert scale.quality(low) <= scale.quality(high)
    assert (results[0].status == "passed") == (min(one, other) >= mark) == scale.passes(low)
