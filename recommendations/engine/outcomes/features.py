"""What the pass and grade models know of a student and a course, as of the history's term."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from recommendations.engine.arrays import firsts, look_up
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.expressions import named_courses
from recommendations.engine.history import History
from recommendations.engine.outcomes.checking import awaiting_results
from recommendations.engine.outcomes.courses import GRADE, PASS, shrunk_mean, targets
from recommendations.engine.rows import FAILED, IN_PROGRESS
from recommendations.engine.storage import State

# Each feature with its usual weight for passing (in log odds) and for the grade's quality. All weights are held to
# these equally firmly, so a feature is scaled down as far as its effect is expected to be small.
USUAL_WEIGHTS = {
    "course_pass": (2.5, 0),
    "course_grade": (1.5, 0.45),
    "recent_pass": (0.6, 0),
    "overall_pass": (0.6, 0),
    "recent_grade": (0.6, 0.15),
    "overall_grade": (0.6, 0.25),
    **dict.fromkeys(("department_pass", "same_course_pass", "prerequisites_pass"), (0, 0)),
    **dict.fromkeys(("department_grade", "same_course_grade", "prerequisites_grade"), (0.5, 0.1)),
    **dict.fromkeys(("ability", "ability_squared"), (0, 0)),
    **dict.fromkeys(("missed", "retake", "retakes", "course_by_retake", "repeating", "load"), (0, 0)),
    **dict.fromkeys(("no_results", "newcomer", "pending", "returning", "prerequisite_pending"), (0, 0)),
    **dict.fromkeys(("untried", "class_size", "credits", "in_plan", "in_curriculum"), (0, 0)),
}
# The baselines' predictions come after the features.
COLUMNS = (*USUAL_WEIGHTS, f"plain_{PASS}", f"plain_{GRADE}")
# What a semester's results count for against the next one's, and the shrinkage, for two views of a student's level.
MEMORIES = {"recent": (0.35, 2), "overall": (0.85, 3)}
# Grades vary about half as much as passes do.
SPREAD = {PASS: 1, GRADE: 2}


def prerequisite_links(catalogue: Catalogue) -> sparse.csr_array:
    """Courses × the courses that their prerequisites name."""
    index = catalogue.index
    links = [
        (course, index[name])
        for course, rule in enumerate(catalogue.prerequisites)
        if rule
        for name in dict.fromkeys(named_courses(rule))
        if name in index
    ]
    cells = tuple(np.array(links, int).reshape(-1, 2).T)
    return sparse.csr_array((np.ones(len(links), np.int8), cells), (catalogue.size, catalogue.size))


def repeated(history: History) -> np.ndarray:
    """For each record, whether the student has an earlier one of the same course."""
    records, order = history.records, history.by_course
    again = np.zeros(len(order), bool)
    again[order] = ~firsts(records.student[order], records.course[order])
    return again


def greatest(history: History, values: np.ndarray, which: np.ndarray) -> np.ndarray:
    """Each student's greatest of a whole number per record, among the records `which`, or -1."""
    found = np.full(len(history), -1, values.dtype)
    np.maximum.at(found, history.records.student[which], values[which])
    return found


def pair_features(
    history: History, levels: State, links: sparse.csr_array, students: np.ndarray, courses: np.ndarray
) -> np.ndarray:
    """Pairs × `COLUMNS`. `levels` is from `course_levels`, and `links` from `prerequisite_links`."""
    x = np.zeros((len(students), len(COLUMNS)), np.float32, order="F")
    for name, values in _columns(history, levels, links, students, courses):
        x[:, COLUMNS.index(name)] = values
    return x


class _Sums:
    """Adds up, for each pair, the values of the records whose key is among those that the pair wants."""

    def __init__(self, keys: np.ndarray, wanted: np.ndarray, pairs: np.ndarray, count: int) -> None:
        unique, self.group = np.unique(keys, return_inverse=True)
        at = look_up(unique, np.arange(len(unique)), wanted, -1)
        self.at, self.pairs, self.count = at[at >= 0], pairs[at >= 0], count

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.pairs, np.bincount(self.group, values)[self.at], self.count)


def _columns(
    history: History, levels: State, links: sparse.csr_array, students: np.ndarray, courses: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    records, catalogue, total = history.records, history.catalogue, history.total
    # A student and a course, or a department, make one key. There is at most one more department than courses.
    own, theirs = (numbers.astype(np.int64) * (catalogue.size + 1) for numbers in (records.student, students))
    pairs, needs, department = np.arange(len(students)), links[courses].tocoo(), catalogue.department
    same_course = _Sums(own + records.course, theirs + courses, pairs, len(pairs))
    prerequisites = _Sums(own + records.course, theirs[needs.row] + needs.col, needs.row, len(pairs))
    same_department = _Sums(own + department[records.course], theirs + department[courses], pairs, len(pairs))
    last = greatest(history, history.record_semester, records.settled)
    age = (last[records.student] - history.record_semester).clip(min=0)
    fading = {memory: (decay ** np.arange(age.max(initial=0) + 1))[age] for memory, (decay, _) in MEMORIES.items()}

    ability = np.zeros(len(history))
    for name, known, values in targets(records):
        if name not in levels:
            continue
        level, plain = levels[name]["level"], levels[name]["plain"]
        bias = shrunk_mean(records.student[known], (values - plain[records.course])[known], len(history))
        yield f"plain_{name}", (plain[courses] + bias[students]).clip(0, 1)
        surprise = known * (values - level[records.course]) * SPREAD[name]
        for memory, (_, shrink) in MEMORIES.items():
            weight = known * fading[memory]
            usual = total(weight * surprise) / (total(weight) + shrink)
            ability += usual / 2
            yield f"{memory}_{name}", usual[students]
        # What is left once the student's overall level is allowed for.
        surprise -= known * usual[records.student]
        yield f"department_{name}", same_department(weight * surprise) / (same_department(weight) + 4)
        yield f"same_course_{name}", same_course(surprise) / (same_course(known) + 1)
        yield f"prerequisites_{name}", prerequisites(surprise) / (prerequisites(known) + 1)

    passing, ability = levels[PASS], ability[students]
    ease = (passing["level"] - passing["mean"])[courses]
    retakes = same_course(records.settled & ~records.passed)
    chance = passing["level"].clip(0.05, 0.97)
    yield "course_pass", np.log(chance / (1 - chance))[courses] / 5
    if GRADE in levels:
        yield "course_grade", levels[GRADE]["level"][courses] * SPREAD[GRADE] - 1
    yield "ability", ability
    yield "ability_squared", ability**2
    yield "course_by_retake", ease * (retakes > 0) / 2
    yield "retake", (retakes > 0) * 0.3
    yield "retakes", retakes.clip(max=3) * 0.15
    yield "prerequisite_pending", (prerequisites(records.status == IN_PROGRESS) > 0) * 0.3

    weight, latest = records.settled * fading["overall"], records.term == history.last_term[records.student]
    of_student = {
        "missed": total(weight * (records.status > FAILED)) / (total(weight) + 1),
        "repeating": total(latest & repeated(history)) / (total(latest) + 1),
        "load": (np.log1p(total(latest)) - 1.6) * (history.last_term >= 0) * 0.5,
        "no_results": (last < 0) * 0.5,
        "newcomer": (history.last_term < 0) * 0.5,
        "pending": awaiting_results(history) * 0.3,
        "returning": ((history.last_term >= 0) & (history.last_term < history.latest)) * 0.5,
    }
    yield from ((name, values[students]) for name, values in of_student.items())

    planned = catalogue.curricula.semester[history.versions[students, 0], courses]
    yield "in_plan", (planned > 0) * 0.3
    yield "in_curriculum", (planned >= 0) * 0.3
    yield "untried", 0.5 / (1 + passing["evidence"][courses])
    yield "class_size", np.log1p(passing["class_size"])[courses] * 0.07
    yield "credits", np.log((catalogue.credits / max(np.median(catalogue.credits), 1e-9)).clip(0.25, 4))[courses] * 0.4
