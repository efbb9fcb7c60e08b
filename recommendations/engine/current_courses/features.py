"""What the chance of passing a course in progress rests on."""

import numpy as np
from scipy.special import logit

from recommendations.engine.current_courses.snapshots import Snapshot
from recommendations.engine.history import History
from recommendations.engine.outcomes.courses import shrunk_mean
from recommendations.engine.outcomes.features import repeated
from recommendations.engine.storage import State

# Each feature's weight in log odds where the examples say nothing, and 1 or -1 if more of it can only help or harm.
# The baseline's features would be the same if the totals were dealt out at random among those who have one.
BASELINE_FEATURES = {
    "course_pass_rate": (0.6, 1),
    "student_record": (1.5, 1),
    "retake": (0, 0),
    "has_total": (-0.3, 0),
    "class_mean": (0, 0),
    "no_total": (-0.5, -1),
    "no_other_totals": (0, -1),
    "behind_class": (0, -1),
}
FEATURES = BASELINE_FEATURES | {
    "above_pass_mark": (2, 1),
    "below_pass_mark": (-2, -1),
    "trend": (0, 0),
    "other_courses": (0.5, 1),
    "missed_work": (-0.5, -1),
    "weeks_away": (-0.5, -1),
}
COLUMN = {name: column for column, name in enumerate(FEATURES)}
# Totals are measured from the pass mark, in units of this share of the scale.
UNIT = 0.25
# A student's latest total is behind when it is so many days older than most of the class's.
BEHIND_DAYS = 14


def pass_rates(history: History) -> np.ndarray:
    """Each course's pass rate in the results so far, drawn towards the overall one."""
    records = history.records
    passed = records.passed[records.settled]
    overall = (passed.sum() + 3) / (len(passed) + 4)
    return (overall + shrunk_mean(records.course[records.settled], passed - overall, history.catalogue.size, 10)).round(
        6
    )


def features(history: History, rows: np.ndarray, now: Snapshot, term: State) -> np.ndarray:
    """The latest term's records `rows` × `FEATURES`. `term` has the `pass_rates` and the `classes` of that term."""
    records, scale, of_class = history.records, history.catalogue.institution.scale, term["classes"]
    student, course, rates = records.student[rows], records.course[rows], term["pass_rates"]
    earlier = records.settled & (records.term < history.latest)
    record = history.total(earlier * (records.passed - rates[records.course])) / (history.total(earlier) + 3)

    def others(values: np.ndarray) -> np.ndarray:
        return np.bincount(student, values, len(history))[student] - values

    pass_mark, graded = round(scale.quality(scale.passing), 6), ~np.isnan(now.quality)
    lead = np.nan_to_num(now.quality - pass_mark) / UNIT
    # Lacking a total says something only where most of the class has one.
    lacking = ~graded & ~now.withheld & (of_class["graded_share"][course] >= 0.5)
    columns = {
        "course_pass_rate": logit(rates.clip(0.05, 0.97))[course],
        "student_record": record[student],
        "retake": repeated(history)[rows] * 0.5,
        "above_pass_mark": lead.clip(0, 2),
        "below_pass_mark": -lead.clip(-2, 0),
        "has_total": graded,
        "class_mean": graded * (of_class["mean"][course] - pass_mark) / UNIT,
        "trend": np.nan_to_num(now.quality - now.first_quality) / UNIT,
        "other_courses": others(lead) / (others(graded) + 1),
        "no_total": lacking * 3,
        "no_other_totals": others(lacking) / (others(graded | lacking) + 1),
        "behind_class": of_class["day"][course] - now.day > BEHIND_DAYS,
        "missed_work": np.log1p(np.nan_to_num(now.missed).clip(min=0)),
        "weeks_away": np.log1p((np.nan_to_num(now.days_away) // 7 - 1).clip(min=0)),
    }
    return np.column_stack([columns[name] for name in FEATURES]).astype(float)


def margin(x: np.ndarray) -> np.ndarray:
    """From rows of features, how far each total lies above the pass mark."""
    return x[:, COLUMN["above_pass_mark"]] - x[:, COLUMN["below_pass_mark"]]
