import numpy as np
import pytest

from recommendations.engine.outcomes import checking
from recommendations.engine.outcomes.checking import Examples

RANDOM = np.random.default_rng(0)
Y = (RANDOM.random(400) < 0.5).astype(float)
TEST = Examples(np.zeros((400, 1)), Y, np.arange(400) // 2, np.zeros(400, int), np.zeros(400, bool))
GOOD, FAIR, FLAT, NOISE = 0.2 + 0.6 * Y, 0.4 + 0.2 * Y, np.full(400, 0.5), RANDOM.random(400)


@pytest.mark.parametrize(
    ("model", "baseline", "used"),
    [
        (GOOD, FAIR, "model"),
        (GOOD, NOISE, "model"),
        (FAIR, GOOD, "baseline"),
        (FAIR, FAIR, "baseline"),
        (FLAT, NOISE, "none"),
    ],
)
def test_the_verdict(model, baseline, used):
    assert checking.verdict(TEST, np.column_stack([model, baseline, FLAT])) == used


@pytest.mark.parametrize("grades", [False, True])
@pytest.mark.parametrize(("signal", "used"), [(0.2, "none"), (0.4, "model")])
def test_a_lead_that_is_certain_but_slight_is_not_shown(grades, signal, used):
    ability, luck = np.random.default_rng(0).normal(size=(2, 20_000))
    merit = signal * ability + luck
    y = (0.5 + 0.1 * merit).clip(0, 1) if grades else (merit > 0).astype(float)
    test = Examples(np.zeros((len(y), 1)), y, np.arange(len(y)), np.zeros(len(y), int), np.zeros(len(y), bool))
    model, flat = 0.5 + 0.1 * signal * ability, np.full(len(y), 0.5)
    assert checking.of_use(test, model, flat)
    assert checking.verdict(test, np.column_stack([model, flat, flat])) == used


def test_being_right_about_one_student_is_luck():
    assert not checking.of_use(TEST, np.where(TEST.student == 0, Y, FLAT), FLAT)


def test_auc_counts_a_tie_as_half():
    assert checking.auc(np.array([1, 1, 0, 0]), np.array([0.9, 0.5, 0.5, 0.1])) == 3.5 / 4
    assert checking.auc(np.ones(2), np.array([0.9, 0.5])) is None


def test_cross_validation_never_learns_from_the_tested_student():
    def forecast(learn, test):
        return np.column_stack([np.isin(test.student, learn.student), test.student, np.full(len(test.y), len(learn.y))])

    forecasts = checking.cross_validate(TEST, TEST, (np.arange(200) + 0.5) / 200, forecast)
    assert forecasts.tolist() == [[0, student, 320] for student in TEST.student]
