"""Degree progress. Pages, API and exports all take earned credits from here.

Show it with `{% include "plans/_progress.html" with progress=progress_of(student) %}`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from django.db.models import Exists, OuterRef
from django.utils.functional import cached_property

from recommendations.advising.plans.models import PlannedCourse
from recommendations.records.models import Record, Student
from recommendations.runs import histories, published

if TYPE_CHECKING:
    from recommendations.engine.eligibility import Eligibility
    from recommendations.engine.planner.audit import Audit, Item, Requirement

# The most students that are audited at once.
BLOCK = 500


@dataclass(frozen=True, eq=False)
class Progress:
    """One student's audit, with the courses of their main plan as planned."""

    eligibility: "Eligibility"
    row: int
    planned: tuple[str, ...]
    # The answers of `requirement_for`, each of which takes an audit.
    _would_meet: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    @property
    def credits(self) -> float:
        """Earned credits. A repeated course, and a pair of equivalents, count once."""
        return float(self.eligibility.credits[self.row])

    @property
    def credits_in_progress(self) -> float:
        return float(self.eligibility.credits_if_passed[self.row]) - self.credits

    @property
    def truncated(self) -> bool:
        """Whether the student began before the records do, so that more may be done than shows."""
        return bool(self.eligibility.history.truncated[self.row])

    @property
    def graduated(self) -> bool:
        """A recorded graduation stands, whatever the audit finds missing."""
        from recommendations.engine.rows import GRADUATED

        return bool(self.eligibility.history.outcome[self.row] == GRADUATED)

    @property
    def in_credits(self) -> bool:
        """False where the catalogue states none, so that each course counts as one."""
        return bool(self.eligibility.catalogue.credits_known.any())

    @property
    def requirements(self) -> list["Requirement"]:
        """Each has `programme`, `name`, `items`, `needed`, `done`, `in_progress`, `planned`, `unconfirmed`, `missing`."""
        return self.audit.requirements

    @property
    def others(self) -> tuple["Item", ...]:
        """The courses that count towards no requirement."""
        return self.audit.others

    @property
    def programmes(self) -> list[str]:
        return [curriculum.programme for curriculum in self.audit.curricula]

    @property
    def completed(self) -> int:
        """How many requirements are done."""
        return sum(found.done >= found.needed for found in self.requirements)

    @property
    def complete(self) -> bool:
        """Whether there are requirements, and all are done."""
        return 0 < self.completed == len(self.requirements)

    @cached_property
    def audit(self) -> "Audit":
        from recommendations.engine.planner.audit import Audit

        return Audit(self.eligibility, self.planned, self.row)

    def title(self, course_id: str) -> str:
        return self.eligibility.catalogue.title(course_id)

    def requirement_for(self, course_id: str) -> str:
        """The name of the open requirement that this course would meet, or "". Plans are left aside."""
        if course_id not in self._would_meet:
            found = self._unplanned.would_meet(course_id)
            self._would_meet[course_id] = found.name if found else ""
        return self._would_meet[course_id]

    @cached_property
    def _unplanned(self) -> "Audit":
        from recommendations.engine.planner.audit import Audit

        return Audit(self.eligibility, (), self.row) if self.planned else self.audit


def progress_of(student: Student, eligibility: "Eligibility | None" = None) -> Progress:
    """Pass the student's own `eligibility` if you have it. An `InputError` if no records have been imported yet."""
    return next(_of_eligibility(eligibility) if eligibility else progress_of_many([student.pk]))[1]


def progress_of_many(student_ids: Collection[str]) -> Iterator[tuple[str, Progress]]:
    """Pairs of an id and its progress, in no set order. Reading only `credits` costs no audit."""
    from recommendations.engine.eligibility import Eligibility

    run, ids = published.current_run(), list(student_ids)
    for start in range(0, len(ids), BLOCK):
        yield from _of_eligibility(Eligibility(histories.history_of(*ids[start : start + BLOCK], run=run)))


def earned_credits(student_ids: Collection[str]) -> dict[str, float]:
    return {student_id: progress.credits for student_id, progress in progress_of_many(student_ids)}


def _of_eligibility(eligibility: "Eligibility") -> Iterator[tuple[str, Progress]]:
    from recommendations.engine.planner.context import ENDINGS, terms_ahead

    ids, planned = eligibility.history.students.ids.tolist(), defaultdict(list)
    terms = terms_ahead(eligibility.catalogue, eligibility.history.term)
    entries = PlannedCourse.objects.filter(plan__student__in=ids, plan__is_main=True, term__in=terms)
    ended = Record.objects.filter(
        student=OuterRef("plan__student"), course=OuterRef("course_id"), term=OuterRef("term"), status__in=ENDINGS
    )
    for student_id, course_id in entries.exclude(Exists(ended)).values_list("plan__student", "course_id"):
        planned[student_id].append(course_id)
    for row, student_id in enumerate(ids):
        yield student_id, Progress(eligibility, row, tuple(planned[student_id]))
