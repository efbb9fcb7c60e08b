from collections.abc import Mapping
from typing import Any

from django import template

from recommendations.records.models import Institution

register = template.Library()


@register.simple_tag
def data_date() -> Mapping[str, Any] | None:
    return Institution.objects.values("name", "changed_at").first()
