"""The default method: a learned chance that this student takes this course next."""

from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import numpy as np

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods import Scores, popular
from recommendations.engine.methods.ranker import boosting, texts
from recommendations.engine.methods.ranker.examples import Examples, examples, recall
from recommendations.engine.methods.ranker.features import candidates
from recommendations.engine.methods.ranker.patterns import Past
from recommendations.engine.options import THREADS, Options
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP

TRAINING_TERMS = 4
# Of each term's students one in `SAMPLING` is an example, within these bounds. More brought no better advice.
SAMPLING, FEWEST_STUDENTS, MOST_STUDENTS = 10, 800, 2_000
FOLDS = 3
# With fewer students in the latest term, there is time for bagged trees.
BAGGED_BELOW = 1_200


def fit(history: History, options: Options) -> State:
    """The state's `card` has the self-check, and under "used" the method that scores: this one or `popular`."""
    with ThreadPoolExecutor(THREADS) as threads:
        return _fit(history, options, threads)


def score(state: State, eligibility: Eligibility, options: Options) -> Scores:
    if "popular" in state:
        # Popularity cannot see that a course which was not passed is often taken again.
        values, records = popular.score(state["popular"], eligibility, options).values, eligibility.history.records
        tried = (records.student[records.settled], records.course[records.settled])
        values[tried] += boosting.RETAKEN * (1 - values[tried])
        return Scores(values)
    found = candidates(state["patterns"], state["likeness"], eligibility)
    chances = boosting.chances(state["model"], found.features, found.names)
    # Other courses come after every candidate.
    least = np.full(len(eligibility.history), 0.01, np.float32)
    np.minimum.at(least, found.students, chances)
    values = found.prior * least[:, None]
    values[found.students, found.courses] = chances
    return Scores(values)


def _fit(history: History, options: Options, threads: Executor) -> State:
    past, likeness = Past(history, TRAINING_TERMS, threads), texts.likeness(history.catalogue)
    terms, finished = past.terms[1:][-TRAINING_TERMS:], history.finished_terms.tolist()
    held_out = max((term for term in terms[1:] if term in finished), default=max(terms, default=-1))
    enrolled = int(np.sum(history.last_term >= history.latest))
    students = int(np.clip(enrolled // SAMPLING, FEWEST_STUDENTS, MOST_STUDENTS))
    each = threads.map(
        lambda term: examples(past, term, likeness, students, history if term == held_out else None), terms
    )
    found = {term: own for term, own in zip(terms, each, strict=True) if own}
    if held_out not in found or len(found[held_out].taken) < 2 * MIN_GROUP or not _teaches(found[held_out].took):
        message = "The records are too few to learn and test course choice, so courses are ranked by popularity."
        return _fallback(history, options, {"check": None}, [message])

    names = history.calendar.names
    # The check nearly always passes, so the trees are grown meanwhile.
    model = threads.submit(_trained, list(found.values()), bagged=enrolled < BAGGED_BELOW)
    earlier = [own for term, own in found.items() if term < held_out]
    check = {"term": names[held_out], **_check(earlier, found[held_out])}
    card = {
        "check": check,
        "terms": [names[term] for term in found],
        "examples": sum(len(e.took) for e in found.values()),
    }
    messages = []
    if check["by"] == "students":
        messages.append("The history is too short to hold a term out, so course choice was cross-validated by student.")
    if check["recall"] <= check["baseline_recall"]:
        messages.append(
            f"On {check['term']} the ranker did not beat popularity (recall {check['recall']:.2f} against "
            f"{check['baseline_recall']:.2f}), so courses are ranked by popularity."
        )
        return _fallback(history, options, card, messages)
    return {
        "patterns": past.patterns(history.now),
        "model": model.result(),
        "likeness": likeness,
        "card": {"used": "ranker", **card},
        "messages": messages,
    }


def _fallback(history: History, options: Options, card: dict[str, Any], messages: list[str]) -> State:
    return {"popular": popular.fit(history, options), "card": {"used": "popular", **card}, "messages": messages}


def _teaches(took: np.ndarray) -> bool:
    return bool(min(took.sum(), (~took).sum()) >= MIN_GROUP)


def _trained(terms: list[Examples], bagged: bool = False) -> State:
    return boosting.train([t.features for t in terms], np.concatenate([t.took for t in terms]), terms[0].names, bagged)


def _check(earlier: list[Examples], held_out: Examples) -> dict[str, Any]:
    """Recall on the held-out term, learning from earlier terms or, without any, from its other students."""
    by_term = bool(earlier) and _teaches(np.concatenate([term.took for term in earlier]))
    if by_term:
        chances = boosting.chances(_trained(earlier), held_out.features, held_out.names)
    else:
        chances = np.zeros(len(held_out.took), np.float32)
        folds = (held_out.lot * 2**20).astype(int)[held_out.students] % FOLDS
        for fold in range(FOLDS):
            if _teaches(held_out.took[learn := folds != fold]):
                model = boosting.train([held_out.features[learn]], held_out.took[learn], held_out.names)
                chances[~learn] = boosting.chances(model, held_out.features[~learn], held_out.names)
    return {
        "by": "term" if by_term else "students",
        "students": len(held_out.taken),
        "recall": round(float(recall(held_out, chances).mean()), 4),
        "baseline_recall": round(float((held_out.baseline_hits / held_out.taken).mean()), 4),
    }
