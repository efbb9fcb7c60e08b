"""Screens students: reads their records, applies the flag rules in blocks, and stores what has changed."""

from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np
from django.utils import timezone

from recommendations.advising.casework.effect import advised_sets
from recommendations.advising.casework.effect.report import count_afresh, forget_counts
from recommendations.advising.casework.flags import from_moodle, from_records, from_risk, from_standing, pace
from recommendations.advising.casework.flags.reconciling import (
    Finding,
    flags_lock,
    reconcile,
    refresh_manual_flags,
)
from recommendations.advising.casework.models import (
    Baseline,
    FlagEpisode,
    Lot,
    ProgrammeFigures,
    Screening,
)
from recommendations.advising.casework.screening.figures import count_blocking, programme_figures
from recommendations.advising.casework.screening.returns import Returns
from recommendations.advising.casework.screening.summaries import Summaries
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.degrees.academic import academic_standings
from recommendations.engine.degrees.overview import Overview, overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.tables import Tables
from recommendations.engine.vocabulary import Status
from recommendations.records import stored
from recommendations.records.models import Record
from recommendations.runs.published import published_term
from recommendations.runs.terms import steady_term

TRIES = 3


def perform_screening(job: Screening) -> None:
    screen_students()


def screen_students(students: Collection[str] | None = None) -> None:
    """Screen everyone, or a few students against the `Baseline` that the last screening of everyone stored."""
    if not Record.objects.exclude(status=Status.REGISTERED).exists():
        return
    for tries_left in reversed(range(TRIES)):
        read_at = timezone.now()
        history, baseline = _read_everyone() if students is None else _read_some(students)
        found = _Results(history, baseline)
        found.compute(everyone=students is None)
        with flags_lock():
            # No lock is held while computing, so a screening of newer records may have been stored meanwhile.
            if not (tries_left and Baseline.objects.filter(read_at__gt=read_at).exists()):
                found.baseline.read_at = read_at
                found.store(students)
                return


def _read_everyone() -> tuple[History, Baseline]:
    # No rule reads these, and they are slow to prepare.
    tables = stored.load_tables(without=["running_totals", "sections"])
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

    def __init__(self, history: History, baseline: Baseline) -> None:
        self.history, self.baseline = history, baseline
        self.findings: list[Finding] = []
        self.summaries = Summaries(history)
        self._lags = np.full(len(history), np.nan)
        self._behind: dict[int, Finding] = {}

    def compute(self, everyone: bool) -> None:
        history, baseline = self.history, self.baseline
        for current in (True, False):
            for block in self._blocks(self.summaries.current == current):
                eligibility = Eligibility(history.select(block))
                overview = overview_of(eligibility)
                self.summaries.add(block, eligibility, overview)
                if current:
                    self._apply_rules(block, eligibility, overview)
        if everyone:
            baseline.unusual_lags = pace.unusual_lags(history, self._lags)
        self.findings += [
            finding
            for row, finding in self._behind.items()
            if pace.stands_out(history, row, self._lags[row], baseline.unusual_lags)
        ]

    def _apply_rules(self, block: np.ndarray, eligibility: Eligibility, overview: Overview) -> None:
        """`block` has the rows in `self.history` of the current students whom `eligibility` is about."""
        standings = academic_standings(eligibility)
        self.findings += from_standing.findings(eligibility, standings)
        self.findings += from_records.not_registered(eligibility.history, overview, self.baseline.registering)
        self.summaries.add_current(block, eligibility, overview, standings)
        plan = from_records.StudyPlanLags(eligibility.history, overview)
        self._lags[block] = plan.lags
        self._behind |= {block[row]: finding for row, finding in plan.behind.items()}

    def store(self, students: Collection[str] | None) -> None:
        self._store_baseline(everyone=students is None)
        programmes = self.summaries.store(students)
        count_blocking(None if students is None else programmes)
        self._store_flags(students)
        # A few students are screened while a page waits. Otherwise there is time to spare the report's first reader.
        (count_afresh if students is None else forget_counts)()

    def _store_baseline(self, everyone: bool) -> None:
        if everyone:
            self.baseline.save()
            ProgrammeFigures.objects.all().delete()
            ProgrammeFigures.objects.bulk_create(programme_figures(self.history, self.summaries.credits))
            self._note_outcomes()
        else:
            self.baseline.save(update_fields=["read_at"])

    def _store_flags(self, students: Collection[str] | None) -> None:
        reconcile([*from_records.KINDS, *from_standing.KINDS], self.findings, students)
        refresh_manual_flags(students)
        from_risk.refresh(students)
        from_moodle.refresh(students)
        from_risk.forget_opted_out(students)

    def _note_outcomes(self) -> None:
        """Store what became of the students who were flagged, drawn for or advised in earlier terms."""
        returns = Returns(self.history)
        returns.store(FlagEpisode.objects.all(), "flag__student")
        returns.store(Lot.objects.all())
        advised_sets.note_results(self.history, returns)
        advised_sets.keep_sets()

    def _blocks(self, which: np.ndarray) -> Iterator[np.ndarray]:
        students = np.flatnonzero(which)
        students = students[np.argsort(self.history.programme[students], kind="stable")]
        size = self.history.catalogue.block_size
        return (students[start : start + size] for start in range(0, len(students), size))
