"""Wagner et al.'s dropout classifiers: course grades in, with their ways of choosing features and balancing classes."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "logistic regression": lambda: LogisticRegression(max_iter=200),
    "LASSO": lambda: Lasso(alpha=0.01),
    "decision tree": lambda: DecisionTreeClassifier(random_state=0),
    "k-NN": KNeighborsClassifier,
    "SVC": SVC,
    "random forest": lambda: RandomForestClassifier(random_state=0),
}
MINIMUM_COUNTS = (1, 5, 9, 19)
BALANCINGS = ("none", "SMOTE", "oversampling")
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
SMOTE_NEIGHBOURS = 5


def balance(features: np.ndarray, left: np.ndarray, how: str, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Add rows to the smaller class until the two are equal: copies, or for SMOTE points between near rows."""
    smaller = left.mean() < 0.5
    rare, missing = features[left == smaller], abs(len(left) - 2 * int(left.sum()))
    if how == "none" or not missing or not len(rare):
        return features, left
    random = np.random.default_rng(seed)
    origin = random.integers(len(rare), size=missing)
    added = rare[origin]
    if how == "SMOTE" and len(rare) > 1:
        near = NearestNeighbors(n_neighbors=min(SMOTE_NEIGHBOURS, len(rare) - 1)).fit(rare).kneighbors()[1]
        partner = rare[near[origin, random.integers(near.shape[1], size=missing)]]
        added = added + random.random((missing, 1), np.float32) * (partner - added)
    return np.vstack([features, added]), np.r_[left, np.full(missing, smaller)]


@dataclass(frozen=True)
class Classifier:
    """Takes history vectors in which 0 means "not enrolled"."""

    name: str
    minimum_count: int
    balancing: str

    def columns(self, features: np.ndarray) -> np.ndarray:
        return np.flatnonzero((features != 0).sum(axis=0) >= self.minimum_count)

    def fit(self, features: np.ndarray, left: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from history vectors to scores from 0 to 1, higher for leaving."""
        columns, model = self.columns(features), CLASSIFIERS[self.name]()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(*balance(features[:, columns], left, self.balancing))

        def score(rows: np.ndarray) -> np.ndarray:
            if isinstance(model, Lasso):
                return model.predict(rows[:, columns]).clip(0, 1)
            if isinstance(model, SVC):
                return expit(2 * model.decision_function(rows[:, columns]))
            return model.predict_proba(rows[:, columns])[:, 1]

        return score
