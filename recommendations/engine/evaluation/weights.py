"""Ma et al.'s search for the best mix of interest, timing and grade."""

from math import ceil

import numpy as np
import pandas as pd

from recommendations.engine.arrays import best, places
from recommendations.engine.blocks import split
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.papers import hybrid
from recommendations.engine.sets import LISTED
from recommendations.engine.storage import State

STEPS = 20
GRID = np.array([(a, b, STEPS - a - b) for a in range(STEPS + 1) for b in range(STEPS + 1 - a)]) / STEPS
# Of more students than this in a term, an even sample is scored.
MAX_STUDENTS = 1_000


def grid_recalls(state: State, history: History, taken: pd.DataFrame) -> np.ndarray:
    """Students × `GRID`: recall at the number of courses taken."""
    students = np.flatnonzero(pd.Index(history.students.ids).isin(taken.student_id) & history.current)
    recalls = [np.zeros((0, len(GRID)))]
    for block, _ in split(history.select(students[:: ceil(len(students) / MAX_STUDENTS) or 1]), Options()):
        eligibility, own = Eligibility(block), taken[taken.student_id.isin(block.students.ids)]
        if not len(columns := np.flatnonzero(eligibility.eligible.any(axis=0))):
            continue
        student = pd.Index(block.students.ids).get_indexer(own.student_id)
        took, load = np.zeros(eligibility.eligible.shape, bool), np.bincount(student, minlength=len(block))
        took[student, pd.Index(block.catalogue.course_ids).get_indexer(own.course_id)] = True
        interest, timing, grade, eligible, took = (
            np.ascontiguousarray(values[:, columns])
            for values in (*hybrid.components(state, eligibility), eligibility.eligible, took)
        )
        hits = []
        for a, b, c in GRID.astype(np.float32):
            rows, courses = best(a * interest + b * timing + c * grade, eligible, min(load.max(), LISTED))
            hits.append(np.bincount(rows, took[rows, courses] & (places(rows) < load[rows]), len(block)))
        recalls.append(np.transpose(hits) / load[:, None])
    return np.vstack(recalls)
