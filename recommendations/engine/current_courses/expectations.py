"""What a student expects of their courses in progress, applied to their stored advice without a new run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from recommendations.engine.history import History
from recommendations.engine.reasons import SEPARATOR

Rows = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Expectations:
    """`student` is their stored row of `Advice.students`, and `history` is their own, as of today.

    `stated` has True for "I expect to pass" and False for "I may need to retake", by course id. It overrules the run.
    Whatever was stated or stored about a course counts only while that course is in progress.
    """

    history: History
    student: Mapping[str, Any]
    stated: Mapping[str, bool]

    @property
    def current(self) -> list[str]:
        """The courses in progress that end before the advised term."""
        history = self.history
        courses = np.unique(history.records.course[history.record_awaits_result])
        return [history.catalogue.course_ids[course] for course in courses.tolist()]

    @property
    def retakes(self) -> list[str]:
        """The courses in progress that the advice supposes not to be passed."""
        likely = self.student.get("likely_retakes", ())
        return [course for course in self.current if not self.stated.get(course, course not in likely)]

    def expected_history(self) -> History:
        """The history to check rules against: the `retakes` are open again, and what builds on them is not."""
        if not (retakes := self.retakes):
            return self.history
        failed = [self.history.catalogue.index[course] for course in retakes]
        return self.history.assuming_failed(np.isin(self.history.records.course, failed))

    def rows(self, stored: Rows) -> dict[str, Mapping[str, Any]]:
        """The student's rows of `Advice.courses` by course id, with `worth` and `in_set` as their word makes them.

        A stated retake joins the set. So does a course that gave way to a doubt which the student does not share, if it
        is now worth more than one in the set. A stated retake that the run did not rank has no row to return.
        """
        stated = {course: self.stated[course] for course in self.current if course in self.stated}
        sure = [course for course, passes in stated.items() if passes]
        least = min((row["worth"] for row in stored.values() if row["in_set"]), default=0.0)
        changed = {}
        for course, row in stored.items():
            if stated.get(course) is False:
                changed[course] = {**row, "worth": 1.0, "in_set": True}
            elif (worth := self._worth(row, sure)) > row["worth"]:
                changed[course] = {**row, "worth": worth, "in_set": row["in_set"] or worth > least}
        if not changed:
            return dict(stored)
        return dict(sorted({**stored, **changed}.items(), key=lambda pair: -pair[1]["worth"]))

    def _worth(self, row: Mapping[str, Any], sure: Collection[str]) -> float:
        chances = self.student.get("pass_chances", {})
        awaited = row["depends_on"].split(SEPARATOR)
        if "worth_if_open" not in row or not any(course in sure for course in awaited):
            return row["worth"]
        return row["worth_if_open"] * prod(chances.get(course, 1) for course in awaited if course not in sure)
