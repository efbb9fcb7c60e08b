"""A block's scores while the term is running: each course is scored for the results under which it would be open.

The set is chosen for the *expected* results, in which the likely retakes are failed and every other course in progress
is passed. Courses that only other results would open are the *plan B*.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from recommendations.engine import outcomes
from recommendations.engine.arrays import best
from recommendations.engine.current_courses import model as current_courses
from recommendations.engine.eligibility import IF_PASSED, Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods import method
from recommendations.engine.options import Options
from recommendations.engine.renumbering import renumbered
from recommendations.engine.trained import OUTCOMES, RUNNING_TOTALS, Models

# Below this chance of passing a course in progress, its retake is a plan B.
IN_DOUBT = 0.9
# Each student keeps at most this many courses of their plan B.
PLAN_B_KEPT = 15


class Scenario(NamedTuple):
    """Some students of the block, with their courses in progress finished one way, as the models see them."""

    students: np.ndarray
    eligibility: Eligibility


class BlockScores:
    """`recorded` takes every course in progress as passed, and `expected` all but the `likely_retakes` (a record mask).

    `as_scored` is what the models see: today's course codes, with the expected results filled in.

    These are students × courses:

    - `possible`: eligible under the expected results, or as a plan B.
    - `if_open`: the method's score, supposing that the course turns out to be open.
    - `open_chance`: the chance that it does.
    """

    def __init__(self, models: Models, history: History, options: Options) -> None:
        self._models, self._options = models, options
        self._renumbered = renumbered(history, models.basis["successors"])
        self._prospects = prospects = current_courses.prospects(models.states[RUNNING_TOTALS], self._renumbered)
        # A course about which no total tells anything counts as passed, as it does where there are no totals at all.
        self._informed = prospects.informed & history.record_awaits_result
        self._chance = chance = np.where(self._informed, prospects.chance, 1)
        self._retake_below = models.states[RUNNING_TOTALS].get("retake_below", 0)
        self.likely_retakes = chance < self._retake_below
        self.recorded = self.expected = Eligibility(history)
        if self.likely_retakes.any():
            self.expected = Eligibility(history.assuming_failed(self.likely_retakes))

        # Where there is nothing to renumber or fill in, the models see the records as they are.
        plain = self._renumbered is history and not self._informed.any()
        self.as_scored = self.recorded if plain else Eligibility(self._finished(self.likely_retakes))
        self.possible = np.array(self.expected.eligible, order="C")
        self.if_open, self.set_sizes = np.zeros(self.possible.shape, np.float32), None
        if len(history):
            self.if_open, self.set_sizes = method(options.method).score(
                models.states[options.method], self.as_scored, options
            )
        self.open_chance = _open_chance(self.recorded, chance, models.states[OUTCOMES]["links"])

        self._add_plan_b(self._scenario(self.likely_retakes, np.zeros(len(chance), bool)), self.recorded.eligible)
        in_doubt = chance < IN_DOUBT
        self._worst = self._scenario(in_doubt & ~self.likely_retakes, in_doubt)
        self._add_plan_b(self._worst, self.recorded.taking)

    def best_of_plan_b(self) -> np.ndarray:
        """A mask of students × courses."""
        plan_b = self.possible & ~self.expected.eligible
        kept = np.zeros_like(plan_b)
        if plan_b.any():
            kept[best(self.if_open * self.open_chance, plan_b, PLAN_B_KEPT)] = True
        return kept

    def by_student(self) -> dict[str, list[Any]]:
        """Columns of `Advice.students`, from which `Expectations` applies the student's own word."""
        history = self.recorded.history
        chances: list[dict[str, float]] = [{} for _ in range(len(history))]
        known = (history.records.student, history.records.course, self._chance)
        for student, course, chance in zip(*(column[self._informed].tolist() for column in known), strict=True):
            chances[student][history.catalogue.course_ids[course]] = chance
        retakes = [[course for course, chance in own.items() if chance < self._retake_below] for own in chances]
        return {"likely_retakes": retakes, "pass_chances": chances}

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
        students = np.unique(self._renumbered.records.student[concerned])
        return Scenario(students, Eligibility(self._finished(failed).select(students))) if len(students) else None

    def _add_plan_b(self, scenario: Scenario | None, wanted: np.ndarray) -> None:
        if scenario:
            students, name = scenario.students, self._options.method
            scores = method(name).score(self._models.states[name], scenario.eligibility, self._options).values
            added = wanted[students] & scenario.eligibility.eligible & ~self.possible[students]
            self.if_open[students] = np.where(added, scores, self.if_open[students])
            self.possible[students] |= added

    def _finished(self, failed: np.ndarray) -> History:
        """The models learnt from finished terms, so they score a history with its results filled in."""
        return current_courses.with_results(self._renumbered, self._prospects, failed)


def _open_chance(recorded: Eligibility, chance: np.ndarray, prerequisites: sparse.csr_array) -> np.ndarray:
    """A retake needs a fail. Any other course needs a pass in each course in progress that its prerequisites name."""
    history, awaited = recorded.history, chance < 1
    if not awaited.any():
        return np.ones(recorded.eligible.shape, np.float32)
    log_chance = history.matrix(awaited, np.log(chance.clip(min=1e-3)))
    log_chance = log_chance + log_chance @ history.catalogue.equivalence_matrix
    found = np.exp((log_chance @ prerequisites.T).toarray())
    found[recorded.prerequisite_level != IF_PASSED] = 1
    retake = recorded.taking & ~recorded.eligible
    found[retake] = 1 - np.exp(log_chance.toarray()[retake])
    return found.round(6).astype(np.float32)
