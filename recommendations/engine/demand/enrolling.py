"""Whether a student enrols in the advised term at all, and in how many courses."""

import numpy as np
from scipy.special import expit

from recommendations.engine.current_courses.model import with_likeliest_results
from recommendations.engine.history import History
from recommendations.engine.outcomes.regression import Prior, linear, regress
from recommendations.engine.rows import IN_PROGRESS
from recommendations.engine.sampling import student_draws
from recommendations.engine.storage import State

TRAINING_TERMS, MOST_STUDENTS = 4, 4_000
# What holds at most institutions, in the order of `_features`. It decides where the records are too few to tell.
USUAL_ENROLLING = Prior(np.array([2, -3, 0, 1, -1.5, 0, -0.5, 0, 0]), strength=1)
USUAL_LOAD = Prior(np.array([2, 0, 1.5, 1, 0, 0, 0, 0, 0]), strength=2)
USUAL_INTERCEPT = 2
# The intercept and weights for the first summer session on record. In the MIDFIELD sample of three universities, one
# student in six attended such a session, and took two courses. Newcomers come, and those who are away stay away.
FIRST_SESSION = {"enrolling": np.array([-1.6, 4, -3, 0, 0, 0, 0, 0, 0, 0]), "load": np.r_[2.0, np.zeros(9)]}


def fit(history: History) -> State:
    """The weights of both regressions, from recent terms."""
    # Far fewer students attend a summer session, so it is learnt from other such sessions.
    sessions = history.begun[1:][~history.regular[history.begun[1:]]]
    if not history.regular[history.now] and not len(sessions):
        return FIRST_SESSION
    alike = history.past_terms[1:] if history.regular[history.now] else sessions
    terms = alike[-TRAINING_TERMS:].tolist()
    is_running = history.pending_share > 0.5
    # Each past term is seen as `predict` sees today's: with results if grades or running totals give them.
    lacks_results = is_running and with_likeliest_results(history).pending_share > 0.5
    if len(history) > MOST_STUDENTS:
        history = history.select(student_draws(history, with_grades=False) * len(history) < MOST_STUDENTS)
    features, loads = [_features(history)[:0]], [np.zeros(0)]
    for term in terms:
        # While a term is running, those who graduate at its end are still current.
        current = history.at(term, pending=is_running).current
        features.append(_features(history.at(term, pending=lacks_results))[current])
        loads.append(history.total(history.records.attended & (history.records.term == term))[current])
    x, load = np.vstack(features), np.concatenate(loads)
    enrolled = load > 0
    if not enrolled.any():
        return {
            "enrolling": np.r_[USUAL_INTERCEPT, USUAL_ENROLLING.weights],
            "load": np.r_[USUAL_INTERCEPT, USUAL_LOAD.weights],
        }
    return {
        "enrolling": regress(x, enrolled.astype(float), np.ones(len(x)), USUAL_ENROLLING),
        "load": regress(x[enrolled], load[enrolled], np.ones(enrolled.sum()), USUAL_LOAD, logistic=False),
    }


def predict(state: State, history: History) -> tuple[np.ndarray, np.ndarray]:
    """For each student, the chance that they enrol, and the number of courses to expect if they do."""
    x = _features(history)
    return expit(linear(state["enrolling"], x)), linear(state["load"], x).clip(min=1)


def _features(history: History) -> np.ndarray:
    """A row per student. Counts are divided by a typical value, so that one strength of prior suits them all."""
    records, semester = history.records, history.semester
    last = records.attended & (records.term == history.last_term[records.student])
    on_course = records.passed | (records.status == IN_PROGRESS)
    newcomer, passed_last, passed = history.last_term < 0, history.total(last & on_course), history.total(on_course)
    return np.column_stack(
        [
            newcomer,
            ~newcomer & (history.last_term < history.latest),
            history.total(last) / 5,
            passed_last / 5,
            ~newcomer & (passed_last == 0),
            semester.clip(max=14) / 8,
            (semester - 7).clip(0, 6) / 4,
            passed / (semester - 1).clip(min=1) / 5,
            (passed / 40) ** 2,
        ]
    ).astype(float)
