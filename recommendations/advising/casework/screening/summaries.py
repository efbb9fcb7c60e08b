"""Works out each student's `Summary`, block by block, and stores those that have changed."""

from collections.abc import Collection, Sequence
from math import isnan
from typing import Any

import numpy as np

from recommendations.advising.casework.flags.reconciling import for_students
from recommendations.advising.casework.models import Summary
from recommendations.advising.casework.screening import completion
from recommendations.engine.degrees.academic import AcademicStanding
from recommendations.engine.degrees.overview import Overview, credits_still_to_take
from recommendations.engine.degrees.wording import Wording
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.rows import GRADUATED, LEFT, ON_LEAVE
from recommendations.records.bulk import store_rows
from recommendations.records.models import Student


class Summaries:
    """A `block` has the rows in `history` of the students whom `eligibility` is about."""

    def __init__(self, history: History) -> None:
        self._history, count, stated = history, len(history), history.students
        # The engine counts a withdrawal only once its term is past. An advisor's queue follows it at once.
        is_last_word = stated.outcome_term >= history.last_term
        self.current = history.current & ~((stated.outcome == LEFT) & is_last_word)
        self._graduated = (stated.outcome == GRADUATED) & is_last_word
        self.credits = np.zeros(count)
        self._average, self._missing, self._terms_to_go = np.full((3, count), np.nan)
        self._standing = np.full(count, "", object)
        self._nearness = [completion.Nearness()] * count
        self._blocking: list[list[str]] = [[] for _ in range(count)]

    def add(self, block: np.ndarray, eligibility: Eligibility, overview: Overview) -> None:
        """What is kept of every student, current or not."""
        self.credits[block], self._average[block] = eligibility.credits, eligibility.history.transcript.average
        missing = credits_still_to_take(eligibility, overview)
        self._missing[block] = np.where(completion.has_rules(eligibility), missing, np.nan)
        for row, nearness in zip(block.tolist(), completion.nearness(eligibility, overview, missing), strict=True):
            self._nearness[row] = nearness

    def add_current(
        self, block: np.ndarray, eligibility: Eligibility, overview: Overview, standings: Sequence[AcademicStanding]
    ) -> None:
        self._standing[block] = [standing.status.value for standing in standings]
        may_go_on = (self._standing[block] != Summary.Standing.BARRED) & (eligibility.history.outcome != ON_LEAVE)
        terms = completion.terms_to_go(eligibility, overview, self._missing[block])
        self._terms_to_go[block] = np.where(may_go_on, terms, np.nan)
        self._note_blocking(block, eligibility, overview.required)

    def store(self, students: Collection[str] | None) -> set[str]:
        """Returns the programmes whose count of blocking courses has any of these students, or had until now."""
        columns = self._columns()
        fields = list(columns)
        before = for_students(Student.objects.all(), students, "pk").values_list(
            "pk", *(f"summary__{field}" for field in fields)
        )
        known = {row[0]: row for row in before}
        # Someone who is not `known` has been erased since the records were read.
        changed = [
            Summary(row[0], **dict(zip(fields, row[1:], strict=True)))
            for row in zip(self._history.students.ids.tolist(), *columns.values(), strict=True)
            if known.get(row[0], row) != row
        ]
        store_rows(changed, ["student"], fields)
        counted = ("programme", "blocking_courses")
        earlier = ([row[1 + fields.index(field)] for field in counted] for row in known.values())
        now = zip(*(columns[field] for field in counted), strict=True)
        return {programme for programme, blocking in (*earlier, *now) if blocking}

    def _note_blocking(self, block: np.ndarray, eligibility: Eligibility, required: np.ndarray) -> None:
        """Note the needed courses that were failed and not passed since. One that is being retaken still counts."""
        history = eligibility.history
        student, course = np.nonzero(eligibility.attempts)
        at = (student, course)
        without_curriculum = history.versions[student, 0] == 0
        needed = required[at] | eligibility.taking[at] | eligibility.registered[at] | without_curriculum
        blocking = needed & ~eligibility.done[at]
        for row, position in zip(block[student[blocking]], course[blocking], strict=True):
            self._blocking[row].append(history.catalogue.course_ids[position])

    def _columns(self) -> dict[str, list[Any]]:
        """By field of `Summary`, each student's value."""
        history, words = self._history, Wording(self._history.catalogue)
        terms = np.array([*history.calendar.names, ""], object)
        terms_to_go = [None if count is None else int(count) for count in _or_none(self._terms_to_go)]
        last_terms = self._last_terms()
        return {
            "current": self.current.tolist(),
            "on_leave": (history.outcome == ON_LEAVE).tolist(),
            "programme": np.array(history.catalogue.programmes, object)[history.programme].tolist(),
            "cohort": terms[history.entered.clip(max=len(terms) - 1)].tolist(),
            "semester": history.semester.tolist(),
            "credits": self.credits.round(2).tolist(),
            "blocking_courses": self._blocking,
            # Rounded as the student's own page rounds it.
            "average": [None if one is None else float(words.average(one)) for one in _or_none(self._average)],
            "standing": self._standing.tolist(),
            "credits_missing": _or_none(self._missing.round(2)),
            "expected_graduation": ["" if count is None else last_terms[count] for count in terms_to_go],
            "terms_to_go": terms_to_go,
            "graduated": self._graduated.tolist(),
            "completion": [str(one.completion) for one in self._nearness],
            "lacking": [list(one.lacking) for one in self._nearness],
        }

    def _last_terms(self) -> list[str]:
        """By the number of terms to go, the name of the last one. With none to go, it is the latest that has begun."""
        history = self._history
        calendar = history.calendar.extended(history.term, completion.LONGEST_ESTIMATE)
        coming = [history.term] if history.regular[history.now] else []
        return [history.calendar.names[max(history.latest, 0)], *coming, *calendar.regular_after(history.term)]


def _or_none(values: np.ndarray) -> list[float | None]:
    return [None if isnan(value) else value for value in values.tolist()]
