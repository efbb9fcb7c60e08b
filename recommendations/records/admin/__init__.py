"""The admin of the records. Edits pass the same checks as files."""

from recommendations.records.admin import catalogue, institution, people, results

__all__ = ["catalogue", "institution", "people", "results"]
