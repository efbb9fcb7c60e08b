"""Flags from plain rules on the records, for a block of current students at once. They need no model."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from recommendations.advising.casework.flags.reconciling import Finding
from recommendations.advising.casework.models import Flag
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.requirements import open_requirements
from recommendations.engine.rows import NO_OUTCOME, ON_LEAVE, UNKNOWN
from recommendations.engine.vocabulary import MIN_GROUP

KINDS = (Flag.Kind.LAST_ATTEMPT, Flag.Kind.BEHIND, Flag.Kind.NOT_REGISTERED)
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


class Rules:
    def __init__(self, eligibility: Eligibility, registering: list[str]) -> None:
        self.eligibility, self.history, self.catalogue = eligibility, eligibility.history, eligibility.catalogue
        self.registering = registering
        self.open = open_requirements(eligibility)
        self.studying = self.history.outcome != ON_LEAVE
        # Semesters behind the plan, or NaN where the records cannot tell.
        self.lags = np.full(len(self.history), np.nan)
        # By row. These are flags only if they stand out in their cohort too, which takes everyone's `lags` to tell.
        self.behind = dict(self._behind())

    def findings(self) -> list[Finding]:
        return [*self._last_attempts(), *self._not_registered()]

    def _last_attempts(self) -> Iterator[Finding]:
        eligibility, limit = self.eligibility, self.catalogue.institution.max_attempts
        if not limit:
            return
        required = _required(self.catalogue)
        for student, course in zip(*np.nonzero(eligibility.attempts >= max(limit - 1, 1)), strict=True):
            at, course_id = (student, course), self.catalogue.course_ids[course]
            planned = (eligibility.taking[at] or eligibility.registered[at]) and not eligibility.done[at]
            if not (self.open.required[at] or (planned and required[self.history.versions[student], course].any())):
                continue
            used = int(eligibility.attempts[at])
            if eligibility.taking[at]:
                code, urgency = "last_attempt_running", 72
            else:
                code, urgency = ("no_attempts", 85) if used >= limit and not planned else ("last_attempt", 58)
            values = {"course": self.catalogue.title(course_id)}
            yield self._finding(student, Flag.Kind.LAST_ATTEMPT, code, values, urgency, used, course_id)

    def _behind(self) -> Iterator[tuple[int, Finding]]:
        """By the main programme's plan, over the semesters attended in it. Courses in progress count as passed."""
        history, catalogue = self.history, self.catalogue
        in_programme = history.records.term >= history.entered[history.records.student]
        semesters = history.total(history.record_opens_semester & in_programme)
        # Where a history starts before the records do, a course without a record may well have been passed.
        known, versions = self.studying & ~history.truncated, history.versions[:, 0]
        records, from_the_outset = history.records, history.students.start <= history.begun.min(initial=history.now)
        lacking, unknown = self.open.required.copy(), records.status == UNKNOWN
        lacking[records.student[unknown], records.course[unknown]] = False
        for version in np.unique(versions[known]):
            plan = catalogue.curricula.semester[version]
            courses = np.flatnonzero(_required(catalogue)[version] & (plan > 0))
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
                yield student, self._finding(student, Flag.Kind.BEHIND, "behind", values, 30 + 2 * min(lag, 5), lag)

    def _not_registered(self) -> Iterator[Finding]:
        history, versions = self.history, self.catalogue.curricula.versions
        expected = np.isin(history.programme, [self.catalogue.programme_index.get(p, -1) for p in self.registering])
        for student in np.flatnonzero(expected & staying(history) & ~has_registered(history)):
            finishing = versions[history.versions[student, 0]].groups and not self.open.group[student].any()
            if not finishing:
                yield self._finding(student, Flag.Kind.NOT_REGISTERED, "not_registered", {"term": history.term}, 62)

    def _finding(
        self, student: Any, kind: str, code: str, values: dict, urgency: float, severity: float = 0, course_id: str = ""
    ) -> Finding:
        history = self.history
        programme, reason = self.catalogue.programmes[history.programme[student]], {"code": code, "values": values}
        occasion = "" if course_id else history.term
        return Finding(history.students.ids[student], kind, course_id, programme, reason, urgency, severity, occasion)


@lru_cache(maxsize=1)
def _required(catalogue: Catalogue) -> np.ndarray:
    """Versions of curricula × courses: whether a requirement asks for that very course."""
    table = np.zeros((len(catalogue.curricula.versions), catalogue.size), bool)
    for row, version in zip(table, catalogue.curricula.versions, strict=True):
        for group in version.groups:
            row[group.courses] |= group.credits is None
    return table
