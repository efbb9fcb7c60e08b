"""From students' records and waivers to their passes."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from math import inf

import numpy as np

from recommendations.engine.arrays import stored_by_row
from recommendations.engine.degrees.passes import Basis, Pass, Stage
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.expressions import Leaf, Needs, fold
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.rows import IN_PROGRESS, TRANSFER, WAIVERS
from recommendations.engine.vocabulary import WaiverKind

# Course ids or, where the order matters, each course id with its position in the calendar. An id may come twice.
Planned = Iterable[str | tuple[str, float]]


class PassSource:
    """The passes of the students of `eligibility`. The transcript decides what a pass on record earns."""

    def __init__(self, eligibility: Eligibility) -> None:
        self.eligibility, self.history, self.catalogue = eligibility, eligibility.history, eligibility.catalogue
        self.stand_ins = self.catalogue.curricula.stand_ins
        self._every_minimum = self.catalogue.curricula.minimum_grades
        everyone = np.arange(len(self.history) + 1)
        self._records, self._registered, self._waivers = (
            np.searchsorted(rows.student, everyone).tolist()
            for rows in (self.history.records, self.history.registered, self.history.waivers)
        )

    @cached_property
    def record_meets(self) -> tuple[np.ndarray, list[frozenset[float]]]:
        """For each record, a position in the list, which has the sets of minimum grades that a pass can meet."""
        transcript = self.history.transcript
        grades = sorted(self._every_minimum, key=self.catalogue.institution.scale.quality)
        count = sum((transcript.meets(points) for points in grades), np.zeros(len(transcript.credits), int))
        return count, [frozenset(grades[:size]) for size in range(len(grades) + 1)]

    @cached_property
    def has_waivers(self) -> np.ndarray:
        """An entry per student."""
        return np.diff(self._waivers) > 0

    @cached_property
    def held_and_repeatable(self) -> tuple[np.ndarray, np.ndarray]:
        """Students × courses: what is held or met elsewhere, and what may be taken again all the same."""
        eligibility, elsewhere = self.eligibility, self.eligibility.elsewhere
        return stored_by_row(eligibility.held | elsewhere), stored_by_row(eligibility.may_repeat & ~elsewhere)

    def rows_of(self, student: int) -> slice:
        """The student's rows of `history.records`."""
        return slice(self._records[student], self._records[student + 1])

    def supposed(self, course_id: str, stage: Stage, term: float = inf, credits: float | None = None) -> Pass:
        """A pass that is not on record. It is supposed to meet any minimum grade."""
        credits = self.catalogue.curricula.lookup.credits[course_id] if credits is None else credits
        return Pass(course_id, stage, credits, self.stand_ins.of(course_id), self._every_minimum, term=term)

    def waivers_of(self, student: int, kind: WaiverKind) -> list[int]:
        """Rows of `history.waivers`."""
        rows = range(self._waivers[student], self._waivers[student + 1])
        return [row for row in rows if WAIVERS[self.history.waivers.kind[row]] == kind]

    def substitutes(self, student: int) -> dict[str, frozenset[str]]:
        """For each course that a waiver lets stand in, the courses that it replaces."""
        waivers, names = self.history.waivers, self.catalogue.course_ids
        found: dict[str, frozenset[str]] = {}
        for row in self.waivers_of(student, WaiverKind.SUBSTITUTE):
            if waivers.replaces[row] >= 0:
                substitute = names[waivers.course[row]]
                found[substitute] = found.get(substitute, frozenset()) | {names[waivers.replaces[row]]}
        return found

    def passed(self, student: int) -> list[Pass]:
        """What is passed, transferred or waived."""
        records, rows, names = self.history.records, self.rows_of(student), self.catalogue.course_ids
        (met, grades), earned = self.record_meets, self.history.transcript.earned
        columns = (records.course, records.status, records.term, records.credits, records.points, earned, met)
        entries = []
        for course, status, term, credits, points, earns, count in zip(
            *(c[rows].tolist() for c in columns), strict=True
        ):
            if status <= TRANSFER:
                name, basis = names[course], Basis.TRANSFER if status == TRANSFER else Basis.NONE
                has_grade = status != TRANSFER and points == points
                one = Pass(name, Stage.DONE, earns, self.stand_ins.of(name), grades[count], has_grade, term, basis)
                entries.append((one, earns > 0 or not credits))
        for row in self.waivers_of(student, WaiverKind.CREDITED):
            earns = float(self.history.transcript.earned_by_waiver[row])
            entries.append((self._waived(names[self.history.waivers.course[row]], Basis.CREDITED, earns), earns > 0))
        found = _Passes(self)
        for one, earning in sorted(entries, key=lambda entry: not entry[1]):
            found.add(one, stands_alone=earning and (one.credits > 0 or one.course_id not in found.latest))
        met_otherwise = [names[self.history.waivers.course[row]] for row in self.waivers_of(student, WaiverKind.MET)]
        met_otherwise += self._by_other_means(student, self.eligibility.done, found.passes)
        for name in met_otherwise:
            found.add(self._waived(name, Basis.MET, 0), stands_alone=False)
        return found.passes

    def ahead(self, student: int, planned: Planned = ()) -> list[Pass]:
        """What is in progress, registered, planned or met elsewhere, in that order."""
        records, registered, names = self.history.records, self.history.registered, self.catalogue.course_ids
        rows = self.rows_of(student)
        running = (rows.start + np.flatnonzero(records.status[rows] == IN_PROGRESS)).tolist()
        booked = range(self._registered[student], self._registered[student + 1])
        found = [
            self.supposed(names[table.course[row]], stage, int(table.term[row]), float(table.credits[row]))
            for stage, table, which in ((Stage.IN_PROGRESS, records, running), (Stage.REGISTERED, registered, booked))
            for row in which
        ]
        for name, term in ((entry, inf) if isinstance(entry, str) else entry for entry in planned):
            if name in self.catalogue.index:
                found.append(self.supposed(name, Stage.PLANNED, term))
        elsewhere = self.eligibility.ids(self.eligibility.elsewhere, student)
        return found + [self.supposed(name, Stage.UNCONFIRMED, 0, 0) for name in elsewhere]

    def together(self, student: int, passed: list[Pass], ahead: list[Pass]) -> list[Pass]:
        """`passed` and `ahead` as one list, in which each pass counts as all that it stands in for."""
        passes = passed
        if ahead:
            found = _Passes(self, passed)
            for one in ahead:
                found.add_ahead(one)
            passes = found.passes
        if self.stand_ins.joint:
            passes = self._with_joint_equivalents(list(passes))
        for substitute, replaced in self.substitutes(student).items():
            passes = [p._replace(counts_as=p.counts_as | replaced) if substitute in p.counts_as else p for p in passes]
        return passes

    def _waived(self, course_id: str, basis: Basis, credits: float) -> Pass:
        return self.supposed(course_id, Stage.DONE, 0, credits)._replace(basis=basis, has_grade=False)

    def _by_other_means(self, student: int, done: np.ndarray, passes: list[Pass]) -> list[str]:
        index = self.catalogue.index
        names = [name for name in self.stand_ins.by_other_means if done[student, index[name]]]
        return [name for name in names if not any(name in one.counts_as for one in passes)]

    def _with_joint_equivalents(self, passes: list[Pass]) -> list[Pass]:
        """Where several passes together stand in for a course, the last of them counts as it and the others help."""

        def stage(positions: frozenset[int]) -> Stage:
            return max(passes[position].stage for position in positions)

        def surest(ways: Iterable[frozenset[int] | None]) -> frozenset[int] | None:
            return min(filter(None, ways), key=lambda way: (stage(way), len(way), sorted(way)), default=None)

        def cover(leaf: Leaf) -> frozenset[int] | None:
            return covers.get(leaf.course_id) if isinstance(leaf, Needs) else None

        def joined(ways: list[frozenset[int] | None]) -> frozenset[int] | None:
            return frozenset[int]().union(*filter(None, ways)) if all(ways) else None

        covers: dict[str, frozenset[int] | None] = {}
        for position, one in enumerate(passes):
            covers |= {name: surest([covers.get(name), frozenset([position])]) for name in one.counts_as}
        joint: dict[str, frozenset[int]] = {}
        waiting = sorted(covers)
        while waiting:
            for target in self.stand_ins.joint_targets.get(waiting.pop(), ()):
                if found := fold(self.stand_ins.joint[target], cover, joined, surest):
                    for name in sorted(self.stand_ins.of(target)):
                        if not (known := covers.get(name)) or stage(found) < stage(known):
                            covers[name] = joint[name] = found
                            waiting.append(name)
        for name, positions in joint.items():
            last = max(positions, key=lambda position: (passes[position].stage, position))
            passes[last] = passes[last]._replace(counts_as=passes[last].counts_as | {name})
            for position in positions if len(positions) > 1 else ():
                passes[position] = passes[position]._replace(helps_for=passes[position].helps_for | {name})
        return passes


class _Passes:
    """One student's list. A course that earns nothing more is merged into the pass that has earned in its place."""

    def __init__(self, source: PassSource, passes: Iterable[Pass] = ()) -> None:
        self._catalogue = source.catalogue
        self.passes = list(passes)
        # By course id, the position of the latest pass that it is part of.
        self.latest: dict[str, int] = {one.course_id: position for position, one in enumerate(self.passes)}

    def add(self, one: Pass, stands_alone: bool) -> None:
        host = None if stands_alone else self._host(one)
        if host is None:
            self.passes.append(one._replace(repeat=True) if one.course_id in self.latest else one)
        elif one.stage != Stage.UNCONFIRMED:
            self.passes[host] = _merged(self.passes[host], one)
        self.latest[one.course_id] = len(self.passes) - 1 if host is None else host

    def add_ahead(self, one: Pass) -> None:
        room = self._catalogue.repeat_credits.item(self._catalogue.index[one.course_id])
        if room:
            room -= sum(other.credits for other in self.passes if other.course_id == one.course_id)
        if room > TOLERANCE and (one.course_id in self.latest or self._host(one) is None):
            self.add(one._replace(credits=min(one.credits, room)), stands_alone=True)
        else:
            self.add(one, stands_alone=False)

    def _host(self, one: Pass) -> int | None:
        catalogue, latest = self._catalogue, self.latest
        if one.course_id in latest:
            return latest[one.course_id]
        rivals = sorted(catalogue.course_ids[other] for other in catalogue.clashes(catalogue.index[one.course_id]))
        return next((latest[name] for name in rivals if name in latest), None)


def _merged(host: Pass, other: Pass) -> Pass:
    """A course that was only waived gets its credits by being taken. Otherwise the host keeps its own."""
    changes: Mapping = {
        "counts_as": host.counts_as | other.counts_as,
        "meets": host.meets | other.meets,
        "has_grade": host.has_grade or other.has_grade,
        "credits": max(host.credits, other.credits) if host.basis == Basis.MET else host.credits,
    }
    merged = host._replace(**changes)
    return (
        merged
        if merged == host or other.stage == host.stage
        else merged._replace(stage=other.stage, today=host.today or host)
    )
