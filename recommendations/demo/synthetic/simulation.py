"""Students living through their terms: what they choose, how they do, and whether they stay.

Each has hidden traits (ability, tastes, commitment, a run of good or bad luck) that no table shows, so a model has
to infer them from the records, and cannot do so perfectly.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from recommendations.demo.synthetic.catalogue import CALCULUS, CREDIT_RULES, GROUPS, Programme, SyntheticCatalogue
from recommendations.engine.vocabulary import Status

BEST, PASS_MARK, MAX_ATTEMPTS, MAX_CREDITS = 100, 50, 3, 36
# The first students enter this many terms before the records begin.
UNRECORDED_TERMS = 2
STATUSES = list(Status)
# In `Simulation.state`, where any other value counts the attempts that did not pass.
DONE = -1
SHORTLIST = 14
BLOCK_CELLS = 200_000


class Fate(IntEnum):
    STUDYING = 0
    GRADUATED = 1
    LEFT = 2
    OUT_OF_ATTEMPTS = 3


class Records(NamedTuple):
    """Positions of students, terms and courses. `grade` is -1 for none, and `status` a place in `STATUSES`."""

    student: np.ndarray
    term: np.ndarray
    course: np.ndarray
    grade: np.ndarray
    status: np.ndarray

    def has(self, status: Status) -> np.ndarray:
        return self.status == STATUSES.index(status)


class StudyPlan:
    """A programme's courses as arrays. `column` places courses and credit rules in `Simulation.state`."""

    def __init__(self, programme: Programme, column: dict[str, int]) -> None:
        courses = [course for group in programme.groups.values() for course in group]
        sizes = [len(group) for group in programme.groups.values()]
        self.columns = np.array([column[course.course_id] for course in courses])
        self.group = np.repeat(np.arange(len(sizes)), sizes)
        self.core = self.group == 0
        self.credits, self.semester, self.theme, self.offered, appeal = (
            np.array([getattr(course, name) for course in courses])
            for name in ("credits", "semester", "theme", "offered", "appeal")
        )
        guest = np.array([course.department != programme.department for course in courses]) & (self.group == 1)
        # However many electives there are, the best of them compete with the core on the same footing.
        self.appeal = np.where(self.core, 4.0, appeal + 2.6 - 0.7 * np.log(sizes)[self.group] - guest)
        self.group_credits = (self.group[:, None] == np.arange(len(sizes))) * self.credits[:, None].astype(np.float32)
        self.required = np.minimum(list(GROUPS.values()), self.group_credits.sum(axis=0))
        # Two clauses of two alternatives each; a shorter rule repeats itself.
        rules = [[(any_ * 2)[:2] for any_ in ((course.needs or [[""]]) * 2)[:2]] for course in courses]
        self.needs = np.array([[[column[part] for part in any_] for any_ in rule] for rule in rules])
        self.corequisite = np.array([column[course.corequisite] for course in courses])


class Simulation:
    """The last term is the one to advise, and the one before it is in progress."""

    def __init__(self, catalogue: SyntheticCatalogue, size: int, random: np.random.Generator) -> None:
        self.random, self.terms = random, catalogue.terms
        names = [*(course.course_id for course in catalogue.courses), *CREDIT_RULES, ""]
        self.column = {name: place for place, name in enumerate(names)}
        self.plans = [StudyPlan(programme, self.column) for programme in catalogue.programmes]
        self.credits, self.difficulty, self.mathematical, self.theme = (
            np.array([getattr(course, name) for course in catalogue.courses])
            for name in ("credits", "difficulty", "mathematical", "theme")
        )
        self._admit(size)
        self.state = np.zeros((size, len(names)), np.int8)
        self.state[:, -1] = DONE
        self.earned, self.semesters, self.strain = np.zeros((3, size))
        self.fate = np.full(size, Fate.STUDYING)
        self.last_term, self.back_in = self.start.copy(), self.start.copy()
        self.changed_in = np.full(size, -1)
        self.programme = self.first_programme.copy()
        self._records: list[tuple[np.ndarray, ...]] = []

    def _admit(self, size: int) -> None:
        random, terms = self.random, np.arange(self.terms)
        # Most enter in the fall, and the university grows.
        intake = np.where(terms % 2, 0.45, 1.0) * (1 + 0.5 * terms / self.terms)
        self.start = np.searchsorted(np.cumsum(intake) / intake.sum(), (np.arange(size) + 0.5) / size)
        shares = random.uniform(1, 2.5, len(self.plans))
        self.first_programme = random.choice(len(shares), size, p=shares / shares.sum())
        self.mature, self.first_generation = random.random(size) < 0.18, random.random(size) < 0.35
        self.part_time = random.random(size) < np.where(self.mature, 0.35, 0.07)
        self.ability = random.normal(0.05 - 0.15 * self.first_generation, 0.75)
        self.numeracy, self.luck = random.normal(0, 0.4, (2, size))
        self.commitment = random.normal(0.3 * self.ability, 1)
        self.eager_to_retake = random.normal(0, 1, size)
        # The last column is for courses of no theme.
        self.taste = np.c_[random.normal(0, 1, (size, 3)), np.zeros(size)].astype(np.float32)

    def run(self) -> Records:
        """Every record, sorted by student, term and course."""
        for term in range(self.terms):
            active = np.flatnonzero((self.fate == Fate.STUDYING) & (self.back_in <= term))
            to_advise = term == self.terms - 1
            if to_advise:
                active = active[(self.random.random(len(active)) < 0.06) & (self.start[active] < term)]
            self._bring_credit(active[self.start[active] == term], term)
            groups = list(self._groups(active))
            chosen = [self._choose(plan, students, term) for plan, students in groups]
            if not chosen:
                continue
            student, course = map(np.concatenate, zip(*chosen, strict=True))
            if term >= self.terms - 2:
                self._record(
                    student, term, course, STATUSES.index(Status.REGISTERED if to_advise else Status.IN_PROGRESS)
                )
                self._complete(student, course)
                continue
            self._examine(student, course, term)
            # Those who left before the records begin are in no file, so nobody does.
            if term >= UNRECORDED_TERMS:
                for plan, students in groups:
                    self._finish(plan, students)
                self._stay_or_go(np.unique(student), term)
        records = Records(*map(np.concatenate, zip(*self._records, strict=True)))
        order = np.lexsort((records.course, records.term, records.student))
        return Records(*(column[order] for column in records))

    def _groups(self, active: np.ndarray) -> Iterator[tuple[StudyPlan, np.ndarray]]:
        """Students of one programme, in blocks."""
        for number, plan in enumerate(self.plans):
            students, size = active[self.programme[active] == number], BLOCK_CELLS // len(plan.columns)
            yield from ((plan, students[start : start + size]) for start in range(0, len(students), size))

    def _record(
        self, student: np.ndarray, term: int, course: np.ndarray, status: np.ndarray | int, grade: np.ndarray | int = -1
    ) -> None:
        if term >= UNRECORDED_TERMS:
            self._records.append(tuple(np.broadcast_arrays(student, term, course, grade, status)))
        if term < self.terms - 1:
            self.last_term[student] = term

    def _complete(self, student: np.ndarray, course: np.ndarray) -> None:
        self.state[student, course] = DONE
        np.add.at(self.earned, student, self.credits[course])
        for name, amount in CREDIT_RULES.items():
            self.state[student[self.earned[student] >= amount], self.column[name]] = DONE

    def _bring_credit(self, entrants: np.ndarray, term: int) -> None:
        """Transfers bring their first semester. A few others are excused from Calculus, with no record of it."""
        draw = self.random.random(len(entrants))
        self.state[entrants[draw > 0.98], self.column[CALCULUS]] = DONE
        for number in np.unique(self.programme[transfers := entrants[draw < 0.05]]):
            plan = self.plans[number]
            pairs = np.meshgrid(transfers[self.programme[transfers] == number], plan.columns[plan.semester == 1])
            student, course = (side.ravel() for side in pairs)
            self._record(student, term, course, STATUSES.index(Status.TRANSFER))
            self._complete(student, course)
        self.semesters[transfers] = 1

    def _choose(self, plan: StudyPlan, students: np.ndarray, term: int) -> tuple[np.ndarray, np.ndarray]:
        """Each student fills a load with the eligible courses that they want most."""
        random, state = self.random, self.state[students]
        attempts, done = state[:, plan.columns], state == DONE
        missing = plan.required - (attempts == DONE) @ plan.group_credits
        eligible = done[:, plan.needs].any(axis=3).all(axis=2) & plan.offered[:, term]
        eligible &= (attempts != DONE) & (attempts < MAX_ATTEMPTS) & (missing > 0)[:, plan.group]

        level = 1 + 0.7 * self.earned[students] / 30 + 0.3 * self.semesters[students]
        early = plan.semester - level[:, None]
        wish = plan.appeal + 1.2 * self.taste[students][:, plan.theme] + random.gumbel(0, 0.8, attempts.shape)
        wish -= np.where(plan.core, 2.0, 0.9) * early.clip(min=0) + 0.4 * plan.core * early.clip(-2, 0)
        wish += (attempts > 0) * (self.eager_to_retake[students, None] - np.where(plan.core, 0.5, 1.0))
        wish[~eligible] = -np.inf

        load = np.where(self.part_time[students], 17, 32) * (1 - 0.3 * self.strain[students])
        room = (load + random.normal(0, 3, len(students))).clip(12, MAX_CREDITS)
        rows, taken = np.arange(len(students)), np.zeros_like(eligible)
        shortlist = np.argpartition(-wish, SHORTLIST, axis=1)[:, :SHORTLIST]
        order = np.argsort(-np.take_along_axis(wish, shortlist, axis=1), axis=1)
        for pick in np.take_along_axis(shortlist, order, axis=1).T:
            credits, group = plan.credits[pick], plan.group[pick]
            takes = eligible[rows, pick] & (credits <= room) & (missing[rows, group] > 0)
            taken[rows, pick] = takes
            room -= takes * credits
            missing[rows, group] -= takes * credits
        done[:, plan.columns] |= taken
        row, pick = np.nonzero(taken & done[:, plan.corequisite])
        return students[row], plan.columns[pick]

    def performance(
        self, student: np.ndarray, course: np.ndarray, earlier_attempts: np.ndarray | int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """For one more term's courses: the grade, and whether the student stays away and gets none."""
        random, size = self.random, len(self.fate)
        self.luck = 0.6 * self.luck + random.normal(0, 0.32, size)
        load = np.bincount(student, self.credits[course], size)
        form = self.ability + self.luck - 0.015 * (load - np.where(self.part_time, 17, 28))
        this_term = self.difficulty + random.normal(0, 0.12, len(self.difficulty))
        merit = form[student] - this_term[course] + self.numeracy[student] * self.mathematical[course]
        merit += 0.2 * self.taste[student, self.theme[course]] + 0.35 * earlier_attempts
        grade = (69 + 14 * (merit + random.normal(0, 0.6, len(student)))).round().clip(0, BEST).astype(int)
        return grade, random.random(len(student)) < expit(-3.5 - 0.8 * merit - 0.7 * self.commitment[student])

    def _examine(self, student: np.ndarray, course: np.ndarray, term: int) -> None:
        random, size = self.random, len(self.fate)
        grade, stays_away = self.performance(student, course, self.state[student, course])
        passed = ~stays_away & (grade >= PASS_MARK)
        status = np.select(
            [passed, ~stays_away, random.random(len(student)) < 0.6],
            [STATUSES.index(name) for name in (Status.PASSED, Status.FAILED, Status.ABSENT)],
            STATUSES.index(Status.WITHDRAWN),
        )
        self._record(student, term, course, status, np.where(stays_away, -1, grade))
        self._complete(student[passed], course[passed])
        self.state[student[~passed], course[~passed]] += 1
        taken = np.bincount(student, minlength=size)
        self.strain = np.where(taken, np.bincount(student, ~passed, size) / taken.clip(min=1), self.strain)
        self.semesters += taken > 0

    def _finish(self, plan: StudyPlan, students: np.ndarray) -> None:
        attempts = self.state[np.ix_(students, plan.columns)]
        within_reach = ((attempts < MAX_ATTEMPTS) & plan.offered[:, :-1].any(axis=1)) @ plan.group_credits
        self.fate[students[(within_reach < plan.required).any(axis=1)]] = Fate.OUT_OF_ATTEMPTS
        self.fate[students[((attempts == DONE) @ plan.group_credits >= plan.required).all(axis=1)]] = Fate.GRADUATED

    def _stay_or_go(self, students: np.ndarray, term: int) -> None:
        students = students[self.fate[students] == Fate.STUDYING]
        strain, draws = self.strain[students], self.random.random((3, len(students)))
        doubt = 2.8 * strain - 0.6 * self.commitment[students] - 0.5 * self.luck[students]
        leaves = draws[0] < expit(-3.3 + doubt + 0.3 * self.part_time[students] - self.earned[students] / 90)
        pauses = ~leaves & (draws[1] < 0.02 + 0.06 * strain)
        changes = ~leaves & ~pauses & (draws[2] < 0.02 + 0.08 * strain) & (len(self.plans) > 1)
        changers = students[changes & (self.semesters[students] <= 3) & (self.changed_in[students] < 0)]
        self.fate[students[leaves]] = Fate.LEFT
        self.back_in[students[pauses]] = term + 1 + self.random.integers(1, 3, pauses.sum())
        self.programme[changers] += self.random.integers(1, max(2, len(self.plans)), len(changers))
        self.programme %= len(self.plans)
        self.changed_in[changers] = term + 1
