"""The recommenders, behind one interface. A method is a module with the two functions of `Method`.

A method only scores. Rules, sets, reasons and files are the pipeline's, and the same for all of them.
"""

from importlib import import_module
from typing import NamedTuple, Protocol, cast

import numpy as np

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.errors import InputError
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.storage import State

MODULES = {
    "ranker": "recommendations.engine.methods.ranker",
    "neighbours": "recommendations.engine.papers.neighbours",
    "hybrid": "recommendations.engine.papers.hybrid",
    "popular": "recommendations.engine.methods.popular",
}


class Scores(NamedTuple):
    # Students × courses, from 0 to 1. Cells of ineligible courses are ignored.
    values: np.ndarray
    # How many courses each student's set should have (it gets at least one). None where `values` are the chances of
    # taking each course: the set is then the one with the best expected F1.
    set_sizes: np.ndarray | None = None


class Method(Protocol):
    def fit(self, history: History, options: Options) -> State:
        """Learn from everyone's past, which may be as thin as one record, or none.

        The state may hold `messages` (sentences for the operator) and `card` (JSON for the model card). Course and
        programme positions keep their meaning when it is used; positions of terms and departments may not.
        """

    def score(self, state: State, eligibility: Eligibility, options: Options) -> Scores:
        """Score the block of students in `eligibility.history`, who need not be among those learnt from.

        A student's row must not depend on who else is in the block. `options` are those of their programme. Several
        threads may call this at once.
        """


class SteeringMethod(Method, Protocol):
    """`hybrid` also supplies the steering columns of every method's advice."""

    def steering(self, state: State, eligibility: Eligibility, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
        """Pairs × 3: interest, timing and grade, each from 0 to 1. `students` ascend."""


def method(name: str) -> Method:
    if name not in MODULES:
        raise InputError(f"There is no method “{name}”. Choose one of {', '.join(MODULES)}.")
    return cast(Method, import_module(MODULES[name]))
