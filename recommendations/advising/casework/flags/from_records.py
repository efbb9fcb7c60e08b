"""Flags for being behind the study plan and for a missing registration, for a block of current students at once."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from recommendations.advising.casework.flags import urgency
from recommendations.advising.casework.flags.reconciling import Finding
from recommendations.advising.casework.models import Flag
from recommendations.engine.degrees.overview import Overview
from recommendations.engine.history import History
from recommendations.engine.rows import NO_OUTCOME, ON_LEAVE, UNKNOWN
from recommendations.engine.vocabulary import MIN_GROUP

KINDS = (Flag.Kind.BEHIND, Flag.Kind.NOT_REGISTERED)
# Far behind is both: this many semesters' worth of required credits, and this share of those that are due.
SEMESTERS_BEHIND, SHARE_BEHIND = 1.5, 0.4


def has_registered(history: History) -> np.ndarray:
    registered = history.registered
    return np.bincount(registered.student[registered.term == history.now], minlength=len(history)) > 0


def staying(history: History) -> np.ndarray:
    """Who is expected next term. A leave is usually dated in that very term, which `history.outcome` cannot see yet."""
    stated = history.students
    holds = (stated.outcome_term >= history.last_term) & (stated.outcome_term <= history.now)
    return ~holds | (stated.outcome == NO_OUTCOME)


def registering_programmes(history: History) -> list[str]:
    """Where most have registered. Elsewhere a missing registration may be missing data, or just early."""
    names, studying = history.catalogue.programmes, history.current & staying(history)
    everyone = np.bincount(history.programme[studying], minlength=len(names))
    registered = np.bincount(history.programme[studying & has_registered(history)], minlength=len(names))
    return [names[code] for code in np.flatnonzero((2 * registered > everyone) & (everyone >= MIN_GROUP))]


def not_registered(history: History, overview: Overview, registering: list[str]) -> Iterator[Finding]:
    """`registering` are the programmes in which most have registered. Someone who is finishing need not."""
    expected = np.isin(history.programme, [history.catalogue.programme_index.get(name, -1) for name in registering])
    for student in np.flatnonzero(expected & staying(history) & ~has_registered(history) & ~overview.finished).tolist():
        reason = {"code": "not_registered", "values": {"term": history.term}}
        yield finding_for(
            history, student, Flag.Kind.NOT_REGISTERED, reason, urgency=urgency.NOT_REGISTERED, occasion=history.term
        )


def finding_for(
    history: History, student: int, kind: str, reason: dict[str, Any], subject: str = "", **more: Any
) -> Finding:
    programme = history.catalogue.programmes[history.programme[student]]
    return Finding(history.students.ids[student], kind, subject, programme, reason, **more)


class StudyPlanLags:
    """How far each student is behind the main programme's plan, over the semesters that they attended in it."""

    def __init__(self, history: History, overview: Overview) -> None:
        self.history, self.catalogue, self._overview = history, history.catalogue, overview
        self.studying = self.history.outcome != ON_LEAVE
        # Semesters behind the plan, or NaN where the records cannot tell.
        self.lags = np.full(len(self.history), np.nan)
        # By row. These are flags only if they stand out in their cohort too, which takes everyone's `lags` to tell.
        self.behind = dict(self._behind())

    def _behind(self) -> Iterator[tuple[int, Finding]]:
        """Courses in progress count as passed."""
        history, catalogue = self.history, self.catalogue
        in_programme = history.records.term >= history.entered[history.records.student]
        semesters = history.total(history.record_opens_semester & in_programme)
        # Where a history starts before the records do, a course without a record may well have been passed.
        known, versions = self.studying & ~history.truncated, history.versions[:, 0]
        records, from_the_outset = history.records, history.students.start <= history.begun.min(initial=history.now)
        lacking, unknown = self._overview.required.copy(), records.status == UNKNOWN
        lacking[records.student[unknown], records.course[unknown]] = False
        for version in np.unique(versions[known]):
            plan = catalogue.curricula.semester[version]
            courses = np.flatnonzero(catalogue.curricula.required[version] & (plan > 0))
            credits = catalogue.credits[courses]
            if not credits.sum():
                continue
            # Someone in the first recorded term may be in any semester, unless they took a course for beginners.
            began_here = history.total(plan[records.course] == plan[courses].min()) > 0
            students = np.flatnonzero(known & (versions == version) & (began_here | ~from_the_outset))
            expected = plan[courses] <= semesters[students, None]
            due, missing = expected @ credits, (expected & lacking[np.ix_(students, courses)]) @ credits
            behind = missing * len(np.unique(plan[courses])) / credits.sum()
            self.lags[students] = np.where(due > 0, behind, np.nan)
            for row in np.flatnonzero((behind >= SEMESTERS_BEHIND) & (missing >= SHARE_BEHIND * due)):
                values = {"missing": round(float(missing[row]), 1), "due": round(float(due[row]), 1)}
                student, lag = students[row], float(behind[row])
                reason = {"code": "behind", "values": values}
                finding = finding_for(
                    history,
                    student,
                    Flag.Kind.BEHIND,
                    reason,
                    urgency=urgency.of_lag(lag),
                    severity=lag,
                    occasion=history.term,
                )
                yield student, finding
