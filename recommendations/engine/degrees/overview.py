"""What a whole block of students still needs, as arrays: the audit's answers, fast enough for runs and training.

Most students' passes are just their records. For those, the records are grouped by how they fit the rules and each
distinct case is solved once. A student with anything that needs a closer look, such as a waiver, is tallied alone.
Courses in progress, registered or met elsewhere count as passed.
"""

from collections import defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from recommendations.engine.arrays import distinct_rows, marked_cells
from recommendations.engine.degrees.academic import Standings
from recommendations.engine.degrees.allocation import allocate
from recommendations.engine.degrees.audit import Auditor
from recommendations.engine.degrees.components import Component, Fit
from recommendations.engine.degrees.gathering import PassSource
from recommendations.engine.degrees.passes import Basis, Pass, Stage
from recommendations.engine.degrees.rulebook import Match, Rulebook
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tally import Tally, not_supposed, unmet_conditions
from recommendations.engine.degrees.tree import Kind
from recommendations.engine.degrees.wanted import Gaps
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.rows import IN_PROGRESS, TRANSFER

# In `Overview.due`, for a course without a deadline.
NO_DEADLINE = 127


class Overview(NamedTuple):
    names: list[str]
    # Students × courses. The position in `names` of the open requirement that the course would count for, or 0 for
    # none. A total is named only if no other requirement would take the course.
    group: np.ndarray
    # Students × courses. Whether that very course is asked for and missing; and those, with the missing courses that the
    # nearest of several alternatives names.
    required: np.ndarray
    route: np.ndarray
    # Students × courses. For a course of the route, the last regular term that its deadline allows: 0 is the advised one.
    due: np.ndarray
    # Students × names. The credits still to take for each requirement.
    room: np.ndarray
    # An entry per student, in credits: what the main programme asks for (0 without rules), and what is left of that.
    # Both add up the requirements. Where a course could count for two open ones, `may_overstate` says so, and
    # `credits_still_to_take` has the figure to show.
    needed: np.ndarray
    missing: np.ndarray
    may_overstate: np.ndarray
    # An entry per student. Whether there are rules, and nothing is left to take in any of their programmes.
    finished: np.ndarray


_overviews: WeakKeyDictionary[Eligibility, Overview] = WeakKeyDictionary()


def overview_of(eligibility: Eligibility) -> Overview:
    """The ranker and the sets both ask for it, so it is kept for as long as `eligibility` is. Do not change its arrays."""
    if eligibility not in _overviews:
        _overviews[eligibility] = _worked_out(eligibility)
    return _overviews[eligibility]


def _worked_out(eligibility: Eligibility) -> Overview:
    history, curricula = eligibility.history, eligibility.catalogue.curricula
    followed, which = np.unique(history.versions, axis=0, return_inverse=True)
    rulebooks = [curricula.rulebook([curricula.versions[version] for version in row]) for row in followed.tolist()]
    names = list(dict.fromkeys(["", *(leaf.label for rulebook in rulebooks for leaf in rulebook.leaves)]))
    count, shape = len(history), (len(history), eligibility.catalogue.size)
    found = Overview(
        names,
        group=np.zeros(shape, np.int16),
        required=np.zeros(shape, bool),
        route=np.zeros(shape, bool),
        due=np.full(shape, NO_DEADLINE, np.int8),
        room=np.zeros((count, len(names)), np.float32),
        needed=np.zeros(count),
        missing=np.zeros(count),
        may_overstate=np.zeros(count, bool),
        finished=np.zeros(count, bool),
    )
    if any(rulebook.trees for rulebook in rulebooks):
        rows = _Rows(PassSource(eligibility))
        for number, rulebook in enumerate(rulebooks):
            if rulebook.trees:
                students = np.flatnonzero(which == number)
                _enter(found, students, _gaps(rows.source, rulebook, rows, students))
    has_main = np.array([version.has_rules for version in curricula.versions])[history.versions[:, 0]]
    return found._replace(needed=found.needed * has_main, missing=found.missing * has_main)


def credits_still_to_take(eligibility: Eligibility, overview: Overview) -> np.ndarray:
    """For each student's main programme, as `ProgrammeAudit.missing`. Runs do without it, as it is slower to work out."""
    found, auditor = overview.missing.copy(), Auditor(eligibility)
    for student in np.flatnonzero(overview.may_overstate & (found > 0)).tolist():
        audit = auditor.audit(student)
        found[student] = audit.missing_in(audit.rulebook.programmes[0])
    return found


def _enter(found: Overview, students: np.ndarray, gaps: Gaps) -> None:
    rulebook, ranks = gaps.rulebook, gaps.courses(students)
    codes = [found.names.index(leaf.label) for leaf in gaps.matched.leaves]
    found.group[students] = np.array([*codes, 0], np.int16).take(ranks)
    found.room[students] = gaps.rooms() @ np.eye(len(found.names), dtype=np.float32)[codes]
    standings = Standings(gaps.source)
    left = {node: [standings.terms_left(student, node) for student in students] for node in rulebook.deadlines}
    for leaf, course, lacking in gaps.named(ranks):
        found.route[students[lacking], course] = True
        found.required[students[lacking], course] |= leaf.is_compulsory
        for node in left.keys() & leaf.path:
            due = np.array([NO_DEADLINE if terms is None else max(terms - 1, 0) for terms in left[node]])
            found.due[students[lacking], course] = np.minimum(found.due[students[lacking], course], due[lacking])
    missing = [gaps.missing_in(programme) for programme in rulebook.programmes]
    found.may_overstate[students] = gaps.may_overstate(rulebook.programmes[0])
    found.finished[students] = ~np.any(missing, axis=0)
    found.needed[students], found.missing[students] = rulebook.size_of(rulebook.programmes[0]), missing[0]


class _Rows:
    """A row for each pass of the block, and `is_plain`: the students for whom those rows are the whole truth."""

    def __init__(self, source: PassSource) -> None:
        history, catalogue, records = source.history, source.catalogue, source.history.records
        self.source = source
        held = np.flatnonzero(records.passed | (records.status == IN_PROGRESS))
        passed, booked = records.passed[held], history.registered
        away, away_course = marked_cells(source.eligibility.elsewhere)
        transfer = records.status[held] == TRANSFER

        def column(own: np.ndarray, registered: np.ndarray | int, elsewhere: np.ndarray | int) -> np.ndarray:
            more = np.broadcast_to(registered, len(booked.student)), np.broadcast_to(elsewhere, len(away))
            return np.concatenate([own, *more])

        met, self._grades = source.record_meets
        every = len(self._grades) - 1
        self.student = column(records.student[held], booked.student, away)
        self.columns = {
            "course": column(records.course[held], booked.course, away_course),
            "stage": column(np.where(passed, Stage.DONE, Stage.IN_PROGRESS), Stage.REGISTERED, Stage.UNCONFIRMED),
            "credits": column(records.credits[held], booked.credits, 0),
            "met": column(np.where(passed, met[held], every), every, every),
            "has_grade": column(~passed | ~(transfer | np.isnan(records.points[held])), True, True),
            "transfer": column(transfer, False, False),
        }
        self.is_plain = ~source.has_waivers
        course, index = self.columns["course"], catalogue.index
        keys = self.student.astype(np.int64) * catalogue.size + course
        unusual = np.zeros(catalogue.size, bool)
        unusual[[index[name] for name in source.stand_ins.joint_targets if name in index]] = True
        over_cap = (catalogue.repeat_credits[course] > 0) & (self.columns["credits"] > catalogue.repeat_credits[course])
        self.is_plain[self.student[pd.Index(keys).duplicated() | unusual[course] | over_cap]] = False
        self.is_plain &= ~source.eligibility.done[:, [index[name] for name in source.stand_ins.by_other_means]].any(
            axis=1
        )
        if pairs := [
            (a, b) for links in (catalogue.equivalent_to, catalogue.precluded) for a in links for b in links[a]
        ]:
            has = np.zeros((catalogue.size, len(history)), bool)
            has[course, self.student] = True
            first, second = np.array(pairs).T
            self.is_plain &= ~(has[first] & has[second]).any(axis=0)

    def distinct(self, rows: np.ndarray) -> tuple[np.ndarray, list[Pass]]:
        """For each of these rows a position in the list, which has the distinct passes among them."""
        key = np.zeros(len(rows), np.int64)
        for values in self.columns.values():
            codes, distinct = pd.factorize(values[rows])
            key = key * len(distinct) + codes
        _, examples, which = np.unique(key, return_index=True, return_inverse=True)
        names, stand_ins = self.source.catalogue.course_ids, self.source.stand_ins
        return which, [
            Pass(
                *(names[course], Stage(stage), credits, stand_ins.of(names[course]), self._grades[met], has_grade),
                basis=Basis.TRANSFER if transfer else Basis.NONE,
            )
            for course, stage, credits, met, has_grade, transfer in zip(
                *(values[rows[examples]].tolist() for values in self.columns.values()), strict=True
            )
        ]


def _gaps(source: PassSource, rulebook: Rulebook, rows: _Rows, students: np.ndarray) -> Gaps:
    gaps = Gaps(source, rulebook, len(students))
    # Rules about terms, and conditions that can replace courses, need more of a student than the rows have.
    asks_for_more = not_supposed(frozenset(rulebook.conditions)) or any(
        f.first or f.term is not None for f in rulebook.filters
    )
    plain = np.flatnonzero(rows.is_plain[students] & (not asks_for_more))
    done = plain[_add_plain(gaps, rows, students[plain], plain)] if len(plain) else plain
    for row in np.setdiff1d(np.arange(len(students)), done).tolist():
        student = int(students[row])
        passes = source.together(student, source.passed(student), source.ahead(student))
        gaps.add(row, Tally(rulebook, passes, not_supposed(unmet_conditions(source, student, rulebook))))
    return gaps


def _add_plain(gaps: Gaps, rows: _Rows, students: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Fill the rows `targets` of `gaps` for these students. Returns for whom that could be done."""
    rulebook = gaps.rulebook
    own = np.flatnonzero(np.isin(rows.student, students))
    which, passes = rows.distinct(own)
    kinds: dict[tuple[Match, Stage], int] = {}
    matches = [rulebook.match(one, rulebook.filters_that_hold(one, ())) for one in passes]
    kind = [kinds.setdefault((match, one.stage), len(kinds)) for match, one in zip(matches, passes, strict=True)]
    cells = np.searchsorted(students, rows.student[own]) * len(kinds) + np.array(kind, int)[which]
    counts = (
        np.bincount(cells, minlength=len(students) * len(kinds)).reshape(len(students), len(kinds)).astype(np.float32)
    )

    meets = np.array([[leaf in match.fixed for leaf in rulebook.fixed] for match, _ in kinds], np.float32)
    claimed = counts @ meets.reshape(len(kinds), len(rulebook.fixed))
    # Where two passes could meet one fixed leaf, only one is claimed, and that takes a closer look.
    bridging = counts[:, [match.bridges for match, _ in kinds]].sum(axis=1)
    able: np.ndarray = (claimed.max(axis=1, initial=0) <= 1) & (bridging == 0)
    if not able.any():
        return able
    gaps.add_fixed(targets[able], claimed[able] == 0)
    columns: dict[Component, dict[Fit, list[int]]] = {component: defaultdict(list) for component in rulebook.components}
    for number, (match, stage) in enumerate(kinds):
        for component, fit in rulebook.fits(match, match.fixed, stage, as_one=False):
            columns[component][fit].append(number)
    for component, fits in columns.items():
        amounts = np.array([counts[able][:, numbers].sum(axis=1) for numbers in fits.values()], np.int16)
        find_cases = _cases_by_credits if _only_sums_credits(component) else _cases_by_passes
        cases, case = find_cases(component, list(fits), amounts.reshape(len(fits), able.sum()).T)
        gaps.add_allocations(targets[able], [allocate(component, one, frozenset()) for one in cases], case)
    return able


def _cases_by_passes(component: Component, fits: list[Fit], amounts: np.ndarray) -> tuple[list[list[Fit]], np.ndarray]:
    """The distinct lists of fits, and which of them each student has. `amounts` is students × fits."""
    cases, case = distinct_rows(amounts)
    return [[fit for fit, count in zip(fits, one, strict=True) for _ in range(count)] for one in cases], case


def _only_sums_credits(component: Component) -> bool:
    """Whether it is one amount of credits, where it makes no difference of which courses they are made up."""
    (root, *others), limits = component.roots, [*component.minimums, *component.caps]
    if others or component.shares or root.kind is not Kind.AMOUNT or (component.caps and len(limits) > 1):
        return False
    return root.unit == Unit.CREDITS and all(limit.unit == Unit.CREDITS for limit in limits)


def _cases_by_credits(component: Component, fits: list[Fit], amounts: np.ndarray) -> tuple[list[list[Fit]], np.ndarray]:
    """The same with one fit for all passes under the same limits. Else nearly every student's total would be a new case."""
    kinds = list(dict.fromkeys(fit.limits for fit in fits))
    credits = np.array([[fit.credits * (fit.limits == kind) for kind in kinds] for fit in fits])
    cases, case = distinct_rows((amounts @ credits.reshape(len(fits), len(kinds))).round(6))
    summed = (
        (component.fit(Stage.DONE, total, "", component.free, (), kind) for total, kind in zip(one, kinds, strict=True))
        for one in cases
    )
    return [[fit for fit in one if fit and fit.credits] for one in summed], case
