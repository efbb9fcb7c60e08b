import json

import pytest

from recommendations.engine.scale import GradeScale
from recommendations.records.moodle import gradebook
from recommendations.records.moodle.grading import Grading

UNKNOWN = ("", "unknown")
PERCENT = Grading(GradeScale(100, 0, 50))


def finals(reply, grading=PERCENT):
    return {user: total.final(grading, own_pass_mark=True) for user, total in gradebook.parse(reply).totals.items()}


def recorded(shared, name):
    return json.loads((shared / f"moodle/recordings/ws_grade_items_{name}.json").read_text())["body"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "course",
            {
                3: ("85", "passed"),
                8: ("60", "passed"),
                4: ("32.5", "failed"),
                6: UNKNOWN,
                10: ("50", "passed"),
                7: ("75", "passed"),
            },
        ),
        ("letter", {3: ("87.5", "passed")}),
        ("scale", {3: ("", "passed")}),
        ("suspended_enrolment", {5: ("", "failed")}),
        ("hidden_without_viewhidden", {7: UNKNOWN}),
        ("no_items", {3: UNKNOWN}),
        ("columns_off", {3: UNKNOWN}),
    ],
)
def test_recorded_replies(shared, name, expected):
    assert finals(recorded(shared, name)) == expected


def test_a_displayed_letter_is_kept_where_the_scale_has_it(shared):
    grading = Grading(GradeScale(4, 0, 1, {"A": 4, "B+": 3.3, "F": 0}))
    assert finals(recorded(shared, "letter"), grading) == {3: ("B+", "passed")}


@pytest.mark.parametrize(
    ("points", "shown", "expected"),
    [(87.5, "1,7", ("1.7", "passed")), (2, "2.0", UNKNOWN), (55, "Fail", ("", "failed"))],
)
def test_a_sites_own_letters_are_believed(points, shown, expected):
    total = {
        "id": 1,
        "iteminstance": 1,
        "itemtype": "course",
        "graderaw": points,
        "grademax": 100,
        "gradeformatted": shown,
    }
    reply = {"usergrades": [{"userid": 3, "gradeitems": [total]}]}
    assert finals(reply, Grading(GradeScale(1, 5, 4))) == {3: expected}
