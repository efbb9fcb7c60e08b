"""What was known before a term. Training, backtests and live advice all see the records through this one view."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recommendations.engine.arrays import encode, firsts, running_total
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.coverage import coverage_of
from recommendations.engine.curricula import Curriculum
from recommendations.engine.rows import (
    FAILED,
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
from recommendations.engine.totals import Totals, read_totals
from recommendations.engine.transcript import Transcript
from recommendations.engine.vocabulary import Status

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
    totals: Totals

    @classmethod
    def of(cls, tables: Tables, term: str, catalogue: Catalogue | None = None) -> "History":
        """Every student of `tables`, current or not. Where they are only some of all, pass the run's `catalogue`."""
        catalogue = catalogue or Catalogue(tables, coverage_of(tables, term))
        calendar = catalogue.calendar_with(term)
        now = calendar.position[term]
        students, records, waivers = read_rows(tables, catalogue, calendar.position, now)
        planned = records.status == REGISTERED
        # Transferred credit is often booked on the term of entry, but is known before it. So for students who have not
        # begun yet, it moves to the term before.
        waiting = (
            np.bincount(records.student, ~planned & records.attended & (records.term >= now), len(students.ids)) == 0
        )
        records.term[~records.attended & (records.term == now) & waiting[records.student]] = max(now - 1, 0)
        past = take(records, ~planned & ((records.term < now) | (~records.attended & (records.term == 0))))
        begun = np.array([calendar.position.get(name, now) for name in catalogue.coverage["terms"]], int)
        # With no run yet there is no coverage, and these students' own terms are all that is known.
        begun = begun[begun < now] if len(begun) else np.unique(past.term[past.attended])
        registered = take(records, planned & (records.term <= now) & (records.term >= begun.max(initial=0)))
        totals = read_totals(tables, catalogue, calendar, now)
        return cls(catalogue, calendar, now, begun, students, past, registered, waivers, totals)._with_open_results()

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
            )._with_open_results()
        if not np.any(pending) or view.latest < 0:
            return view
        pending = np.ones(len(self), bool) & np.asarray(pending)
        records = take(view.records, ~pending[view.records.student] | (view.records.term <= view.latest))
        hidden = pending[records.student] & (records.term == view.latest) & records.attended
        records.status[hidden], records.quality[hidden], records.points[hidden] = IN_PROGRESS, np.nan, np.nan
        # A resit would give away that the first attempt was failed.
        records = take(records, ~hidden | firsts(records.student, records.term, records.course))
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
            totals=of_students(self.totals, students),
        )

    def for_training(self) -> "History":
        """Without the students who have opted out of training sets and aggregates."""
        return self.select(~self.students.no_training) if self.students.no_training.any() else self

    def assuming_failed(self, which: np.ndarray) -> "History":
        """A scenario: those of the records `which` (a mask) that are in progress end in a fail without a grade."""
        status = self.records.status
        status = np.where(which & (status == IN_PROGRESS), FAILED, status).astype(status.dtype)
        return replace(self, records=self.records._replace(status=status))

    def after_passing(self, students: np.ndarray, courses: np.ndarray, quality: Any = np.nan) -> "History":
        """A scenario: the next regular term, with these pairs passed in this one. Courses in progress stay so."""
        calendar = self.calendar.extended(self.term, 1)
        points, credits = self.catalogue.institution.scale.from_quality(quality), self.catalogue.credits[courses]
        added: tuple[Any, ...] = (students, self.now, courses, PASSED, quality, points, credits)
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
        status = self.records.status[(self.records.term == self.latest) & self.records.attended]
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
    def record_continues(self) -> np.ndarray:
        """Whether the record is of a course over several terms that will still be in progress in this one."""
        records, duration = self.records, self.catalogue.duration[self.records.course]
        continues = (records.status == IN_PROGRESS) & (duration > 1)
        if continues.any():
            order = self.by_course
            unfinished = (records.status >= UNKNOWN)[order]
            opens = firsts(records.student[order], records.course[order], unfinished)
            began = np.empty_like(records.term)
            began[order] = records.term[order][opens][np.cumsum(opens) - 1]
            continues &= self._regular_before[self.now] - self._regular_before[began] < duration
        return continues

    @cached_property
    def continuing(self) -> dict[int, list[str]]:
        """For each student who has any, the ids of the courses that run on into this term."""
        rows, found = self.record_continues, dict[int, list[str]]()
        pairs = zip(self.records.student[rows].tolist(), self.records.course[rows].tolist(), strict=True)
        for student, course in dict.fromkeys(pairs):
            found.setdefault(student, []).append(self.catalogue.course_ids[course])
        return found

    @cached_property
    def record_awaits_result(self) -> np.ndarray:
        """Whether the record is of a course in progress that ends before this term."""
        return (self.records.status == IN_PROGRESS) & ~self.record_continues

    @cached_property
    def transcript(self) -> Transcript:
        """The credits that the records earn, and the grade averages."""
        return Transcript(self.catalogue, self.records, self.waivers, self.by_course, len(self))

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
        credits = self.registered.credits * (self.registered.term == self.now)
        return np.bincount(self.registered.student, credits, len(self))

    @cached_property
    def committed_credits(self) -> np.ndarray:
        """This term's load before any advice: the registered credits, and a share of each course that runs on into it."""
        rows = np.flatnonzero(self.record_continues)
        courses = self.records.course[rows]
        shares = self.catalogue.credits[courses] / self.catalogue.duration[courses]
        return self.registered_credits + np.bincount(self.records.student[rows], shares, len(self))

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
        before, first = self._regular_before, self.begun.min(initial=self.now)
        return before[first] - before[self.students.start.clip(max=first)]

    @cached_property
    def _regular_before(self) -> np.ndarray:
        """For each term of the calendar, the number of regular ones before it."""
        return np.concatenate([[0], np.cumsum(self.regular)])

    def _enrolment(self, student: np.ndarray, term: int | np.ndarray) -> np.ndarray:
        """The column of `students.programmes` with the main programme: the latest running, else the latest begun."""
        begun, running = np.zeros((2, len(student)), int)
        for column in range(1, self.students.programmes.shape[1]):
            entered = self.students.entered[student, column] <= term
            entered &= ~self.catalogue.is_addition[self.students.programmes[student, column]]
            begun[entered] = column
            running[entered & (self.students.until[student, column] >= term)] = column
        return np.where(running > 0, running, begun)

    def _with_open_results(self) -> "History":
        """Decides, in place, which records without a result are still in progress.

        In the latest term, an unknown result is one that is not out yet. A record that says "in progress" is unknown
        once a later record of the course follows it, or once its result is overdue.
        """
        records = self.records
        records.status[(records.status == UNKNOWN) & (records.term >= self.latest)] = IN_PROGRESS
        if (running := records.status == IN_PROGRESS).any():
            rows = np.flatnonzero(records.term >= records.term[running].min())
            keys = pd.Index(records.student[rows].astype(np.int64) << 32 | records.course[rows])
            terms_since = self._regular_before[self.latest + 1] - self._regular_before[records.term[rows] + 1]
            over = keys.duplicated(keep="last") | _overdue(terms_since, self.catalogue.duration[records.course[rows]])
            records.status[rows[running[rows] & over]] = UNKNOWN
        return self


def stale_in_progress(records: pd.DataFrame, courses: pd.DataFrame, calendar: Calendar, now: str) -> np.ndarray:
    """Marks the rows of a records table that say "in progress" long after their term, and have no later result."""
    count = dict(zip(calendar.names, np.cumsum(calendar.regular).tolist(), strict=True))
    term = encode(records.term, count, 0)
    duration = records.course_id.map(courses.set_index("course_id").spans_terms.astype(float)).fillna(1).to_numpy(float)
    stale = (records.status == Status.IN_PROGRESS).to_numpy() & _overdue(count[now] - term, duration)
    if stale.any():
        stale &= term == pd.Series(term).groupby([records.student_id, records.course_id]).transform("max").to_numpy()
    return stale


def _overdue(terms_since: np.ndarray, duration: np.ndarray) -> np.ndarray:
    """Grades often come after the next term has begun, so a course is given one term more than it runs."""
    return terms_since > duration
