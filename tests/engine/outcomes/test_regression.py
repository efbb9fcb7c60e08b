import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from recommendations.engine.outcomes.regression import Prior, linear, regress

RANDOM = np.random.default_rng(0)
X, COUNTS = RANDOM.normal(size=(9000, 3)), RANDOM.uniform(0.5, 2, 9000)
Y = (RANDOM.random(9000) < expit(X @ [1, -2, 0] - 1)).astype(float)


@pytest.mark.parametrize(("logistic", "library"), [(True, LogisticRegression(C=1 / 50, tol=1e-9)), (False, Ridge(50))])
def test_it_agrees_with_scikit_learn(logistic, library):
    library.fit(X, Y, sample_weight=COUNTS)
    expected = [*np.ravel(library.intercept_), *np.ravel(library.coef_)]
    assert regress(X, Y, COUNTS, Prior(np.zeros(3), 50), logistic) == pytest.approx(expected, abs=1e-4)


def test_a_feature_that_never_varies_keeps_its_usual_weight():
    assert regress(X * [1, 1, 0], Y, COUNTS, Prior(np.array([0, 0, 0.7]), 1))[3] == pytest.approx(0.7)


def test_a_weight_of_the_wrong_sign_is_zero_and_the_rest_fit_without_it():
    weights = regress(X[:, :2], Y, COUNTS, Prior(np.zeros(2), 1, np.ones(2)))
    assert weights == pytest.approx([*regress(X[:, :1], Y, COUNTS, Prior(np.zeros(1), 1)), 0], abs=1e-4)


def test_a_row_scores_the_same_to_the_last_bit_wherever_it_stands():
    weights = np.array([0.1, 0.2, 0.3, 0.7])
    assert linear(weights, X[:50]).tolist() == [linear(weights, X[row : row + 1])[0] for row in range(50)]
