"""Wagner et al.'s two evaluations, on students whose outcome is known. They use the paper's own sets, with no rules."""

from concurrent.futures import Executor
from dataclasses import asdict, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.evaluation.statistics import balanced_accuracy, mean, set_f1
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.papers import classifiers, neighbours
from recommendations.engine.papers.classifiers import Classifier
from recommendations.engine.papers.neighbours import PUBLISHED, Variant
from recommendations.engine.risk.leaving import fates
from recommendations.engine.rows import GRADUATED, IN_PROGRESS, LEFT, take
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP

POOLS = {"graduates": PUBLISHED, "all": Variant(graduates=False), "multi_label": Variant(multi_label=True)}
FIRST_SEMESTERS = 3
SET_SEMESTERS, RISK_SEMESTERS = (2, 3, 4, 5, 6), (2, 3)
FOLDS, TRAINING_SHARE = 5, 0.8
MAX_STUDENTS = 2_000
# The classifiers get whole programmes, the largest first, until they have about as many students as the paper had.
ENOUGH_TO_CLASSIFY, MAX_TO_CLASSIFY = 500, 1_000
FEWEST_OF_A_CLASS = 5


class Study:
    """`students` are those whom the paper would keep, in random order. `left` has an entry for everyone."""

    def __init__(self, history: History) -> None:
        self.history, records = history, history.records
        early = history.record_semester <= FIRST_SEMESTERS
        whole = ~history.truncated & (history.semester > FIRST_SEMESTERS)
        whole &= history.total(early & (records.status == IN_PROGRESS)) == 0
        silent = fates(history) == 1
        stayed = history.outcome == GRADUATED
        self.success = "graduated" if stayed.any() else "stayed"
        if stayed.any():
            silent &= ~history.current
        else:
            # Without graduations one silent term marks a leaver, and a later semester one who stayed.
            silent &= history.last_term < history.latest
            stayed = (history.last_term >= history.latest) & (history.semester > FIRST_SEMESTERS + 1)
        self.left = (history.outcome == LEFT) | silent
        students = np.flatnonzero(whole & (self.left | stayed))
        students = students[within_fences(history.total(early & records.passed)[students])]
        self.students = np.random.default_rng(0).permutation(students)

    def outcomes(self, students: np.ndarray) -> np.ndarray:
        return np.where(self.left[students], "left", self.success)

    def learn_without(self, students: np.ndarray) -> State:
        return neighbours.fit(self.history.select(np.setdiff1d(np.arange(len(self.history)), students)), Options())


def within_fences(values: np.ndarray) -> np.ndarray:
    """The interquartile rule."""
    first, third = np.percentile(values, [25, 75]) if len(values) else (0, 0)
    return (values >= first - 1.5 * (third - first)) & (values <= third + 1.5 * (third - first))


def recommended(state: State, history: History, semester: int, variant: Variant) -> np.ndarray:
    """Students × courses: the paper's set for a semester, from the ones before it."""
    before = replace(history, records=take(history.records, history.record_semester < semester))
    return (neighbours.shares(state, before, variant) > 0.5) & (before.matrix(before.records.passed).toarray() == 0)


def assumed_grades(sets: np.ndarray, real: np.ndarray, student: np.ndarray, course: np.ndarray) -> np.ndarray:
    """German grades if each set is passed: the real one where that is a pass, else the mean of the two medians."""
    grades = np.where(real <= neighbours.LOWEST_PASS, real, (student[:, None] + course) / 2)
    return np.where(sets, grades, neighbours.NOT_ENROLLED)


def evaluate(history: History, pool: Executor, risk: bool = True) -> dict[str, Any]:
    study = Study(history)
    figures: dict[str, Any] = {
        "students": None,
        "success": study.success,
        "sets": [],
        "classifiers": [],
        "scenario": [],
    }
    if len(study.students) < MIN_GROUP:
        return figures
    return figures | {"students": len(study.students), "sets": _sets(study)} | (_risk(study, pool) if risk else {})


def _sets(study: Study) -> list[dict[str, Any]]:
    """Evaluation 1. The students are held out a fifth at a time, so that nobody is their own neighbour."""
    frames = []
    for fold in np.array_split(study.students[:MAX_STUDENTS], FOLDS):
        state, held = study.learn_without(fold), study.history.select(fold)
        for semester in SET_SEMESTERS:
            then = (held.record_semester == semester) & held.records.attended
            passed = held.matrix(then & held.records.passed).toarray() > 0
            counted = passed.any(axis=1) & (held.total(then & (held.records.status == IN_PROGRESS)) == 0)
            for name, variant in POOLS.items():
                sets = recommended(state, held, semester, variant)[counted]
                f1 = set_f1((sets & passed[counted]).sum(axis=1), passed[counted].sum(axis=1), sets.sum(axis=1))
                keys = {"semester": semester, "outcome": study.outcomes(fold[counted]), "pool": name}
                frames.append(pd.DataFrame({**keys, "student": fold[counted], "f1": f1, "empty": ~sets.any(axis=1)}))
    return [
        {
            "semester": int(semester),
            "outcome": outcome,
            "pool": name,
            "f1": f1,
            "empty_sets": mean(rows["empty"], rows.student),
        }
        for (semester, outcome, name), rows in pd.concat(frames).groupby(["semester", "outcome", "pool"])
        if (f1 := mean(rows.f1, rows.student))
    ]


def _split(study: Study) -> list[np.ndarray]:
    """The classifiers' students: the earliest by start to train on, and the rest to test on."""
    students = study.students[~study.history.students.no_risk[study.students]]
    programme = study.history.programme[students]
    sizes = np.bincount(programme)
    largest = np.argsort(-sizes, kind="stable")
    chosen = largest[: np.searchsorted(np.cumsum(sizes[largest]), ENOUGH_TO_CLASSIFY) + 1]
    students = students[np.isin(programme, chosen)][:MAX_TO_CLASSIFY]
    students = students[np.argsort(study.history.students.start[students], kind="stable")]
    return np.split(students, [round(TRAINING_SHARE * len(students))])


def _risk(study: Study, pool: Executor) -> dict[str, Any]:
    """Evaluation 2."""
    train, test = _split(study)
    sizes = np.concatenate([np.bincount(study.left[side], minlength=2) for side in (train, test)])
    if len(test) < MIN_GROUP or sizes.min() < FEWEST_OF_A_CLASS:
        return {}
    state, width = study.learn_without(test), study.history.catalogue.size
    compared, scenario = [], []
    for semester in RISK_SEMESTERS:
        known, asked = (
            neighbours.vectors(study.history.select(side))[:, : semester * width].toarray() for side in (train, test)
        )
        used = known.any(axis=0)
        followed = np.hstack([asked[:, :-width], _followed(study, state, train, test, semester, asked[:, -width:])])
        known, before, after = (cells[:, used] / np.float32(10) for cells in (known, asked, followed))
        trials = _compare(known, study.left[train], np.vstack([before, after]), pool)
        forests = []
        for classifier, (scores, scores_after) in trials.items():
            accuracy = {t: balanced_accuracy(study.left[test], scores >= t) for t in classifiers.THRESHOLDS}
            threshold = max(accuracy, key=accuracy.__getitem__)
            compared.append(
                {"semester": semester, **asdict(classifier), "threshold": threshold}
                | {"balanced_accuracy": round(accuracy[threshold], 4)}
                | {"by_threshold": {str(t): round(value, 4) for t, value in accuracy.items()}}
            )
            if classifier.name == "random forest":
                forests.append((accuracy[threshold], scores >= threshold, scores_after >= threshold))
        _, flagged, flagged_after = max(forests, key=lambda forest: forest[0])
        rows = pd.DataFrame({"student": test, "before": flagged, "after": flagged_after})
        rows["empty_sets"] = ~followed[:, -width:].any(axis=1)
        scenario += [
            {"semester": semester, "outcome": outcome}
            | {name: mean(part[name], part.student) for name in rows.columns[1:]}
            for outcome, part in (("all", rows), *rows.groupby(study.outcomes(test)))
            if len(part) >= MIN_GROUP
        ]
    return {"trained_on": len(train), "tested_on": len(test), "classifiers": compared, "scenario": scenario}


def _compare(known: np.ndarray, left: np.ndarray, asked: np.ndarray, pool: Executor) -> dict[Classifier, np.ndarray]:
    """Every setting's scores for the two halves of `asked`."""
    grid = product(classifiers.CLASSIFIERS, classifiers.MINIMUM_COUNTS, classifiers.BALANCINGS)
    usable = [classifier for settings in grid if len((classifier := Classifier(*settings)).columns(known))]
    return dict(zip(usable, pool.map(lambda one: one.fit(known, left)(asked).reshape(2, -1), usable), strict=True))


def _followed(
    study: Study, state: State, train: np.ndarray, test: np.ndarray, semester: int, real: np.ndarray
) -> np.ndarray:
    """The cells of a semester in which each test student passed the recommended set. `real` has the true cells."""
    past, held = study.history.select(train), study.history.select(test)

    def medians(history: History, which: np.ndarray, keys: np.ndarray, size: int) -> np.ndarray:
        which = which & history.records.passed
        found = pd.Series(neighbours.german(history)[which]).groupby(keys[which]).median()
        return found.reindex(range(size), fill_value=neighbours.MIDDLING).to_numpy()

    student = medians(held, held.record_semester < semester, held.records.student, len(held))
    course = medians(past, past.records.attended, past.records.course, past.catalogue.size)
    sets = recommended(state, held, semester, PUBLISHED)
    return neighbours.to_cell(assumed_grades(sets, neighbours.NOT_ENROLLED - real / 10, student, course))
