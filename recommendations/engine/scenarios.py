"""A block's scores while the term is running: each course is scored for the results under which it would be open.

The set is chosen for the *expected* results, in which the likely retakes are failed and every other course in progress
is passed. Courses that only other results would open are the *plan B*.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommendations.engine import outcomes
from recommendations.engine.current_courses import model as current_courses
from recommendations.engine.current_courses.model import Prospects
from recommendations.engine.eligibility import IF_PASSED, Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods import method
from recommendations.engine.models import OUTCOMES, RUNNING_TOTALS, Models
from recommendations.engine.options import Options
from recommendations.engine.renumbering import renumbered
from recommendations.engine.rows import FAILED, PASSED, WITHDRAWN

# Below the first chance of passing, a course in progress is a likely retake. Below the second, its retake is a plan B.
# The first is under a half, because advising a retake that is not needed is worse than keeping it in reserve.
LIKELY_RETAKE, IN_DOUBT = 0.35, 0.9


class Scenario(NamedTuple):
    """Some students of the block, with their courses in progress finished one way, as the models see them."""

    students: np.ndarray
    eligibility: Eligibility


class BlockScores:
    """`recorded` takes every course in progress as passed, and `expected` all but the `likely_retakes` (a record mask).

    These are students × courses:

    - `possible`: eligible under the expected results, or as a plan B.
    - `if_open`: the method's score, supposing that the course turns out to be open.
    - `open_chance`: the chance that it does.
    """

    def __init__(self, models: Models, history: History, options: Options) -> None:
        self._models, self._options = models, options
        self._history = renumbered(history, models.basis["successors"])
        self._prospects = _prospects(models, self._history)
        chance = np.where(self._prospects.informed, self._prospects.chance, 1)
        self.likely_retakes = chance < LIKELY_RETAKE
        self.recorded = self.expected = Eligibility(history)
        if self.likely_retakes.any():
            self.expected = Eligibility(history.assuming_failed(self.likely_retakes))

        # Where there is nothing to renumber or fill in, the models see the records as they are.
        plain = self._history is history and np.isnan(self._prospects.chance).all()
        self.as_scored = self.recorded if plain else Eligibility(self._finished(self.likely_retakes))
        self.possible = np.array(self.expected.eligible, order="C")
        self.if_open, self.set_sizes = np.zeros(self.possible.shape, np.float32), None
        if len(history):
            self.if_open, self.set_sizes = method(options.method).score(
                models.states[options.method], self.as_scored, options
            )
        self.open_chance = _open_chance(self.recorded, self._prospects.chance, models.states[OUTCOMES]["links"])

        self._add_plan_b(self._scenario(self.likely_retakes, np.zeros(len(chance), bool)), self.recorded.eligible)
        in_doubt = chance < IN_DOUBT
        self._worst = self._scenario(in_doubt & ~self.likely_retakes, in_doubt)
        self._add_plan_b(self._worst, self.recorded.taking)

    def outcomes(self, students: np.ndarray, courses: np.ndarray) -> np.ndarray:
        """Two rows for these pairs: the chance of passing, and the quality of the grade to expect."""
        state = self._models.states[OUTCOMES]
        found = np.array(outcomes.predict(state, self.as_scored, students, courses))
        retakes = np.flatnonzero((self.recorded.taking & ~self.expected.eligible)[students, courses])
        if self._worst and len(retakes):
            rows = np.searchsorted(self._worst.students, students[retakes])
            found[:, retakes] = outcomes.predict(state, self._worst.eligibility, rows, courses[retakes])
        return found

    def _scenario(self, concerned: np.ndarray, failed: np.ndarray) -> Scenario | None:
        """For the students who have one of the records `concerned`, with the records `failed` not passed."""
        students = np.unique(self._history.records.student[concerned])
        return Scenario(students, Eligibility(self._finished(failed).select(students))) if len(students) else None

    def _add_plan_b(self, scenario: Scenario | None, wanted: np.ndarray) -> None:
        if scenario:
            students, name = scenario.students, self._options.method
            scores = method(name).score(self._models.states[name], scenario.eligibility, self._options).values
            added = wanted[students] & scenario.eligibility.eligible & ~self.possible[students]
            self.if_open[students] = np.where(added, scores, self.if_open[students])
            self.possible[students] |= added

    def _finished(self, failed: np.ndarray) -> History:
        """The history with results filled in, and running totals for grades. The models learnt from finished terms."""
        records, scale, total = (
            self._history.records,
            self._history.catalogue.institution.scale,
            self._prospects.quality,
        )
        open_, pass_mark = ~np.isnan(self._prospects.chance), scale.quality(scale.passing)
        status = np.where(failed, np.where(np.isnan(total), WITHDRAWN, FAILED), PASSED)
        quality = np.where(failed, np.minimum(total, pass_mark), np.maximum(total, pass_mark))
        return replace(
            self._history,
            records=records._replace(
                status=np.where(open_, status, records.status).astype(records.status.dtype),
                quality=np.where(open_, quality, records.quality).astype(records.quality.dtype),
            ),
        )


def _prospects(models: Models, history: History) -> Prospects:
    """A course that runs on into the advised term has no result to expect before it."""
    found = current_courses.prospects(models.states[RUNNING_TOTALS], history)
    found.chance[history.record_continues], found.informed[history.record_continues] = np.nan, False
    return found


def _open_chance(recorded: Eligibility, chance: np.ndarray, prerequisites: sparse.csr_array) -> np.ndarray:
    """A retake needs a fail. Any other course needs a pass in each course in progress that its prerequisites name."""
    history, awaited = recorded.history, ~np.isnan(chance)
    if not awaited.any():
        return np.ones(recorded.eligible.shape, np.float32)
    log_chance = history.matrix(awaited, np.log(chance.clip(min=1e-3)))
    log_chance = log_chance + log_chance @ history.catalogue.equivalence_matrix
    found = np.exp((log_chance @ prerequisites.T).toarray())
    found[recorded.prerequisite_level != IF_PASSED] = 1
    retake = recorded.taking & ~recorded.eligible
    found[retake] = 1 - np.exp(log_chance.toarray()[retake])
    return found.round(6).astype(np.float32)
