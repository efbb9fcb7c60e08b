"""The engine's one output."""

from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False)
class Advice:
    """Advice for one term. Every cell is a JSON value or NaN, so that a run can store columns it does not know.

    `students` has a row per current student: `student_id`, `programme`, `semester` (of study, in the advised term),
    `credit_limit`, and `limit_stated` (False where the limit is a percentile of real loads), and `pace` (the credits per
    term to plan with).

    `courses` has each student's best eligible courses, ordered by `student_id` and `rank` (from 1): `course_id`,
    `in_set`, `score` (0 to 1), `pass_probability` and `expected_grade` (points; both NaN where not known), the
    steering scores `interest`, `timing` and `grade` (0 to 1), `worth` (what sets are chosen by), `required`,
    `requirement` (the open one that it counts towards, or ""), and the other facts that `reasons.py` reads.

    Where there are sections, `rank` and `worth` allow for the timetable and `score` does not. `courses` then also has
    `claim` and `all_claims` (see `timetable/competing.py`).

    Where running totals count, `students` also has `likely_retakes` (course ids) and `pass_chances` (by course id).
    `score` and `worth` include the chance that the course turns out to be open, and `worth_if_open` does not. A row is
    `plan_b` if only other results than the expected ones would open it, and `if_retake` if its course is in progress.

    `risk` has `student_id`, `risk`, `flagged`, `reasons` (a list of `{"code": …, "values": {…}}`) and
    `risk_if_passed` (the scenario that the set is passed). It is None where risk is off or cannot be supported.

    `demand` has `course_id`, the `expected` enrolment, and its 80% interval from `low` to `high`.

    `card` is the model card: what was trained on what, and how it did in the self-check. `messages` are sentences
    for the operator on what this history cannot support.
    """

    term: str
    students: pd.DataFrame
    courses: pd.DataFrame
    risk: pd.DataFrame | None
    card: dict[str, Any]
    messages: list[str]
    demand: pd.DataFrame
