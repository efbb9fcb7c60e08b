"""Screens students: reads their records, applies the flag rules in blocks, and stores what has changed."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from django.utils import timezone

from recommendations.advising.casework.flags import from_moodle, from_records, from_risk, pace
from recommendations.advising.casework.flags.reconciling import (
    Finding,
    flags_lock,
    for_students,
    reconcile,
    refresh_manual_flags,
)
from recommendations.advising.casework.models import (
    Baseline,
    FlagEpisode,
    ProgrammeFigures,
    Screening,
    Summary,
)
from recommendations.advising.casework.screening.figures import programme_figures
from recommendations.advising.casework.screening.returns import Returns
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.rows import LEFT, ON_LEAVE
from recommendations.engine.tables import Tables
from recommendations.engine.vocabulary import Status
from recommendations.records import stored
from recommendations.records.models import Record, Student
from recommendations.runs.published import published_term
from recommendations.runs.terms import steady_term

TRIES = 3
_SUMMARY = ["student_id", "current", "on_leave", "programme", "cohort", "semester", "credits", "blocking_courses"]


def perform_screening(job: Screening) -> None:
    screen_students()


def screen_students(students: Collection[str] | None = None) -> None:
    """Screen everyone, or a few students against the `Baseline` that the last screening of everyone stored."""
    if not Record.objects.exclude(status=Status.REGISTERED).exists():
        return
    for tries_left in reversed(range(TRIES)):
        read_at = timezone.now()
        found = _Results(*(_read_everyone() if students is None else _read_some(students)), everyone=students is None)
        with flags_lock():
            # No lock is held while computing, so a screening of newer records may have been stored meanwhile.
            if not (tries_left and Baseline.objects.filter(read_at__gt=read_at).exists()):
                found.baseline.read_at = read_at
                found.store(students)
                return


def _read_everyone() -> tuple[History, Baseline]:
    tables = stored.load_tables()
    history = History.of(tables, steady_term(tables, published_term()))
    registering, coverage = from_records.registering_programmes(history), history.catalogue.coverage
    return history, Baseline(
        1, term=history.term, coverage=coverage, registering=registering, student_count=len(history)
    )


def _read_some(students: Collection[str]) -> tuple[History, Baseline]:
    baseline = Baseline.objects.get()
    catalogue = _catalogue(stored.catalogue_tables(), tuple(baseline.coverage["terms"]))
    return History.of(stored.student_tables(students), baseline.term, catalogue), baseline


@lru_cache(maxsize=1)
def _catalogue(tables: Tables, terms: tuple[str, ...]) -> Catalogue:
    """Kept between edits, as parsing a large catalogue's rules would hold up the page that saves one.

    `terms` is part of the cache key because it is all that the flag rules use of the coverage.
    """
    return Catalogue(tables, Baseline.objects.get().coverage)


class _Results:
    """What one screening found, computed without a lock and then stored under one."""

    def __init__(self, history: History, baseline: Baseline, everyone: bool) -> None:
        self.history, self.baseline = history, baseline
        self.credits = np.zeros(len(history))
        self.findings: list[Finding] = []
        self.blocking: list[list[str]] = [[] for _ in range(len(history))]
        # The engine counts a withdrawal only once its term is past. An advisor's queue follows it at once.
        stated = history.students
        self.current = history.current & ~((stated.outcome == LEFT) & (stated.outcome_term >= history.last_term))
        lags = np.full(len(history), np.nan)
        behind: dict[int, Finding] = {}
        for current in (True, False):
            for block in self._blocks(self.current == current):
                eligibility = Eligibility(history.select(block))
                self.credits[block] = eligibility.credits
                if current:
                    rules = from_records.Rules(eligibility, baseline.registering)
                    self.findings += rules.findings()
                    self._note_blocking(block, eligibility, rules.open.required)
                    lags[block] = rules.lags
                    behind |= {block[row]: finding for row, finding in rules.behind.items()}
        if everyone:
            baseline.unusual_lags = pace.unusual_lags(history, lags)
        self.findings += [
            finding
            for row, finding in behind.items()
            if pace.stands_out(history, row, lags[row], baseline.unusual_lags)
        ]

    def store(self, students: Collection[str] | None) -> None:
        if students is None:
            self.baseline.save()
            ProgrammeFigures.objects.all().delete()
            ProgrammeFigures.objects.bulk_create(programme_figures(self.history, self.credits))
            Returns(self.history).store(FlagEpisode.objects.all(), "flag__student")
        else:
            self.baseline.save(update_fields=["read_at"])
        before = for_students(Student.objects.all(), students, "pk").values_list(
            "pk", *(f"summary__{f}" for f in _SUMMARY[1:])
        )
        known = {row[0]: row for row in before}
        changed = [
            Summary(**dict(zip(_SUMMARY, row, strict=True)))
            for row in self._summaries()
            if known.get(row[0], row) != row
        ]
        Summary.objects.bulk_create(
            changed, 2000, update_conflicts=True, update_fields=_SUMMARY[1:], unique_fields=["student"]
        )
        reconcile(from_records.KINDS, self.findings, students)
        refresh_manual_flags(students)
        from_risk.refresh(students)
        from_moodle.refresh(students)
        from_risk.forget_opted_out(students)

    def _blocks(self, which: np.ndarray) -> Iterator[np.ndarray]:
        students = np.flatnonzero(which)
        students = students[np.argsort(self.history.programme[students], kind="stable")]
        size = self.history.catalogue.block_size
        return (students[start : start + size] for start in range(0, len(students), size))

    def _note_blocking(self, block: np.ndarray, eligibility: Eligibility, required: np.ndarray) -> None:
        """Note the needed courses that were failed and not passed since. One that is being retaken still counts."""
        history = eligibility.history
        student, course = np.nonzero(eligibility.attempts)
        at = (student, course)
        without_curriculum = history.versions[student, 0] == 0
        needed = required[at] | eligibility.taking[at] | eligibility.registered[at] | without_curriculum
        blocking = needed & ~eligibility.done[at]
        for row, position in zip(block[student[blocking]], course[blocking], strict=True):
            self.blocking[row].append(history.catalogue.course_ids[position])

    def _summaries(self) -> Iterator[tuple[Any, ...]]:
        history = self.history
        terms = np.array([*history.calendar.names, ""], object)
        columns = (
            history.students.ids,
            self.current,
            history.outcome == ON_LEAVE,
            np.array(history.catalogue.programmes, object)[history.programme],
            terms[history.entered.clip(max=len(terms) - 1)],
            history.semester,
            self.credits.round(2),
        )
        return zip(*(column.tolist() for column in columns), self.blocking, strict=True)
