"""The baseline: what most students of the programme took in the same semester of study."""

import numpy as np
from scipy import sparse

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods import Scores
from recommendations.engine.options import Options
from recommendations.engine.storage import State

# Later semesters of study count as this one.
LAST_SEMESTER = 16


def fit(history: History, options: Options) -> State:
    records, catalogue = history.records, history.catalogue
    taken, opens = records.attended & history.regular[records.term], history.record_opens_semester
    state: State = {}
    for name, group, groups in (
        ("level", _level(history.record_programme, history.record_semester), len(catalogue.programmes) * LAST_SEMESTER),
        ("programme", history.record_programme, len(catalogue.programmes)),
    ):
        cells = (group[taken], records.course[taken])
        state[name] = sparse.csr_array((np.ones(taken.sum(), np.float32), cells), (groups, catalogue.size))
        state[f"{name}_size"] = np.bincount(group[opens], minlength=groups).astype(np.float32)
    return state


def score(state: State, eligibility: Eligibility, options: Options) -> Scores:
    """The share who took the course. The study plan and wider groups together weigh as one more student."""
    history = eligibility.history
    cases = np.column_stack([history.programme, history.semester, history.versions[:, 0], history.unrecorded_semesters])
    cases, alike = np.unique(cases, axis=0, return_inverse=True)
    programme, semester, version, unrecorded = cases.T
    level, planned = _level(programme, semester), history.catalogue.curricula.semester[version]
    # What was due before the records begin has most likely been passed.
    prior = (
        0.25 * ((planned > unrecorded[:, None]) & (planned <= semester[:, None]))
        + 0.25 * (planned == semester[:, None])
        + 0.01 * (planned >= 0)
        + 0.45 * state["programme"][programme].toarray() / (state["programme_size"][programme, None] + 1)
        + 0.04 * state["programme"].sum(axis=0) / (state["programme_size"].sum() + 1)
    )
    share = (state["level"][level].toarray() + prior) / (state["level_size"][level, None] + 1)
    return Scores(share.astype(np.float32).clip(0, 1)[alike])


def _level(programme: np.ndarray, semester: np.ndarray) -> np.ndarray:
    return programme * LAST_SEMESTER + np.minimum(semester, LAST_SEMESTER) - 1
