"""How near each student of a block is to their degree, by the audit: what is lacking, and when they should finish."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple, TypedDict

import numpy as np

from recommendations.advising.casework.models import Summary
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.degrees.academic import StandingStatus
from recommendations.engine.degrees.audit import Audit, Auditor, Requirement, Stage, Unit
from recommendations.engine.degrees.overview import Overview
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.pace import pace_of
from recommendations.engine.rows import GRADUATED

# Someone who lacks at most this many courses, averages or approvals is "short".
FEW_ITEMS = 2
# Graduates of this many latest terms still get a full audit.
RECENT_TERMS = 2
# An estimate that lies further off than this many terms is not given.
LONGEST_ESTIMATE = 20


class Lack(TypedDict):
    """One thing that passing the courses in progress would leave open.

    `kind` is "course" (with `course_id`), "barred", or the `Unit` in which `amount` is missing.
    """

    kind: str
    programme: str
    requirement: str
    course_id: str
    amount: float


class Nearness(NamedTuple):
    completion: str = ""
    lacking: tuple[Lack, ...] = ()


def nearness(eligibility: Eligibility, overview: Overview, missing: np.ndarray) -> list[Nearness]:
    """For every student of the block. Only those whom `overview` shows to be near the end get a full audit.

    `missing` has the credits that each is still to take.
    """
    credits = eligibility.catalogue.credits
    usual = _usual_credits(eligibility.catalogue)
    near = (overview.required.sum(axis=1) <= FEW_ITEMS) & (missing <= overview.route @ credits + FEW_ITEMS * usual)
    found, auditor = [Nearness()] * len(missing), Auditor(eligibility)
    # Graduates soon outnumber everyone else who is near the end. Of earlier ones, only the courses are checked.
    history = eligibility.history
    long_ago = history.students.outcome_term < history.past_terms[-RECENT_TERMS:].min(initial=history.now)
    settled = (history.outcome == GRADUATED) & long_ago & overview.finished
    for student in np.flatnonzero(near & has_rules(eligibility)).tolist():
        complete = Nearness(Summary.Completion.COMPLETE)
        found[student] = complete if settled[student] else completion_of(auditor.audit(student), student)
    return found


def has_rules(eligibility: Eligibility) -> np.ndarray:
    """For each student, whether their main programme has degree rules."""
    versions = eligibility.catalogue.curricula.versions
    return np.array([version.has_rules for version in versions])[eligibility.history.versions[:, 0]]


def terms_to_go(eligibility: Eligibility, overview: Overview, missing: np.ndarray) -> np.ndarray:
    """The regular terms, from the advised one on, that the missing credits take at each student's pace. NaN if unknown.

    This is arithmetic. A plan also heeds prerequisites and when courses are offered, and can be longer.
    """
    history, curricula = eligibility.history, eligibility.catalogue.curricula
    plan_length = curricula.semester.max(axis=1, initial=0)[history.versions[:, 0]]
    by_plan = np.divide(overview.needed, plan_length, out=np.full(len(history), np.nan), where=plan_length > 0)
    managed = pace_of(history).managed
    pace = np.fmin(
        np.where(np.isnan(managed), by_plan, managed), eligibility.catalogue.institution.max_credits or np.inf
    )
    pace[~np.isfinite(pace) | (pace <= 0)] = np.nan
    # Registered courses are not among the missing ones, but they take up the advised term.
    booked = history.registered_credits
    still_busy = (booked > 0) | (history.total(history.record_continues) > 0)
    terms = np.where(missing > 0, np.ceil((missing + np.fmin(booked, pace)) / pace - TOLERANCE), still_busy)
    return np.where(has_rules(eligibility) & (terms <= LONGEST_ESTIMATE), terms, np.nan)


def completion_of(audit: Audit, student: int = 0) -> Nearness:
    """Over those of the student's programmes that have rules. Blank unless the main one has.

    `student` is the row that was audited.
    """
    if not audit.curricula or not audit.curricula[0].has_rules:
        return Nearness()
    if all(audit.is_complete(programme) for programme in audit.rulebook.programmes):
        return Nearness(Summary.Completion.COMPLETE)
    usual_credits = _usual_credits(audit.catalogue)
    parts = [lack for one in audit.requirements if not one.total for lack in _lacks(one, one.name)]
    totals = [lack for one in audit.requirements if one.total for lack in _lacks(one, one.name)]
    # The courses that other requirements lack go towards a total too, so it lacks only what it asks beyond them.
    to_come = sum(_credits(lack, audit, usual_credits) for lack in parts)
    to_come -= sum(course.saving for course in audit.shared_courses)
    for lack in totals:
        if lack["kind"] == Unit.CREDITS:
            lack["amount"] = round(lack["amount"] - to_come, 4)
    totals = [lack for lack in totals if lack["amount"] > 0]
    items = sum(_items(lack, usual_credits) for lack in parts)
    items -= sum(len(course.leaves) - 1 for course in audit.shared_courses)
    items += max((_items(lack, usual_credits) for lack in totals), default=0)
    others = list(_unfinished(audit, student))
    if audit.academic.status == StandingStatus.BARRED:
        others.append(Lack(kind="barred", programme="", requirement="", course_id="", amount=1))
    lacking = [*parts, *totals, *others]
    if items + len(others) > FEW_ITEMS:
        return Nearness()
    return Nearness(Summary.Completion.SHORT if lacking else Summary.Completion.IF_PASSED, tuple(lacking))


def _lacks(requirement: Requirement, name: str) -> Iterator[Lack]:
    """`name` is that of the nearest requirement above that has one."""
    if requirement.stage <= Stage.IN_PROGRESS:
        return
    name = requirement.name or name

    def lack(kind: str, amount: float, course_id: str = "") -> Lack:
        return Lack(kind=kind, programme=requirement.programme, requirement=name, course_id=course_id, amount=amount)

    parts = [part for part in requirement.parts if part.chosen and part.stage > Stage.IN_PROGRESS]
    later = [item for item in requirement.items if item.stage > Stage.IN_PROGRESS]
    if parts:
        for part in parts:
            yield from _lacks(part, name)
    elif requirement.unit == Unit.COURSES and len(requirement.items) == requirement.needed and later:
        yield from (lack("course", 1, item.course_id) for item in later)
    else:
        # With no amount open, it is an "of which" that is not met.
        amount = requirement.missing + requirement.planned + requirement.unconfirmed
        yield lack(requirement.unit.value, amount) if amount else lack(Unit.COURSES.value, 1)


def _unfinished(audit: Audit, student: int) -> Iterator[Lack]:
    """The needed courses in progress that run over several terms, and do not end with this one."""
    history, rows = audit.source.history, audit.source.rows_of(student)
    running = {audit.catalogue.course_ids[c] for c in history.records.course[rows][history.record_continues[rows]]}
    for requirement in audit.requirements if running else ():
        for part in requirement.walk():
            if part.chosen and part.stage != Stage.DONE:
                for course_id in sorted(running & {item.course_id for item in part.items}):
                    running.remove(course_id)
                    yield Lack(
                        kind="course",
                        programme=part.programme,
                        requirement=requirement.name,
                        course_id=course_id,
                        amount=1,
                    )


def _usual_credits(catalogue: Catalogue) -> float:
    """What one course is taken to be worth, where a requirement asks for credits."""
    credits = catalogue.credits
    return float(np.median(credits[credits > 0])) if credits.any() else 1


def _items(lack: Lack, usual_credits: float) -> int:
    return ceil(lack["amount"] / (usual_credits if lack["kind"] == Unit.CREDITS else 1) - TOLERANCE)


def _credits(lack: Lack, audit: Audit, usual_credits: float) -> float:
    """What making up the lack would earn."""
    if lack["kind"] == "course":
        return audit.rulebook.lookup.credits.get(lack["course_id"], 0)
    return lack["amount"] * {"credits": 1, "courses": usual_credits}.get(lack["kind"], 0)
