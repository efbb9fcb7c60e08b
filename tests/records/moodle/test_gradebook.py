import json

import pytest

from recommendations.engine.scale import GradeScale
from recommendations.records.moodle import gradebook
from recommendations.records.moodle.grading import Grading

UNKNOWN = ("", "unknown")
PERCENT = Grading(GradeScale(100, 0, 50))


def finals(reply, grading=PERCENT):
    totals = gradebook.parse(reply).totals
    gradebook.compare(list(totals.values()))
    return {user: total.final(grading, own_pass_mark=True) for user, total in totals.items()}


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
        ("suspended_enrolment", {5: UNKNOWN}),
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
    ("blank", "classmates", "expected"),
    [
        ({}, {"weightraw": 0.5}, UNKNOWN),
        ({}, {"weightraw": 0}, ("80", "passed")),
        ({}, {"weightraw": 0.1, "status": "extra"}, ("80", "passed")),
        ({"status": "excluded"}, {}, ("80", "passed")),
        ({"rangeformatted": "&ndash;"}, {}, ("80", "passed")),
        ({"itemtype": "category"}, {}, ("80", "passed")),
    ],
)
def test_only_a_blank_that_counts_makes_a_result_unknown(blank, classmates, expected):
    total = {"id": 1, "itemtype": "course", "graderaw": 80, "grademin": 0, "grademax": 100}
    item = {"id": 2, "itemtype": "mod", "grademax": 10}
    users = [
        {"userid": 3, "gradeitems": [total, item | {"graderaw": None} | blank]},
        {"userid": 4, "gradeitems": [total, item | {"graderaw": 5} | classmates]},
    ]
    assert finals({"usergrades": users})[3] == expected


@pytest.mark.parametrize(
    ("points", "shown", "expected"),
    [(87.5, "1,7", ("1.7", "passed")), (2, "2.0", ("4.96", "failed")), (55, "Fail", ("", "failed"))],
)
def test_a_sites_own_letters_are_believed(points, shown, expected):
    total = {"itemtype": "course", "graderaw": points, "grademax": 100, "gradeformatted": shown}
    reply = {"usergrades": [{"userid": 3, "gradeitems": [total]}]}
    assert finals(reply, Grading(GradeScale(1, 5, 4))) == {3: expected}
