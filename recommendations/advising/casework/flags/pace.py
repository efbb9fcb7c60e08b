"""How far behind the study plan is unusual. Many plans are faster than their real students."""

from collections import defaultdict

import numpy as np

from recommendations.engine.history import History
from recommendations.engine.rows import GRADUATED
from recommendations.engine.vocabulary import MIN_GROUP

# Unusual is both: this many semesters further behind than the median, and at or past this percentile.
BEYOND_MEDIAN, PERCENTILE = 1, 80
WHOLE_PROGRAMME = ""

# By programme and cohort, the number of semesters behind the plan from which a student stands out.
LagThresholds = dict[str, dict[str, float]]


def unusual_lags(history: History, lags: np.ndarray) -> LagThresholds:
    """By programme and cohort, the least lag that stands out. `lags` are in semesters, and NaN where unknown.

    Graduates count as on plan, so that the last few of an old cohort are not compared only with each other.
    """
    lags = np.where(history.outcome == GRADUATED, 0, lags)
    groups = defaultdict(list)
    for student in np.flatnonzero(~np.isnan(lags) & ~history.students.no_training).tolist():
        programme, cohort = _cohort(history, student)
        for group in (cohort, WHOLE_PROGRAMME):
            groups[programme, group].append(lags[student])
    thresholds: LagThresholds = defaultdict(dict)
    for (programme, cohort), peers in groups.items():
        if len(peers) >= MIN_GROUP:
            median, high = np.percentile(peers, [50, PERCENTILE]).tolist()
            thresholds[programme][cohort] = max(median + BEYOND_MEDIAN, high)
    return dict(thresholds)


def stands_out(history: History, student: int, lag: float, thresholds: LagThresholds) -> bool:
    """A small cohort is compared with its programme. In a small programme the plan alone decides."""
    programme, cohort = _cohort(history, student)
    own = thresholds.get(programme, {})
    return lag >= own.get(cohort, own.get(WHOLE_PROGRAMME, 0)) - 1e-6


def _cohort(history: History, student: int) -> tuple[str, str]:
    entered = min(history.entered[student], history.now)
    return history.catalogue.programmes[history.programme[student]], history.calendar.names[entered]
