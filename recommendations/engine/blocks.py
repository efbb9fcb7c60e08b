"""Advice for one block of students, from trained models and those students' rows alone."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from recommendations.engine import groups
from recommendations.engine.arrays import best, marked_cells, places, stored_by_row
from recommendations.engine.block_sets import choose_sets
from recommendations.engine.degrees.overview import overview_of
from recommendations.engine.demand.chances import take_chances
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.facts import own_facts, texts
from recommendations.engine.history import History
from recommendations.engine.methods import SteeringMethod, method
from recommendations.engine.options import Options
from recommendations.engine.remaining import RemainingWork
from recommendations.engine.risk import prediction as risk_prediction
from recommendations.engine.scenarios import BlockScores
from recommendations.engine.sets import LISTED
from recommendations.engine.timetable.competing import Competition, competition
from recommendations.engine.timetable.spreading import Seats
from recommendations.engine.trained import DEMAND, RISK, STEERING, Models

# Each student keeps this many courses for steering, and besides them any that are required or are corequisites.
KEPT = 30
# The most students in a block, even with a small catalogue, and the fewest that are worth a thread of their own.
BLOCK_STUDENTS, FEWEST_FOR_A_THREAD = 1_500, 200
# In a set, a course that counts towards no open requirement is worth this much of one that does.
SURPLUS_WORTH = 0.9


class Block(NamedTuple):
    """Some students' rows of `Advice.students`, `.courses` and `.risk`, the last without `flagged`.

    The students also have `take_chances`, from which the demand is added up.
    """

    students: pd.DataFrame
    courses: pd.DataFrame
    risk: pd.DataFrame | None


class Group(NamedTuple):
    """The students of one block, as rows of a history, and their options."""

    students: np.ndarray
    options: Options


def split(history: History, options: Options) -> Iterator[tuple[History, Options]]:
    """The history of the current students, in blocks."""
    for group in groups_of(history, options, history.current):
        yield history.select(group.students), group.options


def groups_of(history: History, options: Options, which: np.ndarray, threads: int = 1) -> Iterator[Group]:
    """The students `which` (a mask), in groups that fit in memory and share their options. There is always one group."""
    names = history.catalogue.programmes
    chosen = np.flatnonzero(which)
    chosen = chosen[np.lexsort((history.semester[chosen], history.programme[chosen]))]
    variants = [options]
    variant = np.zeros(len(names), int)
    for code, name in enumerate(names):
        if name in options.programmes:
            own = options.for_programme(name)
            if own not in variants:
                variants.append(own)
            variant[code] = variants.index(own)
    size = min(BLOCK_STUDENTS, history.catalogue.block_size, max(ceil(len(chosen) / threads), FEWEST_FOR_A_THREAD))
    for number, own in enumerate(variants):
        students = chosen[variant[history.programme[chosen]] == number]
        for some in np.array_split(students, ceil(len(students) / size)) if len(students) else ():
            yield Group(some, own)
    if not len(chosen):
        yield Group(chosen, options)


def advise_block(models: Models, history: History, options: Options, seats: Seats | None = None) -> Block:
    scores = BlockScores(models, history, options)
    catalogue, eligibility = history.catalogue, scores.expected
    overview = overview_of(eligibility)
    work = RemainingWork(eligibility, overview)
    limits, stated = _credit_limits(models, eligibility, options)
    students, courses = _kept(scores, work, limits)
    if_open, open_chance = (table[students, courses].astype(float) for table in (scores.if_open, scores.open_chance))

    chance = quality = np.full(len(students), np.nan)
    steering = np.full((len(students), 3), np.nan)
    if len(students):
        chance, quality = scores.outcomes(students, courses)
        steering = cast(SteeringMethod, method(STEERING)).steering(
            models.states[STEERING], scores.as_scored, students, courses
        )
    score = _rounded(if_open * open_chance, 6)
    worth_if_open, hours = if_open, Competition.none(len(students))
    # A method that states no sizes gives chances. A course is then worth the chance that it is taken and passed.
    if scores.set_sizes is None:
        hours = competition(history, students, courses, score)
        counting = (overview.group[students, courses] > 0) | (overview.needed == 0)[students]
        taken_if_open = (if_open * hours.factor).clip(max=1)
        worth_if_open = taken_if_open * np.nan_to_num(chance, nan=1) * np.where(counting, 1, SURPLUS_WORTH)
    # A page chooses again from the stored values, and must come to the same set.
    worth = _rounded(worth_if_open * open_chance, 6)
    in_set, degree_facts, pace = choose_sets(work, students, courses, worth, limits, scores.set_sizes, seats, hours)

    ids = history.students.ids.tolist()
    frame = pd.DataFrame(
        {
            "student_id": texts(ids, students),
            "course_id": texts(catalogue.course_ids, courses),
            "rank": _ranks(students, in_set, score * hours.factor),
            "in_set": in_set,
            **degree_facts,
            "score": score,
            "worth": worth,
            "worth_if_open": _rounded(worth_if_open, 6),
            **({"claim": hours.claim, "all_claims": hours.all_claims} if catalogue.timetable(history.term) else {}),
            "plan_b": ~eligibility.eligible[students, courses],
            "pass_probability": _rounded(chance),
            "expected_grade": _rounded(catalogue.institution.scale.from_quality(quality.astype(float)), 3),
            **{column: _rounded(steering[:, i]) for i, column in enumerate(("interest", "timing", "grade"))},
            **groups.counts(models.basis["groups"], history, students, courses),
            **own_facts(scores.recorded, overview, students, courses),
        },
        copy=False,
    )
    people = pd.DataFrame(
        {
            "student_id": pd.array(ids, dtype="str"),
            "programme": texts(catalogue.programmes, history.programme),
            "semester": history.semester,
            "credit_limit": limits,
            "limit_stated": stated,
            "pace": pace,
            **scores.by_student(),
            "take_chances": pd.array(take_chances(models.states[DEMAND], scores), dtype=object),
        }
    )
    risks = None
    if options.risk and len(history):
        audit = overview if eligibility is scores.recorded else None
        risks = risk_prediction.predict(models.states[RISK], scores.recorded, students[in_set], courses[in_set], audit)
    if risks is not None:
        risks = risks[~risks.student_id.isin(history.students.ids[history.students.no_risk])]
    return Block(people, frame, risks)


def _rounded(values: np.ndarray, digits: int = 4) -> np.ndarray:
    return values.astype(float).round(digits)


def _credit_limits(models: Models, eligibility: Eligibility, options: Options) -> tuple[np.ndarray, bool]:
    history, catalogue = eligibility.history, eligibility.catalogue
    if stated := options.stated_limit(catalogue.institution):
        return np.full(len(history), float(stated)), True
    # A limit that nobody set must not shut a student out of every course.
    limits = models.basis["groups"]["loads"][history.programme]
    alone = eligibility.eligible & ~eligibility.needs_partner
    for student in np.flatnonzero(~(alone & (catalogue.credits <= limits[:, None])).any(axis=1)):
        credits = catalogue.credits[alone[student]]
        least = credits.min() if len(credits) else np.sort(catalogue.credits[eligibility.eligible[student]])[-3:].sum()
        limits[student] = max(limits[student], least)
    return limits, False


def _kept(scored: BlockScores, work: RemainingWork, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of a student and a course that go into the advice, each student's best first."""
    eligibility, scores = scored.expected, scored.if_open * scored.open_chance
    eligible, credits = np.ascontiguousarray(eligibility.eligible), eligibility.catalogue.credits
    kept = work.needed | (work.overview.required & eligible)
    kept[best(scores, work.useful, LISTED)] = True
    kept[best(scores, eligible, KEPT)] = True
    # Where none of those fits the credit limit on its own, another course may.
    room = limits - eligibility.history.committed_credits + 1e-6
    fits = eligible & ~stored_by_row(eligibility.needs_partner) & (credits <= room[:, None])
    short = np.flatnonzero(~(kept & fits).any(axis=1))
    rows, courses = best(scores[short], fits[short], 1)
    kept[short[rows], courses] = True
    students, courses = marked_cells(np.ascontiguousarray(eligibility.with_partners(kept) | scored.best_of_plan_b()))
    order = np.lexsort((-scores[students, courses], students))
    return students[order], courses[order]


def _ranks(students: np.ndarray, in_set: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """By score, except that the set displaces as many others from the listed courses as it must."""
    order = np.lexsort((-scores, students))
    others = order[~in_set[order]]
    late = np.zeros(len(students), bool)
    late[others] = places(students[others]) >= LISTED - np.bincount(students, in_set)[students[others]]
    ranks = np.empty(len(students), np.int32)
    ranks[np.lexsort((-scores, late, students))] = places(students) + 1
    return ranks
