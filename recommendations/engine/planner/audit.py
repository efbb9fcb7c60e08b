"""The degree audit: what is done, in progress, planned and missing in each requirement."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.curricula import Curriculum, Group
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.expressions import AllOf, Credits, Needs, Rule, named_courses
from recommendations.engine.planner.allocation import Offer, allocate
from recommendations.engine.rows import IN_PROGRESS, TRANSFER, WAIVERS
from recommendations.engine.vocabulary import WaiverKind


class Stage(IntEnum):
    DONE = 0
    IN_PROGRESS = 1
    REGISTERED = 2
    PLANNED = 3
    # Met elsewhere: it is not to be taken, and earns nothing until staff confirm it.
    UNCONFIRMED = 4
    MISSING = 5


@dataclass(frozen=True)
class Item:
    """A course in a requirement, with the credits that it brings there.

    `through` names the courses that stand in for it. `basis` is "transfer", "credited", "met" or "".
    """

    course_id: str
    stage: Stage
    credits: float
    through: tuple[str, ...] = ()
    basis: str = ""


@dataclass(frozen=True)
class Requirement:
    """With `every_course`, the amounts count courses. Otherwise they are credits. They add up to `needed`."""

    programme: str
    name: str
    every_course: bool
    needed: float
    items: tuple[Item, ...]
    done: float
    in_progress: float
    planned: float
    unconfirmed: float
    missing: float


class _Cover(NamedTuple):
    stage: Stage
    sources: frozenset[str]


class Audit:
    """One student of `eligibility`, supposing that the courses `planned` are passed as well.

    `requirements` are those of every programme that the student follows, and a course counts once in each programme.
    `others` are the courses that count towards none.
    """

    def __init__(self, eligibility: Eligibility, planned: Iterable[str] = (), student: int = 0) -> None:
        self._eligibility, self._student, self._planned = eligibility, student, tuple(planned)
        self.catalogue, history = eligibility.catalogue, eligibility.history
        self.curricula = [curriculum for curriculum in history.curricula(student) if curriculum.groups]
        self.credits = float(eligibility.credits[student])
        self.credits_in_progress = float(eligibility.credits_if_passed[student]) - self.credits
        self._elsewhere = set(eligibility.ids(eligibility.elsewhere, student))
        # For each course that a waiver replaces, its substitutes.
        self.substitutes: dict[str, list[str]] = defaultdict(list)
        self._own: dict[str, Item] = {}
        self._covers: dict[str, _Cover] = {}
        self._gather()
        self._find_stand_ins()
        # For each curriculum, what its requirements of so many credits have to share out.
        self.offers: list[dict[str, Offer]] = []
        self.requirements = [found for curriculum in self.curricula for found in self._count(curriculum)]
        counted = {c for found in self.requirements for item in found.items for c in item.through or [item.course_id]}
        self.others = _in_order(item for course, item in self._own.items() if course not in counted)

    @property
    def missing(self) -> float:
        return sum(requirement.missing for requirement in self.requirements)

    @property
    def unconfirmed(self) -> list[str]:
        """The required courses that were met elsewhere."""
        required = [item for found in self.requirements if found.every_course for item in found.items]
        return sorted({item.course_id for item in required if item.stage == Stage.UNCONFIRMED})

    def would_meet(self, course_id: str) -> Requirement | None:
        """The requirement that passing this course would count towards, if that leaves less to do."""
        if course_id not in self.catalogue.index or not self.missing:
            return None
        after = Audit(self._eligibility, [*self._planned, course_id], self._student)
        if after.missing < self.missing:
            for before, requirement in zip(self.requirements, after.requirements, strict=True):
                counts = any(course_id in (item.through or [item.course_id]) for item in requirement.items)
                if counts and self._missing_in(before.programme) > after._missing_in(before.programme):
                    return before
        return None

    def wanted(self) -> dict[str, str]:
        """By course id, the first requirement that lists it and has something missing."""
        groups = [group for curriculum in self.curricula for group in curriculum.groups]
        return {
            course_id: group.name
            for group, requirement in reversed(list(zip(groups, self.requirements, strict=True)))
            if requirement.missing
            for course_id in self.members(group)
            if course_id not in self._covers
        }

    def members(self, group: Group) -> list[str]:
        """The courses that count towards a requirement under their own code."""
        listed = [self.catalogue.course_ids[course] for course in group.courses.tolist()]
        return [*listed, *(s for course in listed if course in self.substitutes for s in self.substitutes[course])]

    def _missing_in(self, programme: str) -> float:
        return sum(found.missing for found in self.requirements if found.programme == programme)

    def _gather(self) -> None:
        """The student's courses, each once, at its surest stage."""
        eligibility, student, catalogue = self._eligibility, self._student, self.catalogue
        records, waivers, names = eligibility.history.records, eligibility.history.waivers, catalogue.course_ids
        own = slice(*np.searchsorted(records.student, np.array([student, student + 1], np.int32)))
        courses, status = records.course[own], records.status[own]
        waived = defaultdict(list)
        for row in np.flatnonzero(waivers.student == student):
            waived[WAIVERS[waivers.kind[row]]].append(int(waivers.course[row]))
            if WAIVERS[waivers.kind[row]] == WaiverKind.SUBSTITUTE and waivers.replaces[row] >= 0:
                self.substitutes[names[waivers.replaces[row]]].append(names[waivers.course[row]])
        basis = dict.fromkeys(waived[WaiverKind.CREDITED], "credited")
        basis |= dict.fromkeys(np.flatnonzero(eligibility.passed[student]).tolist(), "")
        basis |= dict.fromkeys(courses[status == TRANSFER].tolist(), "transfer")
        stages = {
            Stage.DONE: list(basis),
            Stage.IN_PROGRESS: courses[status == IN_PROGRESS].tolist(),
            Stage.REGISTERED: np.flatnonzero(eligibility.registered[student]).tolist(),
            Stage.PLANNED: [catalogue.index[name] for name in self._planned if name in catalogue.index],
        }
        for stage, found in stages.items():
            # Of two equivalent courses the larger earns, as in `Eligibility.credits`, and it answers for both.
            for course in sorted(found, key=lambda course: (catalogue.credits[course], course), reverse=True):
                name = names[course]
                if name in self._covers:
                    continue
                twins = (self._covers.get(names[twin]) for twin in catalogue.equivalent_to.get(course, ()))
                if twin := min((cover for cover in twins if cover and cover.sources), key=_surest, default=None):
                    self._covers[name] = _Cover(stage, twin.sources)
                else:
                    self._own[name] = Item(name, stage, float(catalogue.credits[course]), basis=basis.get(course, ""))
                    self._covers[name] = _Cover(stage, frozenset([name]))
        for name in (names[course] for course in waived[WaiverKind.MET]):
            if name not in self._covers or self._covers[name].stage > Stage.DONE:
                self._own.setdefault(name, Item(name, Stage.DONE, 0, basis="met"))
                self._covers[name] = _Cover(Stage.DONE, frozenset([name]))

    def _find_stand_ins(self) -> None:
        catalogue, eligibility, covers = self.catalogue, self._eligibility, self._covers
        stood_for, waiting = _stood_for(catalogue), sorted(covers)
        while waiting:
            for name in stood_for.get(waiting.pop(), ()):
                found = self._cover(catalogue.equivalents[catalogue.index[name]])
                if found and (name not in covers or found.stage < covers[name].stage):
                    covers[name] = found
                    waiting.append(name)
        # What is left stands on an amount of credits, and so on no course in particular.
        for stage, marks in ((Stage.DONE, eligibility.done), (Stage.IN_PROGRESS, eligibility.taking)):
            for name in eligibility.ids(marks, self._student):
                covers.setdefault(name, _Cover(stage, frozenset()))
        for name, substitutes in self.substitutes.items():
            if ways := [covers[course] for course in (name, *substitutes) if course in covers]:
                covers[name] = min(ways, key=lambda cover: cover.stage)

    def _cover(self, rule: Rule | None) -> _Cover | None:
        if rule is None or isinstance(rule, Credits):
            return None
        if isinstance(rule, Needs):
            return self._covers.get(rule.course_id)
        ways = [way for part in rule.parts if (way := self._cover(part))]
        if not isinstance(rule, AllOf):
            return min(ways, key=_surest, default=None)
        if len(ways) < len(rule.parts):
            return None
        return _Cover(max(way.stage for way in ways), frozenset().union(*(way.sources for way in ways)))

    def _count(self, curriculum: Curriculum) -> list[Requirement]:
        unused = dict(self._own)
        found = [
            _totalled(curriculum, group, [self._required(course, unused) for course in group.courses.tolist()])
            for group in curriculum.groups
            if group.credits is None
        ]
        groups = [group for group in curriculum.groups if group.credits is not None]
        takers: dict[str, dict[int, None]] = defaultdict(dict)
        members = [self.members(group) for group in groups]
        for number, names in enumerate(members):
            for name in self._covers.keys() & names:
                for source in self._covers[name].sources | {name}:
                    takers[source][number] = None
        offers = {c: Offer(item.credits, tuple(takers[c]), item.stage) for c, item in unused.items() if c in takers}
        self.offers.append(offers)
        places = allocate(offers, [group.credits or 0 for group in groups])
        for number, group in enumerate(groups):
            items = [unused[course] for course, place in places.items() if place == number]
            items += [Item(c, Stage.UNCONFIRMED, 0) for c in self._elsewhere.intersection(members[number]) - {*places}]
            found.append(_totalled(curriculum, group, items))
        return found

    def _required(self, course: int, unused: dict[str, Item]) -> Item:
        """A course of a requirement that asks for all. What meets it is taken out of `unused`."""
        name = self.catalogue.course_ids[course]
        if (cover := self._covers.get(name)) is None:
            if name in self._elsewhere:
                return Item(name, Stage.UNCONFIRMED, 0)
            return Item(name, Stage.MISSING, float(self.catalogue.credits[course]))
        credits = sum(unused.pop(source).credits for source in cover.sources if source in unused)
        if cover.sources == {name}:
            return Item(name, cover.stage, credits, basis=self._own[name].basis)
        return Item(name, cover.stage, credits, tuple(sorted(cover.sources)))


def _surest(cover: _Cover) -> tuple:
    return cover.stage, len(cover.sources), sorted(cover.sources)


def _in_order(items: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(sorted(items, key=lambda item: (item.stage, item.course_id)))


def _totalled(curriculum: Curriculum, group: Group, items: Collection[Item]) -> Requirement:
    left = needed = len(items) if group.credits is None else group.credits
    amounts = []
    for stages in ([Stage.DONE], [Stage.IN_PROGRESS], [Stage.REGISTERED, Stage.PLANNED], [Stage.UNCONFIRMED]):
        amount = sum(1 if group.credits is None else item.credits for item in items if item.stage in stages)
        amounts.append(round(min(amount, left), 4))
        left = round(left - amounts[-1], 4)
    done, in_progress, planned, unconfirmed = amounts
    return Requirement(
        curriculum.programme,
        group.name,
        group.credits is None,
        needed,
        _in_order(items),
        done,
        in_progress,
        planned,
        unconfirmed,
        left,
    )


@lru_cache(maxsize=2)
def _stood_for(catalogue: Catalogue) -> dict[str, list[str]]:
    """For each course, those whose `equivalents` name it."""
    found = defaultdict(list)
    for course_id, rule in zip(catalogue.course_ids, catalogue.equivalents, strict=True):
        for name in named_courses(rule):
            found[name].append(course_id)
    return dict(found)
