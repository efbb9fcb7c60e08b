"""Academic standing: probation, being barred, and warnings ahead of both."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property, partial

import numpy as np

from recommendations.engine.degrees.gathering import PassSource
from recommendations.engine.degrees.passes import Stage
from recommendations.engine.degrees.rulebook import Rulebook, is_required
from recommendations.engine.degrees.tally import Tally, is_approved, unmet_conditions
from recommendations.engine.degrees.tree import Node
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.rows import ON_LEAVE, WITHDRAWN

# An average is near probation within this share of the grade scale: 0.2 on a scale from 0 to 4.
NEAR_PROBATION = 0.05


class StandingStatus(StrEnum):
    GOOD = "good"
    PROBATION = "probation"
    BARRED = "barred"


class AlertKind(StrEnum):
    NO_ATTEMPTS = "no_attempts"
    DEADLINE_MISSED = "deadline_missed"
    PROBATION = "probation"
    LAST_ATTEMPT = "last_attempt"
    DEADLINE_NEAR = "deadline_near"
    NEAR_PROBATION = "near_probation"


@dataclass(frozen=True)
class Alert:
    """`bars` says that the student is barred by it now.

    `amount` is set against `limit`: attempts used against those allowed, or the average against the least. For a deadline,
    `limit` is the semester of study and `term` its name.
    """

    kind: AlertKind
    bars: bool = False
    programme: str = ""
    requirement: str = ""
    course_id: str = ""
    term: str = ""
    amount: float = 0
    limit: float = 0
    # Whether a course in progress would keep the deadline, if it is passed.
    result_pending: bool = False


@dataclass(frozen=True)
class AcademicStanding:
    status: StandingStatus
    # The gravest first.
    alerts: tuple[Alert, ...]


class Standings:
    """For the students of `source`. With `results_are_in`, the latest term is over for all of them.

    Otherwise it is over for those who have results in it and await no more. A withdrawal is not a result.
    """

    def __init__(self, source: PassSource, results_are_in: bool = False) -> None:
        self.source, self.history, self.catalogue = source, source.history, source.catalogue
        self._results_are_in = results_are_in

    def of(self, student: int, rulebook: Rulebook, today: Callable[[], Tally]) -> AcademicStanding:
        """`today` gives the tally of passed courses. It is called only where there are deadlines."""
        alerts = [*self._attempts(student), *self._average(student)]
        for node in rulebook.deadlines:
            alerts += self._deadline(student, node, today)
        alerts.sort(key=lambda alert: list(AlertKind).index(alert.kind))
        if any(alert.bars for alert in alerts):
            status = StandingStatus.BARRED
        elif any(alert.kind == AlertKind.PROBATION for alert in alerts):
            status = StandingStatus.PROBATION
        else:
            status = StandingStatus.GOOD
        return AcademicStanding(status, tuple(alerts))

    def terms_left(self, student: int, node: Node) -> int | None:
        """How many terms, from the advised one on, remain for a deadline: 0 or fewer once its term has begun.

        Semesters are the regular terms since entry to the programme, except those of a leave that is on record. None where
        staff have lifted the deadline, or where the student may have kept it before the records begin.
        """
        history, students = self.history, self.history.students
        if node.deadline is None or is_approved(self.source, student, node):
            return None
        if history.truncated[student] and not self._has_failed(student, filter(is_required, node.leaves)):
            return None
        own = students.programmes[student] == self.catalogue.programme_index.get(node.programme, -1)
        own &= students.entered[student] <= history.now
        entered = students.entered[student][own][-1] if own.any() else history.now
        until = students.outcome_term[student] if history.outcome[student] == ON_LEAVE else history.now
        return node.deadline - int(history.regular[entered:until].sum())

    def _deadline(self, student: int, node: Node, today: Callable[[], Tally]) -> Iterator[Alert]:
        left = self.terms_left(student, node)
        if left is None or left > 2 or today().meets_alone(node):
            return
        last_term, name = self._term_after(left)
        alert = partial(Alert, programme=node.programme, requirement=node.label, term=name, limit=node.deadline or 0)

        def is_met_with(*stages: Stage) -> bool:
            ahead = [one for one in self.source.ahead(student) if one.stage in stages and one.term <= last_term]
            passes = self.source.together(student, self.source.passed(student), ahead)
            return bool(ahead) and Tally(today().rulebook, passes, today().unmet).meets_alone(node)

        # A course that seems to be met elsewhere bars nobody. Nor does a result that is not out yet, until the term is over.
        is_pending = is_met_with(Stage.UNCONFIRMED, Stage.IN_PROGRESS)
        is_excused = is_pending and (not self._results_are_in or is_met_with(Stage.UNCONFIRMED))
        if left <= 0 and not is_excused and self._is_over(student, last_term):
            yield alert(AlertKind.DEADLINE_MISSED, bars=True, result_pending=is_pending)
        elif left <= 0 or (not is_pending and (left == 1 or self._has_failed(student, node.leaves))):
            yield alert(AlertKind.DEADLINE_NEAR)

    def _term_after(self, left: int) -> tuple[int, str]:
        """The position and name of the regular term that is the last of `left`, counted from the advised one."""
        calendar = self.history.calendar.extended(self.history.term, 2) if left > 0 else self.history.calendar
        regular = np.flatnonzero(calendar.regular).tolist()
        position = regular[max(bisect_left(regular, self.history.now) + left - 1, 0)]
        return position, calendar.names[position]

    def _is_over(self, student: int, term: int) -> bool:
        if term < self.history.latest or self._results_are_in:
            return True
        rows = self.source.rows_of(student)
        records = self.history.records
        own = records.term[rows] == term
        has_results = (records.settled[rows] & (records.status[rows] != WITHDRAWN))[own].any()
        return bool(has_results and not self.history.record_awaits_result[rows][own].any())

    def _has_failed(self, student: int, leaves: Iterable[Node]) -> bool:
        eligibility = self.source.eligibility
        failed = eligibility.ids(eligibility.attempts[[student]] * ~eligibility.done[[student]])
        return any(not leaf.total and not leaf.matcher.courses.isdisjoint(failed) for leaf in leaves)

    def _average(self, student: int) -> Iterator[Alert]:
        institution, average = self.catalogue.institution, float(self.history.transcript.average[student])
        if (least := institution.average.probation_below) is not None:
            margin = institution.scale.quality(average) - institution.scale.quality(least)
            if margin < NEAR_PROBATION:
                yield Alert(
                    AlertKind.PROBATION if margin < 0 else AlertKind.NEAR_PROBATION, amount=average, limit=least
                )

    @cached_property
    def _often_failed(self) -> dict[int, list[int]]:
        """By student, the courses with at most one attempt left."""
        found: dict[int, list[int]] = {}
        if np.isfinite(limits := self.catalogue.max_attempts).any():
            students, courses = np.nonzero(self.source.eligibility.attempts >= np.maximum(limits - 1, 1))
            for student, course in zip(students.tolist(), courses.tolist(), strict=True):
                found.setdefault(student, []).append(course)
        return found

    def _attempts(self, student: int) -> Iterator[Alert]:
        """Where a last failure bars the student, every course matters. Otherwise only those that they must pass."""
        catalogue, history = self.catalogue, self.history
        bars = catalogue.institution.barred_after_last_attempt
        for course in self._often_failed.get(student, ()):
            rows = self.source.rows_of(student)
            own = history.records.course[rows] == course
            used = int(
                (history.records.failed[rows][own] & ~np.maximum.accumulate(history.records.passed[rows][own])).sum()
            )
            limit, course_id = float(catalogue.max_attempts[course]), catalogue.course_ids[course]
            passes = self.source.together(student, self.source.passed(student), [])
            is_done = any(course_id in one.counts_as for one in passes)
            is_waived = ((history.waivers.student == student) & (history.waivers.course == course)).any()
            alert = partial(Alert, course_id=course_id, amount=used, limit=limit)
            if bars and used >= limit and not is_waived:
                yield alert(AlertKind.NO_ATTEMPTS, bars=True)
            elif not is_done and (bars or catalogue.curricula.required[history.versions[student], course].any()):
                yield alert(AlertKind.NO_ATTEMPTS if used >= limit else AlertKind.LAST_ATTEMPT)


def academic_standings(eligibility: Eligibility) -> list[AcademicStanding]:
    """For every student of a block."""
    source, history = PassSource(eligibility), eligibility.history
    standings = Standings(source)

    def today(student: int, rulebook: Rulebook) -> Tally:
        passes = source.together(student, source.passed(student), [])
        return Tally(rulebook, passes, unmet_conditions(source, student, rulebook))

    rulebooks = (history.catalogue.curricula.rulebook(history.curricula(student)) for student in range(len(history)))
    return [standings.of(student, one, cache(partial(today, student, one))) for student, one in enumerate(rulebooks)]
