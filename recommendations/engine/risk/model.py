"""The chance that a student has no record after the advised term, without having graduated."""

import numpy as np
import pandas as pd
from scipy.special import expit

from recommendations.engine.eligibility import Standing
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.rows import GRADUATED, LEFT, NO_OUTCOME, ON_LEAVE
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP

# Later leavers may be graduates whom the records do not mark.
EARLY_SEMESTERS = 5
CODES = ("not_passed_lately", "not_passed_overall")


def fit(history: History, options: Options) -> State:
    """The state's `card` goes into the model card under "risk", and its `messages` to the operator."""
    from sklearn.linear_model import LogisticRegression

    features, labels = [np.zeros((0, 4))], [np.zeros(0, bool)]
    for term in history.past_terms[1:-1][-8:]:
        view = history.at(term, history.pending_share > 0.5)
        left = (history.last_term <= term) & (history.outcome != GRADUATED)
        known = (
            ~left | (history.outcome == LEFT) | ((history.outcome != ON_LEAVE) & (view.semester <= EARLY_SEMESTERS + 1))
        )
        counted = view.current & (view.last_term >= 0) & known
        features.append(_features(view)[counted])
        labels.append(left[counted])
    x, y = np.vstack(features), np.concatenate(labels)
    if min(y.sum(), (~y).sum()) < MIN_GROUP:
        return {"messages": ["Too few students are known to have left, or stayed, so there is no dropout risk."]}
    model = LogisticRegression().fit(x, y)
    card = {"used": "model", "check": "It was not tested.", "model": {}, "baseline": {}, "reliability": []}
    return {"weights": model.coef_[0], "intercept": model.intercept_[0], "base_rate": y.mean(), "card": card}


def predict(state: State, standing: Standing, students: np.ndarray, courses: np.ndarray) -> pd.DataFrame | None:
    """`student_id`, `risk`, `reasons` and `risk_if_passed` for a block, given the pairs that make up its sets.

    None where the history supports no model. The pipeline drops those who opted out or whose programme has risk off.
    A student's row must not depend on who else is in the block. Several threads may call this at once.
    """
    if "weights" not in state:
        return None
    history = standing.history
    risk, if_passed = (
        expit((_features(view) * state["weights"]).sum(1) + state["intercept"])
        for view in (history, history.after_passing(students, courses))
    )
    counts = _counts(history).astype(int).tolist()
    reasons = [
        [{"code": code, "values": {"count": n, "of": of}} for code, (n, of) in zip(CODES, own, strict=True) if n]
        for own in counts
    ]
    frame = pd.DataFrame(
        {"student_id": history.students.ids, "risk": risk, "reasons": reasons, "risk_if_passed": if_passed}
    )
    return frame[history.outcome == NO_OUTCOME]


def flag(state: State, risk: pd.DataFrame, programmes: pd.Series, options: Options) -> pd.Series:
    """Whom to flag, given everyone's rows from `predict` and, with the same index, their programmes."""
    by_programme = risk.risk.groupby(programmes)
    share = programmes.map({name: options.for_programme(name).flag_share for name in programmes.unique()})
    within = by_programme.rank(method="max", ascending=False) <= by_programme.transform("size") * share
    return within & (risk.risk > state["base_rate"])


def _counts(history: History) -> np.ndarray:
    """Students × (latest term, overall) × (not passed, settled)."""
    records = history.records
    scopes = (records.settled & (records.term == history.last_term[records.student]), records.settled)
    return np.array([[history.total(s & ~records.passed), history.total(s)] for s in scopes]).transpose(2, 0, 1)


def _features(history: History) -> np.ndarray:
    counts = _counts(history)
    absent = (history.last_term >= 0) & (history.last_term < history.latest)
    return np.column_stack([(counts[..., 0] + 0.3) / (counts[..., 1] + 1), absent, 1 / history.semester])
