"""The admin of the records. Edits pass the same checks as files."""

from django.contrib import admin

from recommendations.records.admin import catalogue, institution, people, results
from recommendations.records.admin.base import register_default_admin
from recommendations.records.models import MODELS

__all__ = ["catalogue", "institution", "people", "results"]

for model in MODELS.values():
    if not admin.site.is_registered(model):
        register_default_admin(model)
