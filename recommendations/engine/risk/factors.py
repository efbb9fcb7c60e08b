"""What a student's records say about their risk, as factors."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from recommendations.engine.current_courses.model import Prospects
from recommendations.engine.history import History
from recommendations.engine.outcomes.courses import targets
from recommendations.engine.outcomes.features import greatest, repeated
from recommendations.engine.risk.features import Factor, of_first_semester
from recommendations.engine.risk.leaving import DegreeCredits, fates, silent, unknown_start
from recommendations.engine.risk.this_term import this_term
from recommendations.engine.rows import ABSENT, ON_LEAVE, WAIVERS, WITHDRAWN
from recommendations.engine.storage import State
from recommendations.engine.vocabulary import MIN_GROUP, WaiverKind


def norms(history: History, done: DegreeCredits) -> State:
    """What is usual in each course and programme. Groups of fewer than `MIN_GROUP` students say nothing."""
    records, size = history.records, history.catalogue.size
    state: State = {}
    for name, known, values in targets(records):
        course, students = records.course[known], np.bincount(history.matrix(known).indices, minlength=size)
        mean = np.bincount(course, values[known], size) / np.bincount(course, minlength=size).clip(min=1)
        overall = values[known].sum() / max(known.sum(), 1)
        state[name] = np.where(students >= MIN_GROUP, mean, overall).round(9)
    left = (fates(history, done) == 1) & ~history.current
    counts = [
        np.bincount(history.programme, who, len(history.catalogue.programmes)) for who in (left, history.last_term >= 0)
    ]
    state["left"], state["students"] = np.where(counts[1] >= MIN_GROUP, counts, 0).astype(int)
    return state


def factors(history: History, usual: State, done: DegreeCredits, running: Prospects) -> list[Factor]:
    return [*_results(history, usual), *_enrolment(history, usual, done), *this_term(history, running)]


def _done(history: History) -> sparse.csr_array:
    """Students × courses: passed, under this code or an equivalent one, or waived by staff."""
    waivers = history.waivers
    met = np.isin(waivers.kind, [WAIVERS.index(WaiverKind.MET), WAIVERS.index(WaiverKind.CREDITED)])
    done = history.matrix(history.records.passed)
    done += sparse.csr_array((np.ones(met.sum(), np.float32), (waivers.student[met], waivers.course[met])), done.shape)
    return (done + done @ history.catalogue.equivalence_matrix).astype(bool)


def _results(history: History, usual: State) -> Iterator[Factor]:
    records, total = history.records, history.total
    settled, not_passed = records.settled, records.settled & ~records.passed
    last = greatest(history, records.term, settled & history.regular[records.term])
    lately = settled & (records.term == last[records.student])
    attempts, lost = total(settled), total(not_passed)

    count, of = total(lately & not_passed), total(lately)
    shares = {"not_passed_lately": count / (of + 0.5), "passed_nothing": (count == of) * 0.6}
    yield Factor("not_passed_lately", of > 0, shares, {"count": count, "of": of})
    count = total(lately & (records.status == ABSENT))
    yield Factor("absent_lately", of > 0, {"absent_lately": count / (of + 0.5)}, {"count": count, "of": of})

    expected = total(settled * usual["pass"][records.course])
    shares = {"not_passed_overall": lost / (attempts + 0.5), "shortfall": (expected - attempts + lost) / (attempts + 1)}
    yield Factor("passed_overall", attempts > 0, shares, {"count": attempts - lost, "of": attempts, "usual": expected})
    count = total((records.status == ABSENT) | (records.status == WITHDRAWN))
    shares = {"missed_overall": count / (attempts + 0.5)}
    yield Factor("missed_overall", attempts > 0, shares, {"count": count, "of": attempts})

    graded = settled & ~np.isnan(records.quality)
    of, own = total(graded), total(np.where(graded, records.quality, 0))
    theirs = total(graded * usual["grade"][records.course])
    points = history.catalogue.institution.scale.from_quality
    averages = {"average": points(own / of.clip(min=1)), "usual_grade": points(theirs / of.clip(min=1))}
    yield Factor("grades", of > 0, {"grades": 3 * (theirs - own) / (of + 1)}, averages)

    passed, tries = _done(history), history.matrix(not_passed)
    tried = history.matrix(of_first_semester(history) & settled).astype(bool)
    count, of = tried.sum(1) - tried.multiply(passed).sum(1), tried.sum(1)
    yield Factor("first_courses", count > 0, {"first_courses": count / (of + 0.5)}, {"count": count, "of": of})

    tries = (tries - tries.multiply(passed)).tocoo()
    count, most = np.bincount(tries.row, tries.data >= 2, len(history)), np.zeros(len(history))
    np.maximum.at(most, tries.row, tries.data.astype(float))
    shares = {"stuck": count.clip(max=3) / 2, "stuck_long": (most >= 3) * 1.0}
    yield Factor("stuck", attempts > 0, shares, {"count": count, "most": most})
    yield Factor("no_results", last < 0, {"no_results": np.ones(len(history))}, {})


def _enrolment(history: History, usual: State, done: DegreeCredits) -> Iterator[Factor]:
    records, total = history.records, history.total
    regular = records.attended & history.regular[records.term]
    latest = regular & (records.term == greatest(history, records.term, regular)[records.student])
    count, of = total(latest & repeated(history)), total(latest)
    yield Factor("repeating", of > 0, {"repeating": count / (of + 1)}, {"count": count, "of": of})

    # Near the end of a degree a light load is no warning, and neither is silence.
    earlier = total(history.record_opens_semester) - 1
    before = total(regular & ~latest) / earlier.clip(min=1)
    change = {"load": (np.log1p(before) - np.log1p(of)) * earlier / (earlier + 1).clip(min=1)}
    yield Factor("load", (earlier > 0) & ~done.may_have_finished, change, {"count": of, "usual": before})
    away = silent(history) & ~done.may_have_finished & (history.outcome != ON_LEAVE)
    terms = len(history.past_terms) - np.searchsorted(history.past_terms, history.last_term, "right")
    yield Factor("no_record", away, {"no_record": np.full(len(history), 2.0)}, {"count": terms})

    passed = history.matrix(records.passed).astype(bool).sum(1)
    few = {"courses_passed": -np.log1p(passed) * 0.3}
    yield Factor(
        "courses_passed",
        (total(records.settled) > 0) & ~history.truncated & ~unknown_start(history),
        few,
        {"count": passed},
    )
    near = {"nearly_done": np.ones(len(history))}
    yield Factor("nearly_done", done.nearly_done, near, {"credits": done.credits, "required": done.required})
    semester = history.semester
    yield Factor("semester", ~unknown_start(history), {"semester": 0.4 / semester}, {"semester": semester})

    left, students = usual["left"][history.programme], usual["students"][history.programme]
    overall = (usual["left"].sum() + 0.5) / (usual["students"].sum() + 1)
    ratio = {"programme": np.log((left + 10) / (students * overall + 10))}
    named = (students > 0) & (students < usual["students"].sum()) & (history.programme > 0)
    yield Factor("programme", named, ratio, {"count": left, "of": students})
