"""Whether students came back after a term, which is what their risk figure for that term tried to foresee."""

from collections import defaultdict

import numpy as np
from django.db.models import QuerySet

from recommendations.engine.history import History
from recommendations.engine.risk import leaving


class Returns:
    def __init__(self, history: History) -> None:
        self._history = history
        self.row_of = {student_id: row for row, student_id in enumerate(history.students.ids)}
        self._left = leaving.fates(history)

    def came_back(self, student_id: str, term: str) -> bool | None:
        """None until a later term is on record, and for someone who is on leave or may have finished."""
        row, position = self.row_of.get(student_id), self._history.calendar.position.get(term)
        if row is None or position is None or position >= self._history.latest:
            return None
        if self._history.last_term[row] > position:
            return True
        return None if np.isnan(self._left[row]) else not self._left[row]

    def store(self, rows: QuerySet, student_field: str = "student") -> None:
        """Bring `came_back` up to date in rows that have a `term`. Someone may still return after a break."""
        changed = defaultdict(list)
        for pk, student_id, term, before in rows.values_list("pk", student_field, "term", "came_back"):
            if (now := self.came_back(student_id, term)) != before:
                changed[now].append(pk)
        for value, pks in changed.items():
            for start in range(0, len(pks), 5000):
                rows.filter(pk__in=pks[start : start + 5000]).update(came_back=value)
