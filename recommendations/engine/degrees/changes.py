"""What would change: for a student in another programme, and for a programme's students under other rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.coverage import Coverage, coverage_of
from recommendations.engine.curricula import Curriculum
from recommendations.engine.degrees.academic import StandingStatus
from recommendations.engine.degrees.audit import Audit, Auditor
from recommendations.engine.degrees.passes import Stage
from recommendations.engine.degrees.results import Item
from recommendations.engine.degrees.rulebook import Match
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.errors import InputError
from recommendations.engine.history import History
from recommendations.engine.tables import Tables
from recommendations.engine.vocabulary import ProgrammeKind

# The search for the last courses of a minor tries this many different kinds of course at each step.
KINDS_TRIED = 20
# A registrar waits for the comparison of audits, so it covers this many students at most.
STUDENTS_COMPARED = 1_000


@dataclass(frozen=True)
class Change:
    """`counted` would count for a requirement of the new programme, and `lost` would no longer count for any but a total.

    `curricula` are those that the student would follow.
    """

    before: Audit
    after: Audit
    counted: tuple[Item, ...]
    lost: tuple[Item, ...]
    curricula: tuple[Curriculum, ...]


class NearMinor(NamedTuple):
    """A minor that `courses` more would complete. Each of `options` would bring it nearer."""

    programme: str
    title: str
    courses: int
    options: tuple[str, ...]


class Alteration(NamedTuple):
    student_id: str
    was_complete: bool
    is_complete: bool
    missing_before: float
    missing_after: float
    standing_before: StandingStatus
    standing_after: StandingStatus
    # How many requirements stay open once all that is ahead is passed. An average or an approval takes no credits.
    open_before: int
    open_after: int


class Alterations(NamedTuple):
    """Of the programme's `total` current students, `checked` were compared."""

    checked: int
    total: int
    changed: list[Alteration]


def programme_choices(eligibility: Eligibility) -> list[Curriculum]:
    """The programmes that a history's only student could change to or add, in the versions for entry now."""
    history, curricula = eligibility.history, eligibility.catalogue.curricula
    followed = {curriculum.programme for curriculum in history.curricula()}
    others = (curricula.of(programme, history.term) for programme in curricula.programmes if programme not in followed)
    return [one for one in others if one.has_rules and _is_open_to(one, history.curricula())]


def what_if(eligibility: Eligibility, programme: str, replace: bool) -> Change:
    """With `replace`, the programme takes the place of the student's main one. Otherwise it is added."""
    new = next((one for one in programme_choices(eligibility) if one.programme == programme), None)
    if new is None or (replace and new.kind != ProgrammeKind.DEGREE):
        raise InputError(f"{programme} is not a programme that this student could take up in that way.")
    followed = eligibility.history.curricula()
    curricula = [*followed, new]
    if replace:
        kept = followed[1:] if eligibility.history.versions[0, 0] else followed
        curricula = [new, *(one for one in kept if _is_open_to(one, [new, *kept]))]
    auditor = Auditor(eligibility)
    before, after = auditor.audit(), auditor.audit(curricula=curricula)
    unused_before, unused_after = ({item.course_id for item in audit.others} for audit in (before, after))
    found = (part for one in after.programmes if one.programme == programme for part in one.walk() if not part.total)
    counted = {item.course_id: item for part in found for item in part.items if item.stage < Stage.UNCONFIRMED}
    lost = tuple(item for item in after.others if item.course_id in unused_after - unused_before)
    return Change(before, after, tuple(counted.values()), lost, after.curricula)


def near_minors(eligibility: Eligibility, within: int = 2) -> list[NearMinor]:
    """The minors that the student has begun and could complete with `within` more courses, the nearest first."""
    auditor, followed, found = Auditor(eligibility), eligibility.history.curricula(), []
    largest = float(eligibility.catalogue.credits.max(initial=0))
    for minor in (one for one in programme_choices(eligibility) if one.kind == ProgrammeKind.MINOR):
        alone = auditor.audit(curricula=[minor])
        if alone.missing <= within * largest and alone.missing < alone.rulebook.size_of(minor.programme):
            found += _finish(auditor, [*followed, minor], alone, within)
    return sorted(found, key=lambda minor: (minor.courses, minor.title))


def altered_audits(
    before: Tables,
    after: Tables,
    programme: str,
    limit: int = STUDENTS_COMPARED,
    term: str | None = None,
    coverage: Coverage | None = None,
) -> Alterations:
    """Whose audit differs between two sets of tables with the same students.

    Where the tables hold only some students, pass the advised `term` and the `coverage` of all.
    """
    if before.students.empty or not (term or before.term_sizes):
        return Alterations(0, 0, [])
    term = term or before.next_term()
    coverage = coverage or coverage_of(before, term)
    histories = [History.of(tables, term, Catalogue(tables, coverage)) for tables in (before, after)]
    students, code = histories[0].students, histories[0].catalogue.programme_index.get(programme, -1)
    enrolled = ((students.programmes == code) & (students.until >= histories[0].now)).any(axis=1)
    concerned = np.flatnonzero(histories[0].current & (enrolled | (histories[0].programme == code)))
    # An even spread over the ids, so that every cohort is among those compared.
    chosen = concerned[np.linspace(0, len(concerned), min(limit, len(concerned)), endpoint=False).astype(int)]
    old, new = (Auditor(Eligibility(history.select(chosen))) for history in histories)
    changed = []
    for row, student_id in enumerate(students.ids[chosen].tolist()):
        was, now = _summary(old.audit(row), programme), _summary(new.audit(row), programme)
        if was != now:
            changed.append(Alteration(student_id, was[0], now[0], was[1], now[1], was[2], now[2], was[3], now[3]))
    return Alterations(len(chosen), len(concerned), changed)


def _is_open_to(curriculum: Curriculum, followed: Sequence[Curriculum]) -> bool:
    return not curriculum.open_to or any(one.programme in curriculum.open_to for one in followed)


def _summary(audit: Audit, programme: str) -> tuple[bool, float, StandingStatus, int]:
    still_open = sum(requirement.stage == Stage.MISSING for requirement in audit.requirements)
    return audit.is_complete(programme), audit.missing, audit.academic.status, still_open


def _finish(auditor: Auditor, curricula: list[Curriculum], alone: Audit, within: int) -> list[NearMinor]:
    """Adds the course that helps most, up to `within` times. The student's degree keeps what it may not share."""
    minor, planned = curricula[-1], list[str]()
    options: list[str] = []

    def missing_with(*more: str) -> float:
        return auditor.audit(0, [*planned, *more], curricula).ahead.missing_in(minor.programme)

    eligibility, rulebook = alone.source.eligibility, alone.catalogue.curricula.rulebook(curricula)
    barred = np.any(list(eligibility.bars().values()), axis=0)
    listed = frozenset[str]().union(*(leaf.matcher.courses for leaf in minor.tree.root.leaves))
    kinds: dict[Match, list[str]] = {}
    for course_id in sorted(listed - set(eligibility.ids(barred[None]))):
        one = alone.source.supposed(course_id, Stage.PLANNED)
        kinds.setdefault(rulebook.match(one, rulebook.filters_that_hold(one, ())), []).append(course_id)
    tried = sorted(kinds.values(), key=lambda courses: courses[0] not in alone.wanted)[:KINDS_TRIED]
    while (missing := missing_with()) and len(planned) < within:
        left = [rest for courses in tried if (rest := [c for c in courses if c not in planned])]
        helping = sorted((after, courses) for courses in left if (after := missing_with(courses[0])) < missing)
        if not helping:
            break
        options = options or sorted(course_id for _, courses in helping for course_id in courses)
        planned.append(helping[0][1][0])
    return [] if missing else [NearMinor(minor.programme, minor.title, len(planned), tuple(options))]
