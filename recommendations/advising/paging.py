"""Pages of a long list whose scope is costly to work out."""

from typing import Any

from django.db.models import Count, QuerySet, Window


class Pageable:
    """The keys of ordered rows, for a paginator. One query gives their number and the first pages."""

    FIRST = 500

    def __init__(self, rows: QuerySet) -> None:
        self._keys = rows.values_list("pk", flat=True)
        self._first = list(self._keys.annotate(total=Window(Count("*"))).values_list("pk", "total")[: self.FIRST])

    def __len__(self) -> int:
        return self._first[0][1] if self._first else 0

    def __getitem__(self, rows: Any) -> list[Any]:
        return list(self._keys[rows]) if rows.stop > self.FIRST else [pk for pk, _total in self._first[rows]]
