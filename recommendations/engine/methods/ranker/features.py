"""Each student's candidate courses, and what the ranker knows about each pair."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommendations.engine.arrays import best, firsts, places, ranges
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.degrees.overview import overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.methods.ranker import pools
from recommendations.engine.methods.ranker.context import Columns, competition, context, exact
from recommendations.engine.rows import IN_PROGRESS, WITHDRAWN
from recommendations.engine.storage import State

CANDIDATES = 60
# What a term counts for against the next one in a student's habits, and what the habits count for in the quick score.
HABIT_DECAY, HABIT_WEIGHT = 0.6, 0.2
# The feature `need` is 1 for a course in the curriculum, 2 if it also counts towards an open requirement, 3 if required.
REQUIRED = 3


@dataclass(frozen=True, eq=False)
class Features:
    """A row per pair of a student and a course. `features["ridge"]` is the column of that name."""

    values: np.ndarray
    names: list[str]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[:, self.names.index(name)]

    @property
    def tried_before(self) -> np.ndarray:
        return ~np.isnan(self["tried_ago"])


class Candidates(NamedTuple):
    # Students × courses: a quick score from 0 to 1, which picks the candidates and orders all other courses.
    prior: np.ndarray
    students: np.ndarray
    courses: np.ndarray
    features: Features


def candidates(patterns: State, similarity: sparse.csr_array, eligibility: Eligibility) -> Candidates:
    """`patterns` are from `RecentTerms.patterns`, and `similarity` is from `texts.similarity`."""
    history, catalogue = eligibility.history, eligibility.catalogue
    overview, by_course = overview_of(eligibility), patterns["by_course"]
    level = history.programme * pools.SEMESTERS + history.semester.clip(max=pools.SEMESTERS) - 1
    programmes, programme = np.unique(history.programme, return_inverse=True)
    shares, by_level = _shares(patterns, similarity, programmes, catalogue), patterns["by_level"][level].toarray()
    planned = catalogue.curricula.semester[history.versions[:, 0]]
    habit, pooled = _department_habit(eligibility), pools.block_features(patterns["pools"], eligibility)

    prior = 0.3 * by_level + _usual_draw(shares, by_course)[programme] + np.float32(HABIT_WEIGHT) * habit
    prior += np.float32(0.002) * (overview.group > 0) + np.float32(0.05) * overview.required
    prior += np.float32(0.1) * ((planned > 0) & (planned <= history.semester[:, None]))
    prior[history.records.student, history.records.course] += 0.1
    for own, common, found in pooled:
        mixed = [found[pools.FEATURES.index(name)] for name in ("ridge", "follows", "wide_uptake")]
        prior[np.ix_(own, common)] += 0.2 * np.sum(mixed, axis=0).clip(0)

    students, courses = pair = _likeliest(prior, eligibility.eligible)
    latest, semester = _latest_records(eligibility), history.semester[students]
    plan = np.where(planned[pair] > 0, planned[pair], np.nan)
    columns = {
        "prior": prior[pair],
        **_pooled(pooled, students, courses, prior.shape),
        **{name: table[programme[students], courses] for name, table in shares.items()},
        **{name: values[courses] for name, values in by_course.items()},
        "share_level": by_level[pair],
        "timing": patterns["timing"][level[students] % pools.SEMESTERS, courses],
        "late": semester - by_course["usual_semester"][courses],
        "plan_semester": plan,
        "plan_late": semester - plan,
        "need": (planned[pair] >= 0).astype(int) + (overview.group[pair] > 0) + overview.required[pair],
        "credits": catalogue.credits[courses],
        "department_habit": habit[pair],
        **_rules(eligibility, latest, students, courses),
        **_own_course(eligibility, latest[pair], students, courses),
        **_interests(eligibility, similarity, students, courses),
        **{name: values[students] for name, values in _student(eligibility).items()},
    }
    columns |= _among_candidates(columns, students, len(history))
    columns |= context(eligibility, similarity, shares["share"], programme, planned > 0, students, courses)
    columns |= competition(columns, students, len(history))
    values = np.ascontiguousarray(np.array(list(columns.values()), np.float32).T)
    return Candidates(prior / (prior + 1), students, courses, Features(values, list(columns)))


def _shares(patterns: State, similarity: sparse.csr_array, programmes: np.ndarray, catalogue: Catalogue) -> Columns:
    """Tables of programmes × courses: the share of the students who take the course in a term, measured several ways."""
    shares = {name: table[programmes].toarray() for name, table in patterns["by_programme"].items()}
    offered = patterns["by_course"]["offered_share"]
    shares["share_of_alike"] = (shares["share"].astype(float) @ similarity) / (similarity.sum(axis=0) + 0.5)
    shares["share_when_offered"] = shares["share"] / offered.clip(0.05)
    shares["share_of_department"] = _typical(shares["share_when_offered"], offered > 0, catalogue.department)
    return shares


def _usual_draw(shares: Columns, by_course: Columns) -> np.ndarray:
    """Programmes × courses: the part of the quick score that is the same for a whole programme."""
    new = np.isnan(by_course["usual_semester"])
    # A course that nobody has taken lately is judged by similar ones and by its department.
    guess = shares["share_of_alike"] + shares["share_of_department"] / (1 + 2 * by_course["offered_in_vain"])
    return (0.2 * shares["share"] + 0.02 * by_course["share_overall"] + new * (0.1 * guess + 0.001)).astype(np.float32)


def _department_habit(eligibility: Eligibility) -> np.ndarray:
    """Students × courses: the student's usual number of courses in the department, spread over those on offer.

    Where most courses run only once or twice, the department is all that carries over from term to term.
    """
    history, catalogue = eligibility.history, eligibility.catalogue
    records, department, count = history.records, catalogue.department, len(catalogue.departments)
    weight = records.attended * exact(HABIT_DECAY ** _ago(eligibility)[:-1])
    cells = records.student.astype(np.int64) * count + department[records.course]
    taken = np.bincount(cells, weight, len(history) * count).reshape(-1, count)
    per_term = taken / history.total(weight * history.record_opens_semester).clip(min=HABIT_DECAY)[:, None]
    offered = np.bincount(department, eligibility.availability > 0, count)
    return (per_term / (offered + 1)).astype(np.float32)[:, department]


def _likeliest(prior: np.ndarray, eligible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    students, courses = best(prior, eligible, CANDIDATES + 1)
    # Whatever ties with the first course left out is left out too, so that no id decides.
    cut, last = np.full(len(prior), -1, np.float32), places(students) == CANDIDATES
    cut[students[last]] = prior[students[last], courses[last]]
    kept = prior[students, courses] > cut[students]
    return students[kept], courses[kept]


def _typical(shares: np.ndarray, offered: np.ndarray, department: np.ndarray) -> np.ndarray:
    """Programmes × courses: the share that a typical course of the same department draws.

    It is the square of the mean root, so that one large required course does not speak for all the electives.
    """
    count = np.bincount(department, offered) + 1
    return np.array([(np.bincount(department, np.sqrt(row)) / count)[department] ** 2 for row in shares]).round(6)


def _pooled(
    pooled: list[pools.PoolFeatures], students: np.ndarray, courses: np.ndarray, shape: tuple[int, ...]
) -> Columns:
    table = np.full((len(pools.FEATURES), len(students)), np.nan, np.float32)
    for own, common, found in pooled:
        row, column = np.full(shape[0], -1), np.full(shape[1], -1)
        row[own], column[common] = np.arange(len(own)), np.arange(len(common))
        pairs = np.flatnonzero((row[students] >= 0) & (column[courses] >= 0))
        table[:, pairs] = found[:, row[students[pairs]], column[courses[pairs]]]
    return dict(zip(pools.FEATURES, table, strict=True))


def _latest_records(eligibility: Eligibility) -> np.ndarray:
    """Students × courses: the position of the latest record, or -1."""
    records = eligibility.history.records
    latest = np.full(eligibility.eligible.shape, -1, np.int32)
    np.maximum.at(latest, (records.student, records.course), np.arange(len(records.term), dtype=np.int32))
    return latest


def _ago(eligibility: Eligibility) -> np.ndarray:
    """For each record, the regular terms since. An extra NaN at the end is what position -1, no record, finds."""
    history = eligibility.history
    counted = np.cumsum(history.regular)
    return np.append(counted[history.now] - counted[history.records.term], np.nan)


def _own_course(eligibility: Eligibility, latest: np.ndarray, students: np.ndarray, courses: np.ndarray) -> Columns:
    records = eligibility.history.records
    return {
        "attempts": eligibility.attempts[students, courses],
        "tried_ago": _ago(eligibility)[latest],
        "tried_status": np.append(records.status, np.nan)[latest],
    }


def _rules(eligibility: Eligibility, latest_records: np.ndarray, students: np.ndarray, courses: np.ndarray) -> Columns:
    """How surely and how lately the student has met the prerequisites."""
    catalogue, circuit = eligibility.catalogue, eligibility.catalogue.prerequisite_circuit
    inside = circuit.leaves < catalogue.size
    owners, leaves = circuit.owners[inside], circuit.leaves[inside]
    starts = np.searchsorted(owners, np.arange(catalogue.size + 1))
    lengths = np.diff(starts)[courses]
    pair = np.repeat(np.arange(len(courses)), lengths)
    latest = latest_records[students[pair], leaves[ranges(starts[courses], lengths)]]
    ago = np.full(len(courses), np.nan)
    opens = np.flatnonzero(firsts(pair))
    if len(pair):
        ago[pair[opens]] = np.fmin.reduceat(_ago(eligibility)[latest], opens)
    return {
        "prerequisite_level": eligibility.prerequisite_level[students, courses] + ~circuit.stated[courses],
        "prerequisite_ago": ago,
        "needs_partner": eligibility.needs_partner[students, courses],
        "unlocks": np.bincount(leaves, minlength=catalogue.size)[courses],
    }


def _interests(
    eligibility: Eligibility, similarity: sparse.csr_array, students: np.ndarray, courses: np.ndarray
) -> Columns:
    """How much of what the student chose lies in the course's department, or is like the course."""
    history, department = eligibility.history, eligibility.catalogue.department
    records, departments = history.records, len(eligibility.catalogue.departments)
    columns = {}
    for name, which in (("", records.attended), ("_latest", records.term == history.last_term[records.student])):
        cells = records.student[which].astype(np.int64) * departments + department[records.course[which]]
        count = np.bincount(cells, minlength=len(history) * departments)[students * departments + department[courses]]
        columns[f"department{name}"] = count / (history.total(which)[students] + 1)
    columns["alike_taken"] = (history.matrix(records.attended) @ similarity).toarray()[students, courses]
    return columns


def _student(eligibility: Eligibility) -> Columns:
    history, records = eligibility.history, eligibility.history.records
    latest = records.term == history.last_term[records.student]
    settled_term = np.full(len(history), -1, np.int32)
    np.maximum.at(settled_term, records.student[records.settled], records.term[records.settled])
    lately = records.settled & (records.term == settled_term[records.student])
    counted = np.cumsum(history.regular)
    since_start = counted[history.now] - counted[history.students.start.clip(max=history.now)]

    def mean(values: np.ndarray, which: np.ndarray) -> np.ndarray:
        count = history.total(which)
        return history.total(np.where(which, values, 0)) / np.where(count > 0, count, np.nan)

    return {
        "semester": history.semester,
        # Courses that run once a year follow the calendar, whether or not the student took a term off.
        "terms_since_start": since_start,
        "half_of_year": since_start % 2,
        "earned": eligibility.credits_if_passed,
        "load": history.total(latest),
        "pace": history.total(records.passed | (records.status == IN_PROGRESS)) / history.semester,
        "passing": mean(records.passed, records.settled),
        "passing_lately": mean(records.passed, lately),
        "withdrawing": mean(records.status == WITHDRAWN, records.settled),
        "away": (history.last_term >= 0) & (history.last_term < history.latest),
        "changed": history.entered > history.students.start,
        "truncated": history.truncated,
    }


def _among_candidates(columns: Columns, students: np.ndarray, count: int) -> Columns:
    """How a course compares with the student's other candidates, which come in the order of `prior`."""
    # Rounded, so that the sums do not depend on the order of equal candidates.
    prior, uptake = columns["prior"], exact(np.nan_to_num(columns["wide_uptake"]))
    opens = firsts(students, prior)
    return {
        "place": places(students)[opens][np.cumsum(opens) - 1],
        "of_best": prior / (prior[firsts(students)][np.cumsum(firsts(students)) - 1] + 1e-6),
        "of_all": uptake / (np.bincount(students, uptake, count)[students] + 0.1),
        "required_open": np.bincount(students, columns["need"] == REQUIRED, count)[students],
        "retakes_open": np.bincount(students, ~np.isnan(columns["tried_ago"]), count)[students],
    }
