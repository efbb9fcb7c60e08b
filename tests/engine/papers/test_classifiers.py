import numpy as np
import pytest

from recommendations.engine.papers.classifiers import CLASSIFIERS, Classifier, balance

FEATURES = np.array([[0, 0], [4, 8], *[[9, 0]] * 10], np.float32)
LEFT = np.arange(12) < 2


def test_oversampling_copies_the_smaller_class():
    features, left = balance(FEATURES, LEFT, "oversampling")
    assert (left.sum(), len(left)) == (10, 20)
    assert set(map(tuple, features[left].tolist())) == {(0, 0), (4, 8)}


def test_smote_adds_points_between_near_rows():
    features, left = balance(FEATURES, LEFT, "SMOTE")
    x, y = features[12:].T
    assert left[12:].tolist() == [True] * 8
    assert y == pytest.approx(2 * x)
    assert ((x > 0) & (x < 4)).all()


def test_rare_cells_are_no_features():
    assert Classifier("SVC", 5, "none").columns(FEATURES).tolist() == [0]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_scores_a_leaver_higher(name):
    leaver, graduate = Classifier(name, 1, "SMOTE").fit(FEATURES, LEFT)(FEATURES[1:3])
    assert 0 <= graduate < 0.5 < leaver <= 1
