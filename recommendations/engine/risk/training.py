"""Learning the risk from past terms, and testing it. `docs/risk.md` has the method."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.outcomes import checking
from recommendations.engine.outcomes.checking import BASELINE, MODEL, NONE, Examples, enough
from recommendations.engine.outcomes.regression import Prior, linear, regress
from recommendations.engine.risk import leaving
from recommendations.engine.risk.factors import BASELINE_FEATURES, FEATURES, factors, matrix, norms
from recommendations.engine.rows import LEFT, NO_OUTCOME
from recommendations.engine.sampling import student_draws
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP

# With fewer terms than this that have two more after them, the history is short: one silent term serves as a label.
LONG_HISTORY = 3
# Terms are taken, newest first, until they hold this many students.
WANTED_STUDENTS, MIN_TERMS, MAX_TERMS = 10_000, 3, 24
# What an example counts for when it is seen the other way: with results known rather than pending, or the reverse.
OTHER_VIEW = 0.2
# How firmly weights are held to the usual ones. The baseline has so few that it can follow the examples.
STRENGTH = {MODEL: 2, BASELINE: 0.3}
# Warning signs overlap, so that their sum may overstate the highest risks. Above this sum it gets a slope of its own.
BEND, LEAST_SLOPE, STRAIGHT = 1.5, 0.2, Prior(np.array([1.0, 1, 0, 0]), 10)
# After the features come two columns that mark kinds of example.
WIDTH = len(FEATURES)
LATE, PARTIAL = WIDTH, WIDTH + 1
SILENT = list(FEATURES).index("no_record")
TOO_FEW = "Too few students are known to have left, or stayed, so there is no dropout risk."


class Scorer(NamedTuple):
    """Row 0 of each array is for students whose latest results are known, and row 1 for those who await them."""

    weights: np.ndarray
    centres: np.ndarray
    # From the sum of the contributions to the log odds: the value at `BEND`, and the slopes below and above it.
    calibration: np.ndarray

    def contributions(self, x: np.ndarray, pending: np.ndarray) -> np.ndarray:
        """Students × features: what each adds to the log odds."""
        view = pending.astype(int)
        return np.nan_to_num(x[:, :WIDTH] - self.centres[view]) * self.weights[view]

    def risk(self, x: np.ndarray, pending: np.ndarray) -> np.ndarray:
        parts = _bent(linear(np.r_[0, np.ones(WIDTH)], self.contributions(x, pending)))
        return expit(np.where(pending, linear(self.calibration[1], parts), linear(self.calibration[0], parts)))


def fit(history: History, options: Options) -> State:
    """The state's `card` goes into the model card under "risk", and its `messages` to the operator."""
    past = _Past(history)
    examples = past.examples(history)
    card = _self_check(history, past, examples)
    if card["used"] == NONE:
        useless = "Nothing told leavers from stayers well enough in the self-check, so there is no dropout risk."
        return {"card": card, "messages": [useless if MODEL in card else TOO_FEW]}
    messages = {
        checking.NOT_HELD_OUT.format("dropout risk"): not card["held_out"],
        "The history is short, so the dropout risk takes one term without a record for leaving.": _is_short(history),
        "The model did not beat its baseline, so the dropout risk rests on the latest term and the semester alone.": (
            card["used"] == BASELINE
        ),
        "The dropout risk did not tell enrolled students apart well enough, so none of them is flagged.": (
            not card["flags_enrolled"]
        ),
    }
    return {
        **_learn(examples, card["used"])._asdict(),
        "norms": norms(history, leaving.progress(history)),
        "medians": median_grades(history, history.records.course, history.catalogue.size, MIN_GROUP),
        "card": card,
        "messages": [message for message, holds in messages.items() if holds],
    }


def median_grades(history: History, keys: np.ndarray, size: int, least: int = 1) -> np.ndarray:
    """The median quality of the passes with each key (one per record), or NaN with fewer than `least`."""
    records = history.records
    graded = records.passed & ~np.isnan(records.quality)
    grades = pd.Series(records.quality[graded].astype(float).round(6)).groupby(keys[graded])
    return grades.median()[grades.size() >= least].reindex(range(size)).to_numpy()


def _is_short(history: History) -> bool:
    return len(history.past_terms[1:-2]) < LONG_HISTORY


class _Past:
    """The current students of earlier terms with their features, which are computed once."""

    def __init__(self, history: History) -> None:
        self.history = history
        self._terms: dict[int, list[Examples]] = {}

    def examples(self, known: History) -> Examples:
        """With the labels that the records in `known` give."""
        fates = leaving.fates(known, leaving.progress(known))
        # Unrecorded late leavers look like graduates. Keeping only the stayers would teach that nobody leaves late.
        told = (known.outcome == LEFT).sum() >= MIN_GROUP
        # Only stated starts show who in the first term was new.
        terms = known.past_terms[0 if known.truncated.any() else 1 : None if _is_short(known) else -2]
        parts, count = [], 0
        for taken, term in enumerate(terms[::-1][:MAX_TERMS].tolist()):
            if taken >= MIN_TERMS and count >= WANTED_STUDENTS:
                break
            # The latest term has no term after it. It can only show who did not come back for it.
            partial = term == known.latest
            for view in self._views(term):
                y = np.where(known.last_term > term - partial, 0, fates)[view.student]
                kept = ~np.isnan(y) & (told | (view.x[:, LATE] == 0))
                if partial:
                    kept &= self.history.students.start[view.student] < term
                part = view._replace(y=y).where(kept)
                part.x[:, PARTIAL] = partial
                parts.append(part)
            count += len(part.y)
        examples = Examples.joined(parts, WIDTH + 2)
        if not enough(examples.y[_telling(examples, known)]):
            examples.x[:, PARTIAL] = 0
        return examples

    def _views(self, term: int) -> list[Examples]:
        if term not in self._terms:
            self._terms[term] = [self._view(term, pending) for pending in (False, True)]
        return self._terms[term]

    def _view(self, term: int, pending: bool) -> Examples:
        everyone = self.history.at(term, pending)
        done = leaving.progress(everyone)
        who = everyone.current & (everyone.outcome == NO_OUTCOME) & ~(leaving.silent(everyone) & done.may_have_finished)
        view, own = everyone.select(who), leaving.Progress(*(column[who] for column in done))
        late = own.untold & (view.semester > leaving.EARLY_SEMESTERS)
        x = np.column_stack([matrix(factors(view, norms(everyone, done), own)), late, np.zeros(len(view), np.float32)])
        return Examples(
            x, np.zeros(len(view)), np.flatnonzero(who), np.full(len(view), term), np.full(len(view), pending)
        )


def _telling(examples: Examples, history: History) -> np.ndarray:
    """One view of the examples that have a term of records both before and after them."""
    return (
        (examples.x[:, PARTIAL] == 0)
        & ~examples.pending
        & (examples.term > history.past_terms.min(initial=history.now))
    )


def _enrolled(examples: Examples) -> np.ndarray:
    return np.isnan(examples.x[:, SILENT])


def _learn(examples: Examples, kind: str) -> Scorer:
    used = np.array([kind == MODEL or name in BASELINE_FEATURES for name in FEATURES])
    _, usual, signs, centred = (np.array(column) for column in zip(*FEATURES.values(), strict=True))
    prior = Prior(np.r_[usual[used], 0, 0], STRENGTH[kind], np.r_[signs[used], 0, 0])
    x, enrolled = examples.x[:, :WIDTH], _enrolled(examples)
    scorer = Scorer(np.zeros((2, WIDTH)), np.zeros((2, WIDTH)), np.zeros((2, 3)))
    # Not coming back for a term is rarer than leaving by its end, so those examples get an intercept of their own.
    partial = (examples.x[:, PARTIAL] > 0) & enrolled
    for view in (0, 1):
        same = examples.pending == view
        typical = x[same & enrolled]
        scorer.centres[view] = centred * np.nansum(typical, 0, float) / (~np.isnan(typical)).sum(0).clip(min=1)
        design, counts = np.nan_to_num(x - scorer.centres[view])[:, used], np.where(same, 1, OTHER_VIEW)
        kinds = np.column_stack([~same * 1.0, partial * 5.0])
        weights = regress(np.hstack([design, kinds]), examples.y, counts, prior)[1:-2]
        scorer.weights[view, used] = weights
        line = regress(np.hstack([_bent(design @ weights), kinds]), examples.y, counts, STRAIGHT)
        scorer.calibration[view] = line[0], *line[1:3].clip(min=LEAST_SLOPE)
    return scorer


def _bent(score: np.ndarray) -> np.ndarray:
    return np.column_stack([(score - BEND).clip(max=0), (score - BEND).clip(min=0)])


def _forecast(learn: Examples, test: Examples) -> np.ndarray:
    alike = learn.y[learn.x[:, PARTIAL] == test.x[0, PARTIAL]]
    risks = [_learn(learn, kind).risk(test.x, test.pending) for kind in (MODEL, BASELINE)]
    return np.column_stack([*risks, np.full(len(test.y), alike.sum() / max(len(alike), 1))])


def _self_check(history: History, past: _Past, examples: Examples) -> dict[str, Any]:
    draws = student_draws(history)
    today, whole = checking.seen_as_today(examples, draws, history), examples.x[:, PARTIAL] == 0
    test = examples.where(today & whole)
    if not enough(test.y):
        return {"used": NONE, "check": "Too few students are known to have left, or stayed, to test it."}
    last, held_out = int(test.term.max()), False
    if enough(test.y[test.term == last], checking.ENOUGH_TO_HOLD_OUT):
        before = history.at(last, history.pending_share > 0.5)
        earlier = past.examples(before)
        telling = _telling(earlier, history) & (earlier.term < before.latest)
        held_out = enough(earlier.y[telling], checking.ENOUGH_TO_HOLD_OUT)
    if held_out:
        test = test.where(test.term == last)
        forecasts = _forecast(earlier, test)
    else:
        forecasts = checking.cross_validate(examples, test, draws, _forecast)

    used, figures, enrolled = (
        checking.verdict(test, forecasts),
        checking.chance_figures(test.y, forecasts),
        _enrolled(test),
    )
    # A term without a record gives leavers away. What counts is to tell them while they are still here.
    for column, kind in enumerate((MODEL, BASELINE)):
        figures[kind]["auc_enrolled"] = checking.auc(test.y[enrolled], forecasts[enrolled, column])
    card = {"check": checking.describe(history, test, held_out), "held_out": held_out, **figures}
    if used == NONE:
        return {"used": NONE, **card}
    usual = examples.y[today & whole & _enrolled(examples)]
    return {
        "used": used,
        **card,
        "flags_enrolled": (figures[used]["auc_enrolled"] or 0) >= checking.MIN_AUC,
        "usual_risk": round(float(usual.sum() / max(len(usual), 1)), 4),
        "reliability": _reliability(test, forecasts[:, 0 if used == MODEL else 1]),
    }


def _reliability(test: Examples, risks: np.ndarray) -> list[dict[str, Any]]:
    """Groups of students with like figures. Someone who was tested in several terms counts once in each."""
    risks, y = risks.round(4), test.y
    groups, low = [], -1.0
    for high in (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1):
        members, above = (risks > low) & (risks <= high), len(np.unique(test.student[risks > high]))
        if len(np.unique(test.student[members])) >= MIN_GROUP and not 0 < above < MIN_GROUP:
            span = {"low": float(risks[members].min()), "high": float(risks[members].max())}
            groups.append({**span, "students": int(members.sum()), "left": int(y[members].sum())})
            low = high
    return groups
