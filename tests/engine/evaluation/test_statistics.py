import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from recommendations.engine.evaluation.statistics import auc, balanced_accuracy, calibration, mean, set_f1


def test_set_f1():
    # Two of three recommended courses are among four passed: precision 2/3, recall 1/2.
    assert set_f1(hits=2, passed=4, size=3) == pytest.approx(4 / 7)


def test_balanced_accuracy():
    assert (
        balanced_accuracy(np.array([1, 1, 0, 0, 0, 0], bool), np.array([1, 0, 1, 0, 0, 0], bool)) == (1 / 2 + 3 / 4) / 2
    )


def test_auc_counts_ties_as_half():
    random = np.random.default_rng(0)
    truth = pd.Series(random.random(200) < 0.3)
    scores = truth + random.integers(4, size=200)
    assert auc(truth, scores, truth.index.to_series())["value"] == pytest.approx(roc_auc_score(truth, scores), abs=1e-4)


def test_the_interval_is_that_of_the_students_however_many_rows_each_has():
    values = pd.Series([0.0, 1.0] * 200)
    once = mean(values, values.index.to_series())
    # The standard error is 0.5 / √400.
    assert once == pytest.approx({"value": 0.5, "low": 0.451, "high": 0.549, "students": 400}, abs=0.01)
    assert mean(values.repeat(9), values.index.repeat(9).to_series()) == once


def test_a_mean_by_size():
    students = pd.Series(range(10))
    assert mean(students < 5, students, pd.Series([3] * 5 + [1] * 5))["value"] == 0.75


def test_no_figure_speaks_of_fewer_than_ten_students():
    students = pd.Series(range(90)) % 9
    assert mean(students, students) is None
    assert auc(students > 4, students, students) is None
    assert calibration(students > 4, students / 9, students) == []
