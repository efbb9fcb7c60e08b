"""Finds every row that is held about students by following the foreign keys, so that no table can be forgotten."""

from collections.abc import Iterator

from django.db import models
from django.db.models import QuerySet

from recommendations.records.models import Student


def held_about(students: QuerySet[Student]) -> Iterator[QuerySet]:
    """The rows of each table that belong to these students. Dependent rows come before those that they depend on."""
    yield from _dependents(students)
    yield students


def _dependents(rows: QuerySet) -> Iterator[QuerySet]:
    for relation in rows.model._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete in (models.CASCADE, models.PROTECT):
            table = relation.related_model
            found = table._base_manager.filter(**{f"{relation.field.name}__in": rows})
            yield from _dependents(found)
            yield found
