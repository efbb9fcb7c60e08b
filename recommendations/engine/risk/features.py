"""The risk model's features. Each belongs to one factor, and each factor is a fact that can be given as a reason."""

from typing import NamedTuple

import numpy as np

from recommendations.engine.history import History


class Feature(NamedTuple):
    factor: str
    # Its weight, in log odds, where the examples say nothing.
    usual: float
    # 1 if more of it can only raise the risk, -1 if only lower it. So no reason points the wrong way.
    sign: int = 1
    # Whether it is measured from the average student. Otherwise 0 is the ordinary case.
    centred: bool = True


# All weights are held to the usual ones equally firmly, so a feature is scaled down as far as its effect is doubtful.
FROM_RECORDS = {
    "not_passed_lately": Feature("not_passed_lately", 0.7),
    "passed_nothing": Feature("not_passed_lately", 0.7, centred=False),
    "not_passed_overall": Feature("passed_overall", 0.3),
    "shortfall": Feature("passed_overall", 0.7, centred=False),
    "absent_lately": Feature("absent_lately", 0.5),
    "missed_overall": Feature("missed_overall", 0.5),
    "first_courses": Feature("first_courses", 0.3, centred=False),
    "grades": Feature("grades", 0.3, centred=False),
    "stuck": Feature("stuck", 0.3),
    "stuck_long": Feature("stuck", 0.3, centred=False),
    "repeating": Feature("repeating", 0.2),
    "load": Feature("load", 0.3, centred=False),
    "courses_passed": Feature("courses_passed", 0),
    "nearly_done": Feature("nearly_done", -1, -1, centred=False),
    "programme": Feature("programme", 0.3, centred=False),
    "semester": Feature("semester", 0.5, 0),
    "no_results": Feature("no_results", 0, 0, centred=False),
    "no_record": Feature("no_record", 1.5, centred=False),
}
# These come from the running totals of the courses in progress.
FROM_TOTALS = {
    "expected_not_passed": Feature("running_totals", 1.5),
    "likely_to_pass_nothing": Feature("running_totals", 1, centred=False),
    "low_totals": Feature("running_totals", 0.3),
    "first_courses_in_doubt": Feature("running_totals", 0.7, centred=False),
    "few_passes_expected": Feature("running_totals", 1),
    "few_passes_in_all": Feature("running_totals", 0.7),
    "no_totals": Feature("no_totals", 1, centred=False),
    "missed_work": Feature("missed_work", 0.5, centred=False),
    "weeks_away": Feature("last_access", 0.7, centred=False),
}
FEATURES = FROM_RECORDS | FROM_TOTALS
BASELINE_FEATURES = ("not_passed_lately", "semester", "no_results", "no_record", "expected_not_passed")


class Factor(NamedTuple):
    """Each array has an entry per student. Where the factor does not apply, it neither counts nor is given."""

    code: str
    applies: np.ndarray
    features: dict[str, np.ndarray]
    values: dict[str, np.ndarray]


def matrix(found: list[Factor]) -> np.ndarray:
    """Students × `FEATURES`, with NaN where a factor does not apply."""
    columns = {name: np.where(f.applies, values, np.nan) for f in found for name, values in f.features.items()}
    return np.column_stack([columns[name] for name in FEATURES]).astype(np.float32)


def of_first_semester(history: History) -> np.ndarray:
    """The records of courses that the student's study plan puts in the first semester."""
    records = history.records
    return history.catalogue.curricula.semester[history.versions[records.student, 0], records.course] == 1
