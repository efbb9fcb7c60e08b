from typing import Any

from django import template
from django.db.models import Subquery

from recommendations.records.models import Institution
from recommendations.records.moodle.freshness import stale_before
from recommendations.records.moodle.models import Site

register = template.Library()


@register.simple_tag
def data_date() -> dict[str, Any] | None:
    """How old the records and Moodle's data are, in one query."""
    site = {name: Subquery(Site.objects.values(name)[:1]) for name in ("synced_at", "behind", "every_hours")}
    data: Any = Institution.objects.values("name", "changed_at", **site).first()
    if data is None:
        return None
    overdue = data["synced_at"] and data["synced_at"] < stale_before(data["every_hours"])
    return {**data, "stale": bool(data["behind"] or overdue)}
