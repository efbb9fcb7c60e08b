from typing import Any

from django.core.management.commands import flush

from recommendations.advising.audit.seal import unsealed


class Command(flush.Command):
    """Django's command that empties the whole database, which the log's triggers would otherwise stop halfway."""

    def handle(self, **options: Any) -> None:
        with unsealed():
            super().handle(**options)
