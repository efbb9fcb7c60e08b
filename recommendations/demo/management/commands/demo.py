import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Command(BaseCommand):
    help = "Try Courserec inside a stand-in Moodle, on this machine alone and apart from any installation."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--data", type=Path, metavar="DIR", help="a records folder (default: a synthetic university)"
        )
        parser.add_argument("--port", type=int, metavar="N", help="of the course page (default: 8001, or a free one)")

    def handle(self, *args: Any, data: Path | None, port: int | None, **options: Any) -> None:
        from recommendations.demo import show

        for number in _STOPS:
            signal.signal(number, _stop)
        with suppress(KeyboardInterrupt):
            show.run(data.expanduser().resolve() if data else None, port, self.say)
        self.say("The demo has stopped.")

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()


def _stop(*received: object) -> None:
    # A second Ctrl-C must not cut the cleaning up short.
    for number in _STOPS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
