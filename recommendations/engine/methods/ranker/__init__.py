"""The default method: a learned chance that this student takes this course next.

It knows whether each course was passed, and not with which grade. Grades add little to what the results say about the
next choice, and trees answer the smallest change in their examples with other splits: a corrected grade would then
change the advice of students who have nothing to do with it.
"""

from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import numpy as np

from recommendations.engine.current_courses import model as current_courses
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.methods import Scores, popular
from recommendations.engine.methods.ranker import boosting, selfcheck, texts
from recommendations.engine.methods.ranker.examples import examples
from recommendations.engine.methods.ranker.features import candidates
from recommendations.engine.methods.ranker.patterns import RecentTerms
from recommendations.engine.methods.ranker.selfcheck import POPULAR, RANKER, SIMPLE_METHODS
from recommendations.engine.options import THREADS, Options
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP

# The trees learn from so many terms that they meet about `WANTED_STUDENTS`, within these bounds.
WANTED_STUDENTS, FEWEST_TERMS, MOST_TERMS = 2_000, 4, 8
# Of each term's students one in `SAMPLING` is an example, within these bounds.
SAMPLING, FEWEST_STUDENTS, MOST_STUDENTS = 10, 800, 2_000
# With fewer students in the latest term, there is time for bagged trees.
BAGGED_BELOW = 1_200


def fit(history: History, options: Options) -> State:
    """The state's `card` has the self-check, and under "used" the method that scores: this one or a simple one."""
    with ThreadPoolExecutor(THREADS) as threads:
        return _fit(history, options, threads)


def score(state: State, eligibility: Eligibility, options: Options) -> Scores:
    used = state["card"]["used"]
    if used == POPULAR:
        # Popularity cannot see that a course which was not passed is often taken again.
        values, records = popular.score(state[POPULAR], eligibility, options).values, eligibility.history.records
        tried = (records.student[records.settled], records.course[records.settled])
        values[tried] += boosting.RETAKEN * (1 - values[tried])
        return Scores(values)
    found = candidates(state["patterns"], state["similarity"], eligibility)
    if used == RANKER:
        chances = boosting.chances(state["model"], found.features)
    else:
        chances = selfcheck.simple_chances(used, found.features)
    # Other courses come after every candidate.
    least = np.full(len(eligibility.history), 0.01, np.float32)
    np.minimum.at(least, found.students, chances)
    values = found.prior * least[:, None]
    values[found.students, found.courses] = chances
    return Scores(values)


def _fit(history: History, options: Options, threads: Executor) -> State:
    enrolled = int(np.sum(history.last_term >= history.latest))
    count = int(np.clip(WANTED_STUDENTS // max(enrolled, 1), FEWEST_TERMS, MOST_TERMS))
    # Where running totals tell what to expect, students are scored with those results filled in, as if grades were out.
    pending_share = current_courses.with_likeliest_results(history).pending_share
    recent, similarity = RecentTerms(history, count, pending_share, threads), texts.similarity(history.catalogue)
    terms, finished = recent.terms[1:][-count:], history.finished_terms.tolist()
    held_out = max((term for term in terms[1:] if term in finished), default=max(terms, default=-1))
    students = int(np.clip(enrolled // SAMPLING, FEWEST_STUDENTS, MOST_STUDENTS))
    each = threads.map(
        lambda term: examples(recent, term, similarity, students, history if term == held_out else None), terms
    )
    found = {term: own for term, own in zip(terms, each, strict=True) if own}
    tested = found.get(held_out)
    if not tested or len(tested.load) < 2 * MIN_GROUP or not selfcheck.can_learn(tested.took):
        message = "The records are too few to learn and test course choice, so courses are ranked by popularity."
        return {POPULAR: popular.fit(history, options), "card": {"used": POPULAR, "check": None}, "messages": [message]}

    # The check nearly always passes, so the trees are grown meanwhile.
    is_small, earlier = enrolled < BAGGED_BELOW, [own for term, own in found.items() if term < held_out]
    model = threads.submit(boosting.train, list(found.values()), boosting.BAGGED if is_small else boosting.QUICK)
    used, check = selfcheck.self_check(earlier, tested, boosting.QUICK_FOR_FEW if is_small else boosting.QUICK)
    names = history.calendar.names
    card = {
        "used": used,
        "check": {"term": names[held_out], **check},
        "terms": [names[term] for term in found],
        "examples": sum(len(own.took) for own in found.values()),
    }
    state: State = {"card": card, "messages": _messages(used, names[held_out], check)}
    if used == POPULAR:
        return state | {POPULAR: popular.fit(history, options)}
    state |= {"patterns": recent.patterns(history.now), "similarity": similarity}
    return state | {"model": model.result()} if used == RANKER else state


def _messages(used: str, term: str, check: dict[str, Any]) -> list[str]:
    messages = []
    if check["by"] == "students":
        messages.append("The history is too short to hold a term out, so course choice was cross-validated by student.")
    if used != RANKER:
        messages.append(
            f"On {term} the ranker did not beat a simpler method (recall {check['recall']:.2f} against "
            f"{check['simple_recalls'][used]:.2f}), so courses are ranked by {SIMPLE_METHODS[used]}."
        )
    return messages
