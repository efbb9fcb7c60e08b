"""What was known before a term. Training, backtests and live advice all see the records through this one view."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from recommendations.engine.arrays import firsts, running_total
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.coverage import coverage_of
from recommendations.engine.curricula import Curriculum
from recommendations.engine.rows import (
    IN_PROGRESS,
    NO_OUTCOME,
    ON_LEAVE,
    PASSED,
    REGISTERED,
    UNKNOWN,
    Records,
    Students,
    Waivers,
    of_students,
    read_rows,
    take,
)
from recommendations.engine.tables import Tables
from recommendations.engine.terms import Calendar

if TYPE_CHECKING:
    from scipy import sparse


@dataclass(frozen=True, eq=False)
class History:
    """Some students' records before the term at position `now` of `calendar`. `rows.py` explains the arrays.

    Properties have an entry per student unless their name starts with `record_`. None of them depends on which other
    students are in the history, except `pending_share` and `finished_terms`.
    """

    catalogue: Catalogue
    calendar: Calendar
    now: int
    # The earlier terms in which the institution has records.
    begun: np.ndarray
    students: Students
    records: Records
    # Registrations for terms that have not begun, up to `now`. They are plans, not history.
    registered: Records
    waivers: Waivers

    @classmethod
    def of(cls, tables: Tables, term: str, catalogue: Catalogue | None = None) -> "History":
        """Every student of `tables`, current or not. Where they are only some of all, pass the run's `catalogue`."""
        catalogue = catalogue or Catalogue(tables, coverage_of(tables, term))
        calendar = catalogue.calendar_with(term)
        now = calendar.position[term]
        students, records, waivers = read_rows(tables, catalogue, calendar.position, now)
        planned = records.status == REGISTERED
        # Credit from elsewhere is often booked on the term of entry. It is known before that term begins.
        waiting = (
            np.bincount(records.student, ~planned & records.attended & (records.term >= now), len(students.ids)) == 0
        )
        records.term[~records.attended & (records.term == now) & waiting[records.student]] = max(now - 1, 0)
        past = take(records, ~planned & (records.term < now))
        begun = np.array([calendar.position.get(name, now) for name in catalogue.coverage["terms"]], int)
        # With no run yet there is no coverage, and these students' own terms are all that is known.
        begun = begun[begun < now] if len(begun) else np.unique(past.term[past.attended])
        registered = take(records, planned & (records.term <= now) & (records.term >= begun.max(initial=0)))
        return cls(catalogue, calendar, now, begun, students, past, registered, waivers)._with_latest_open()

    def at(self, term: int, pending: bool | np.ndarray = False) -> "History":
        """The same students as of an earlier (or this) term.

        With `pending` (for all, or per student), the regular term before it is still in progress, as on the day that
        registration opens: its results and outcomes are hidden, and so is any session after it.
        """
        view = self
        if term != self.now:
            view = replace(
                self,
                now=term,
                begun=self.begun[self.begun < term],
                records=take(self.records, self.records.term < term),
                registered=take(self.registered, np.zeros(0, int)),
            )._with_latest_open()
        if not np.any(pending) or view.latest < 0:
            return view
        pending = np.ones(len(self), bool) & np.asarray(pending)
        records = take(view.records, ~pending[view.records.student] | (view.records.term <= view.latest))
        hidden = pending[records.student] & (records.term == view.latest) & records.attended
        records.status[hidden], records.quality[hidden] = IN_PROGRESS, np.nan
        outcome = np.where(pending & (self.students.outcome_term >= view.latest), NO_OUTCOME, self.students.outcome)
        return replace(view, records=records, students=self.students._replace(outcome=outcome))

    def select(self, students: np.ndarray) -> "History":
        """The history of some students (a mask, or row numbers), who are numbered afresh in that order."""
        students = np.flatnonzero(students) if students.dtype == bool else students
        return replace(
            self,
            students=take(self.students, students),
            records=of_students(self.records, students),
            registered=of_students(self.registered, students),
            waivers=of_students(self.waivers, students),
        )

    def for_training(self) -> "History":
        """Without the students who have opted out of training sets and aggregates."""
        return self.select(~self.students.no_training) if self.students.no_training.any() else self

    def after_passing(self, students: np.ndarray, courses: np.ndarray, quality: Any = np.nan) -> "History":
        """A scenario: the next regular term, with these pairs passed in this one. Courses in progress stay so."""
        calendar = self.calendar.extended(self.term, 1)
        added: tuple[Any, ...] = (students, self.now, courses, PASSED, quality)
        records = Records(
            *(
                np.concatenate([column, np.broadcast_to(more, len(students)).astype(column.dtype)])
                for column, more in zip(self.records, added, strict=True)
            )
        )
        return replace(
            self,
            calendar=calendar,
            now=calendar.position[calendar.regular_after(self.term)[0]],
            begun=np.append(self.begun, self.now),
            records=take(records, np.argsort(records.student, kind="stable")),
            registered=take(self.registered, np.zeros(0, int)),
        )

    def __len__(self) -> int:
        return len(self.students.ids)

    @property
    def term(self) -> str:
        return self.calendar.names[self.now]

    @cached_property
    def regular(self) -> np.ndarray:
        """For each term of the calendar, whether it is a semester of study."""
        return np.array(self.calendar.regular, bool)

    @cached_property
    def past_terms(self) -> np.ndarray:
        """The regular terms that have begun, oldest first."""
        return self.begun[self.regular[self.begun]]

    @property
    def latest(self) -> int:
        """The latest regular term that has begun, or -1."""
        return int(self.past_terms.max(initial=-1))

    @cached_property
    def pending_share(self) -> float:
        """The share of the latest term's records that are in progress. Above a half, grades are not out yet."""
        status = self.records.status[self.records.term == self.latest]
        return float(np.mean(status == IN_PROGRESS)) if len(status) else 0.0

    @property
    def finished_terms(self) -> np.ndarray:
        """`past_terms`, without the latest if its grades are not out."""
        return self.past_terms[:-1] if self.pending_share > 0.5 else self.past_terms

    @cached_property
    def truncated(self) -> np.ndarray:
        """Whether the student began before the records do, so that a missing record proves nothing."""
        return self.unrecorded_semesters > 0

    @cached_property
    def semester(self) -> np.ndarray:
        """The semester of study in this term, from 1.

        Sessions that are not regular do not count, nor do terms without a record (leave). Regular terms between the
        student's start and the beginning of the records do.
        """
        return self.unrecorded_semesters + self.total(self.record_opens_semester).astype(int) + 1

    @cached_property
    def record_opens_semester(self) -> np.ndarray:
        """True for one record, the first, of each semester that a student attended."""
        records = self.records
        counted = np.flatnonzero(records.attended & self.regular[records.term])
        opens = np.zeros(len(records.term), bool)
        opens[counted[firsts(records.student[counted], records.term[counted])]] = True
        return opens

    @cached_property
    def record_semester(self) -> np.ndarray:
        """The semester of study of each record. A summer session belongs to the semester before it."""
        student = self.records.student
        return np.maximum(
            self.unrecorded_semesters[student] + running_total(self.record_opens_semester, firsts(student)), 1
        )

    @cached_property
    def last_term(self) -> np.ndarray:
        """The latest term that the student attended, or -1."""
        last, attended = np.full(len(self), -1, np.int32), self.records.attended
        np.maximum.at(last, self.records.student[attended], self.records.term[attended])
        return last

    @cached_property
    def outcome(self) -> np.ndarray:
        """`GRADUATED`, `LEFT` or `ON_LEAVE` where that was known by now and no later record undoes it."""
        when = self.students.outcome_term
        return np.where((when < self.now) & (when >= self.last_term), self.students.outcome, NO_OUTCOME)

    @cached_property
    def current(self) -> np.ndarray:
        """Who gets advice: those on leave, and those with no outcome who were here lately or are just starting."""
        start = self.students.start
        lately = self.last_term >= (self.past_terms[-2] if len(self.past_terms) > 1 else 0)
        starting = (start > self.latest) & (start <= self.now)
        returning = np.bincount(self.registered.student, minlength=len(self)) > 0
        return (self.outcome == ON_LEAVE) | ((self.outcome == NO_OUTCOME) & (lately | starting | returning))

    @cached_property
    def programme(self) -> np.ndarray:
        """The main programme, a position in `catalogue.programmes`. Of several it is the one entered last."""
        everyone = np.arange(len(self))
        return self.students.programmes[everyone, self._enrolment(everyone, self.now)]

    @cached_property
    def record_programme(self) -> np.ndarray:
        """The student's main programme at the time of each record."""
        student = self.records.student
        return self.students.programmes[student, self._enrolment(student, self.records.term)]

    @cached_property
    def entered(self) -> np.ndarray:
        """The term of entry to the main programme. For a changer it is later than `students.start`."""
        everyone = np.arange(len(self))
        return self.students.entered[everyone, self._enrolment(everyone, self.now)]

    @cached_property
    def versions(self) -> np.ndarray:
        """Students × programmes followed: positions in `catalogue.curricula.versions`, the main one first, 0 for none."""
        students, catalogue = self.students, self.catalogue
        main = np.arange(students.programmes.shape[1]) == self._enrolment(np.arange(len(self)), self.now)[:, None]
        followed = main | ((students.entered <= self.now) & (students.until >= self.now))
        keys = students.programmes.astype(np.int64) << 16 | students.entered.clip(max=self.now)
        unique, inverse = np.unique(keys[followed], return_inverse=True)
        numbers = [
            catalogue.curricula.number(catalogue.programmes[key >> 16], self.calendar.names[key & 0xFFFF])
            for key in unique.tolist()
        ]
        versions = np.zeros(keys.shape, int)
        versions[followed] = np.array(numbers, int)[inverse]
        order = np.argsort(-(followed.astype(int) + main), axis=1, kind="stable")
        return np.take_along_axis(versions, order, 1)[:, : followed.sum(1).max(initial=1)]

    def curricula(self, student: int = 0) -> list[Curriculum]:
        """The curricula that one student follows, the main programme's first."""
        versions = self.catalogue.curricula.versions
        return [versions[number] for number in dict.fromkeys(self.versions[student].tolist()) if number]

    @cached_property
    def registered_credits(self) -> np.ndarray:
        """The credits already registered for this term."""
        credits = self.catalogue.credits[self.registered.course] * (self.registered.term == self.now)
        return np.bincount(self.registered.student, credits, len(self))

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each student's sum of a value per record."""
        return np.bincount(self.records.student, values, len(self))

    def matrix(self, which: np.ndarray, values: np.ndarray | None = None) -> "sparse.csr_array":
        """Students × courses: how many of the records `which` (a mask) there are, or the sum of their `values`."""
        from scipy import sparse

        rows = self.by_course[which[self.by_course]]
        data = np.ones(len(rows), np.float32) if values is None else values[rows]
        starts = np.searchsorted(self.records.student[rows], np.arange(len(self) + 1, dtype=np.int32)).astype(np.int32)
        matrix = sparse.csr_array((data, self.records.course[rows], starts), (len(self), self.catalogue.size))
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def by_course(self) -> np.ndarray:
        """The positions of the records, in the order of student, course and time."""
        return np.argsort(self.records.student.astype(np.int64) << 32 | self.records.course, kind="stable")

    @cached_property
    def unrecorded_semesters(self) -> np.ndarray:
        """The regular terms between the student's start and the beginning of the records."""
        before = np.concatenate([[0], np.cumsum(self.regular)])
        first = self.begun.min(initial=self.now)
        return before[first] - before[self.students.start.clip(max=first)]

    def _enrolment(self, student: np.ndarray, term: int | np.ndarray) -> np.ndarray:
        """The column of `students.programmes` that held: the latest running, or else the latest begun."""
        begun, running = np.zeros((2, len(student)), int)
        for column in range(1, self.students.programmes.shape[1]):
            entered = self.students.entered[student, column] <= term
            begun[entered] = column
            running[entered & (self.students.until[student, column] >= term)] = column
        return np.where(running > 0, running, begun)

    def _with_latest_open(self) -> "History":
        """An unknown result in the latest term is one that is not out yet."""
        self.records.status[(self.records.status == UNKNOWN) & (self.records.term >= self.latest)] = IN_PROGRESS
        return self
