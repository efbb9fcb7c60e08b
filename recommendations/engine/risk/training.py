"""Learning the risk from past terms, and testing it. `docs/risk.md` has the method."""

from typing import Any

import numpy as np
import pandas as pd

from recommendations.engine.current_courses import model as current_courses
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.outcomes import checking
from recommendations.engine.outcomes.checking import BASELINE, MODEL, NONE, Examples, enough
from recommendations.engine.risk import leaving, scenario
from recommendations.engine.risk.factors import factors, norms
from recommendations.engine.risk.features import matrix
from recommendations.engine.risk.scorer import LATE, PARTIAL, TOTALS_KNOWN, WIDTH, Scorer, enrolled, learn, views
from recommendations.engine.rows import LEFT, NO_OUTCOME
from recommendations.engine.sampling import student_draws
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP

# With fewer terms than this that have two more after them, the history is short: one silent term serves as a label.
LONG_HISTORY = 3
# Terms are taken, newest first, until they hold this many students.
WANTED_STUDENTS, MIN_TERMS, MAX_TERMS = 10_000, 3, 24
TOO_FEW = "Too few students are known to have left, or stayed, so there is no dropout risk."


def fit(history: History, options: Options) -> State:
    """The state's `card` goes into the model card under "risk", and its `messages` to the operator."""
    totals = current_courses.fit(history, with_hidden=True)
    past = _Past(history, totals)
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
    scorer = learn(examples, card["used"])
    return {
        **scorer._asdict(),
        "peers": _peers(history, examples, scorer),
        "norms": norms(history, past.progress(history)),
        "medians": scenario.median_grades(history, history.records.course, history.catalogue.size, MIN_GROUP),
        "totals": totals,
        "card": card,
        "messages": [message for message, holds in messages.items() if holds],
    }


def _peers(history: History, examples: Examples, scorer: Scorer) -> np.ndarray:
    """What became of those who passed all that they took in a term, by the risk that they had before it."""
    records, whole = history.records, examples.where(examples.x[:, PARTIAL] == 0)
    terms = history.past_terms
    before = whole.where(checking.seen_as_today(whole, student_draws(history), history))
    after = whole.where(~whole.pending & (whole.term > terms[0]))
    previous = terms[np.searchsorted(terms, after.term) - 1]
    taken = pd.DataFrame({"student": records.student, "term": records.term, "passed": records.passed})
    taken = taken[records.attended & np.isin(records.term, previous)]
    sets = taken.groupby(["student", "term"], as_index=False).passed.agg(["size", "all"])
    risks = pd.DataFrame(
        {"student": before.student, "term": before.term, "risk": scorer.risk(before.x, before.pending)}
    )
    fates = pd.DataFrame({"student": after.student, "term": previous, "left": after.y})
    return scenario.count_peers(sets[sets["all"]].merge(risks).merge(fates))


def _is_short(history: History) -> bool:
    terms = history.past_terms[history.past_terms >= leaving.first_full_term(history)]
    return len(terms[1:-2]) < LONG_HISTORY


class _Past:
    """The current students of earlier terms with their features, which are computed once."""

    def __init__(self, history: History, totals: State) -> None:
        self.history, self.totals = history, totals
        self._terms: dict[int, list[Examples]] = {}
        self._audited = leaving.audited_credits(history, leaving.silent(history))

    def progress(self, view: History) -> leaving.DegreeCredits:
        """Those whose records have stopped are audited, once, because that decides whether they count as leavers.

        Auditing everyone else in every term would take most of a run, so in the examples all their credits count.
        """
        stopped = leaving.silent(view) & (view.last_term == self.history.last_term) & ~np.isnan(self._audited)
        return leaving.progress(view, np.where(stopped, self._audited, leaving.held_credits(view)))

    def examples(self, known: History) -> Examples:
        """With the labels that the records in `known` give."""
        fates = leaving.fates(known, self.progress(known))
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
        return Examples.joined(parts, WIDTH + 2)

    def _views(self, term: int) -> list[Examples]:
        if term not in self._terms:
            self._terms[term] = [self._view(term, pending) for pending in (False, True)]
        return self._terms[term]

    def _view(self, term: int, pending: bool) -> Examples:
        everyone = self.history.at(term, pending)
        done = self.progress(everyone)
        who = everyone.current & (everyone.outcome == NO_OUTCOME) & ~(leaving.silent(everyone) & done.may_have_finished)
        view, own = everyone.select(who), leaving.DegreeCredits(*(column[who] for column in done))
        late = own.untold & ((view.semester > leaving.EARLY_SEMESTERS) | leaving.unknown_start(view))
        totals = current_courses.as_of_earlier_term(self.totals, everyone) if pending and everyone.latest >= 0 else {}
        found = factors(view, norms(everyone, done), own, current_courses.prospects(totals, view))
        x = np.column_stack([matrix(found), late, np.zeros(len(view), np.float32)])
        return Examples(
            x, np.zeros(len(view)), np.flatnonzero(who), np.full(len(view), term), np.full(len(view), pending)
        )


def _telling(examples: Examples, history: History) -> np.ndarray:
    """One view of the examples that have a term of records both before and after them."""
    return (examples.x[:, PARTIAL] == 0) & ~examples.pending & (examples.term > leaving.first_full_term(history))


def _forecast(earlier: Examples, test: Examples) -> np.ndarray:
    alike = earlier.y[earlier.x[:, PARTIAL] == test.x[0, PARTIAL]]
    risks = [learn(earlier, kind).risk(test.x, test.pending) for kind in (MODEL, BASELINE)]
    return np.column_stack([*risks, np.full(len(test.y), alike.sum() / max(len(alike), 1))])


def _self_check(history: History, past: _Past, examples: Examples) -> dict[str, Any]:
    draws = student_draws(history)
    today, whole = checking.seen_as_today(examples, draws, history), examples.x[:, PARTIAL] == 0
    test = examples.where(today & whole)
    # With two terms of records, nobody has been followed for as long as the risk looks ahead.
    if not enough(test.y) or not enough(examples.y[_telling(examples, history)]):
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

    used, figures = checking.verdict(test, forecasts), checking.chance_figures(test.y, forecasts)
    still_here = enrolled(test)
    # A term without a record gives leavers away. What counts is to tell them while they are still here.
    for column, kind in enumerate((MODEL, BASELINE)):
        figures[kind]["auc_enrolled"] = checking.auc(test.y[still_here], forecasts[still_here, column])
    with_totals = (views(test.x, test.pending) == TOTALS_KNOWN).any()
    when = "with running totals from the same time of term as today" if with_totals else ""
    card = {"check": checking.describe(history, test, held_out, when), "held_out": held_out, **figures}
    if used == NONE:
        return {"used": NONE, **card}
    usual = examples.y[today & whole & enrolled(examples)]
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
