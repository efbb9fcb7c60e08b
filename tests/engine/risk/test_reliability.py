import subprocess
import sys

import pytest

from recommendations.engine.risk.reliability import reliability

GROUPS = [
    {"low": 0.01, "high": 0.1, "students": 200, "left": 9},
    {"low": 0.12, "high": 0.4, "students": 40, "left": 11},
    {"low": 0.6, "high": 0.9, "students": 9, "left": 8},
]


@pytest.mark.parametrize(
    ("risk", "left"),
    [
        (0, 9),
        (0.1, 9),
        (0.105, 9),
        (0.118, 11),
        (0.44, 11),
        (0.5, None),
        (0.7, None),
        (None, None),
        (float("nan"), None),
    ],
)
def test_a_figure_gets_the_nearest_group_that_is_large_enough(risk, left):
    group = reliability({"risk": {"reliability": GROUPS}}, risk)
    assert (group and group.left) == left


def test_the_sentence():
    sentence = reliability({"risk": {"reliability": GROUPS}}, 0.2).sentence()
    assert sentence == "Of 40 students given a figure like this in the self-check, 11 left."


@pytest.mark.parametrize("card", [{}, {"risk": {"used": "none"}}])
def test_a_run_without_risk_has_no_groups(card):
    assert reliability(card, 0.2) is None


def test_what_pages_import_is_light():
    modules = "recommendations.engine.risk.reasons, recommendations.engine.risk.reliability"
    code = f"import sys, {modules}; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
