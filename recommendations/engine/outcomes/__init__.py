"""The chance of passing a course, and the grade to expect. `docs/risk.md` has the method."""

from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.outcomes import checking
from recommendations.engine.outcomes.checking import AVERAGE, BASELINE, MODEL, NONE, Examples, enough
from recommendations.engine.outcomes.courses import GRADE, PASS, SHRINK_BIAS, course_levels, shrunk_mean, targets
from recommendations.engine.outcomes.features import COLUMNS, USUAL_WEIGHTS, pair_features, prerequisite_links
from recommendations.engine.outcomes.regression import Prior, linear, regress
from recommendations.engine.rows import IN_PROGRESS, take
from recommendations.engine.sampling import in_sample, student_draws
from recommendations.engine.storage import State

# Terms are taken, newest first, until they hold this many results.
WANTED_RESULTS, MIN_TERMS, MAX_TERMS = 30_000, 3, 24
# The weights for pending results also learn from the examples with known results, and the reverse. Those count this much.
OTHER_VIEW = 0.4
PRIORS = {
    PASS: Prior(np.array([weights[0] for weights in USUAL_WEIGHTS.values()], float), 1),
    GRADE: Prior(np.array([weights[1] for weights in USUAL_WEIGHTS.values()], float), 7),
}
SUBJECTS = {PASS: "chance of passing", GRADE: "expected grade"}
WIDTH = len(USUAL_WEIGHTS)


def fit(history: History, options: Options, expected: History | None = None) -> State:
    """The state's `card` goes into the model card under "outcomes", and its `messages` to the operator.

    `expected` has the likeliest results of the courses in progress. They show how hard each course is this term.
    """
    links, draws = prerequisite_links(history.catalogue), student_draws(history)
    state: State = {"levels": course_levels(expected or history, history.now), "links": links, "messages": []}
    examples, quality = _examples(history, links, draws)
    cards = {}
    for name in (PASS, GRADE):
        if name == GRADE:
            examples = examples._replace(y=quality).where(~np.isnan(quality))
        card = cards[name] = _self_check(name, history, examples, draws)
        state[name] = {"used": card["used"], "weights": _learn(name, examples) if card["used"] == MODEL else None}
        state["messages"] += _messages(name, card)
    return state | {"card": {**cards[PASS], GRADE: cards[GRADE]}}


def predict(
    state: State, eligibility: Eligibility, students: np.ndarray, courses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of a student (ascending) and a course: the chance of passing and the grade's quality, or NaN.

    A student's figures must not depend on who else is in the block. Several threads may call this at once.
    """
    history, found = eligibility.history, {name: np.full(len(students), np.nan) for name in (PASS, GRADE)}
    if given := [name for name in found if state[name]["used"] != NONE]:
        x = pair_features(history, state["levels"], state["links"], students, courses)
        pending = checking.awaiting_results(history)[students]
        for name in given:
            own = state[name]
            found[name] = _apply(name, own["weights"], x, pending) if own["used"] == MODEL else _baseline(name, x)
    return found[PASS].clip(0.01, 0.99), found[GRADE]


def _examples(history: History, links: sparse.csr_array, draws: np.ndarray) -> tuple[Examples, np.ndarray]:
    """The results of recent terms with the features that held before them, and their grades."""
    # Each term's course levels serve two views, and are the slowest step here.
    records, levels = history.records, cache(partial(course_levels, history))
    parts, grades, count = [], [np.zeros(0)], 0
    for taken, term in enumerate(history.finished_terms[:0:-1][:MAX_TERMS].tolist()):
        if taken >= MIN_TERMS and count >= WANTED_RESULTS:
            break
        rows = np.flatnonzero(records.settled & (records.term == term))
        rows = rows[in_sample(draws, records.student[rows])]
        who, students = np.unique(records.student[rows], return_inverse=True)
        takers, count = history.select(who), count + len(rows)
        for pending in (False, True):
            view = takers.at(term, pending)
            # While the very first term is pending nothing is known, so its results stand in for the courses' levels.
            known = (pending and levels(view.latest)) or levels(term)
            if not known or not len(rows):
                continue
            # A course that is passed or in progress is never advised, so a second go at it is no example.
            taking = view.matrix(view.records.passed | (view.records.status == IN_PROGRESS))
            advisable = taking[students, records.course[rows]] == 0
            own = take(records, rows[advisable])
            x = pair_features(view, known, links, students[advisable], own.course)
            parts.append(Examples(x, own.passed.astype(float), own.student, own.term, np.full(len(x), pending)))
            grades.append(own.quality)
    return Examples.joined(parts, len(COLUMNS)), np.concatenate(grades)


def _learn(name: str, examples: Examples) -> np.ndarray:
    """Two rows of weights: for students whose latest results are known, and for those who await them."""
    counts = (np.where(examples.pending == pending, 1, OTHER_VIEW) for pending in (False, True))
    return np.array([regress(examples.x[:, :WIDTH], examples.y, own, PRIORS[name], name == PASS) for own in counts])


def _apply(name: str, weights: np.ndarray, x: np.ndarray, pending: np.ndarray) -> np.ndarray:
    total = np.where(pending, linear(weights[1], x[:, :WIDTH]), linear(weights[0], x[:, :WIDTH]))
    return expit(total) if name == PASS else total.clip(0, 1)


def _baseline(name: str, x: np.ndarray) -> np.ndarray:
    return x[:, COLUMNS.index(f"plain_{name}")].astype(float)


def _forecast(name: str, learn: Examples, test: Examples) -> np.ndarray:
    model = _apply(name, _learn(name, learn), test.x, test.pending)
    return np.column_stack([model, _baseline(name, test.x), np.full(len(model), learn.y.sum() / max(len(learn.y), 1))])


def _self_check(name: str, history: History, examples: Examples, draws: np.ndarray) -> dict[str, Any]:
    # The second term's pending view borrowed the first term's results for its course levels, so it is no fair test.
    borrowed = examples.pending & np.isin(examples.term, history.finished_terms[1:2])
    today = checking.seen_as_today(examples, draws, history) & ~borrowed
    if not enough(examples.y[today]):
        today = ~examples.pending
    if not enough(examples.y[today]):
        return _check_baseline_alone(name, history, draws)
    last = examples.term.max()
    # While a term's grades are pending, it gives no labels either.
    earlier = examples.term < (
        history.past_terms[history.past_terms < last].max() if history.pending_share > 0.5 else last
    )
    tested = today & (examples.term == last)
    held_out = all(enough(examples.y[rows], checking.ENOUGH_TO_HOLD_OUT) for rows in (tested, today & earlier))
    test = examples.where(tested if held_out else today)
    if held_out:
        forecasts = _forecast(name, examples.where(earlier), test)
    else:
        forecasts = checking.cross_validate(examples, test, draws, partial(_forecast, name))
    return {
        "used": checking.verdict(test, forecasts),
        "check": checking.describe(history, test, held_out),
        "held_out": held_out,
        **_figures(name, history, test.y, forecasts),
    }


def _check_baseline_alone(name: str, history: History, draws: np.ndarray) -> dict[str, Any]:
    """Too few results follow earlier ones to learn from. Student and course averages may still predict one."""
    records, size = history.records, history.catalogue.size
    known, y = next((known, values[known]) for own, known, values in targets(records) if own == name)
    if not enough(y):
        return {"used": NONE, "check": "The records hold too few results of each kind to test it.", "held_out": False}
    student, course = records.student[known], records.course[known]
    forecasts = np.zeros((len(y), 3))
    for fold in range(checking.FOLDS):
        learn = checking.folds(draws)[student] != fold
        mean = y[learn].sum() / max(learn.sum(), 1)
        expected = mean + shrunk_mean(course[learn], y[learn] - mean, size)[course]
        bias = np.bincount(student, y - expected)[student] - (y - expected)
        bias /= np.bincount(student)[student] - 1 + SHRINK_BIAS
        forecasts[~learn, :2], forecasts[~learn, 2] = (expected + bias).clip(0, 1)[~learn, None], mean
    test = Examples(forecasts, y, student, records.term[known], np.zeros(len(y), bool))
    return {
        "used": checking.verdict(test, forecasts),
        "check": "The records are too few to learn from one term to the next, so the baseline alone was "
        f"cross-validated by student, on {len(np.unique(student)):,} students. It saw their other results of the same "
        "term, so it will do worse on the next.",
        "held_out": False,
        **_figures(name, history, y, forecasts),
        MODEL: None,
    }


def _figures(name: str, history: History, y: np.ndarray, forecasts: np.ndarray) -> dict[str, Any]:
    if name == PASS:
        return checking.chance_figures(y, forecasts)
    scale = history.catalogue.institution.scale
    errors = abs(scale.best - scale.worst) * ((forecasts - y[:, None]) ** 2).mean(0) ** 0.5
    return {
        kind: {"rmse": error} for kind, error in zip((MODEL, BASELINE, AVERAGE), errors.round(3).tolist(), strict=True)
    }


def _messages(name: str, card: dict[str, Any]) -> list[str]:
    subject = SUBJECTS[name]
    if card["used"] == NONE:
        why = "Nothing clearly beat guessing" if BASELINE in card else "The records hold too few results of each kind"
        return [f"{why}, so no {subject} is shown."]
    messages = [] if card["held_out"] else [checking.NOT_HELD_OUT.format(subject)]
    if card["used"] == BASELINE:
        why = "The model did not beat its baseline" if card[MODEL] else "The records are too few for a model"
        messages.append(f"{why}, so the {subject} comes from student and course averages.")
    return messages
