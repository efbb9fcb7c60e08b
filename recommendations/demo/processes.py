"""The demo's child processes, none of which outlives it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from recommendations.engine.errors import InputError

COURSEREC = ["-c", "from courserec_site.cli import main; main()"]
_SECONDS_TO_STOP = 2


class Processes:
    def __init__(self, home: Path) -> None:
        self._home, self.log_path = home, home / "demo.log"
        self._services: dict[str, subprocess.Popen] = {}

    def __enter__(self) -> Self:
        self._log = self.log_path.open("w")
        # All children join this shell's process group. It kills the group when its input closes, which also
        # happens when the demo itself is killed.
        script = "trap '' TERM; read line; kill -s KILL 0"
        self._keeper = subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, process_group=0)
        return self

    def __exit__(self, *error: object) -> None:
        os.killpg(self._keeper.pid, signal.SIGTERM)
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for process in self._services.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
        self._keeper.communicate()
        for process in self._services.values():
            process.wait()
        self._log.close()

    def serve(self, name: str, *arguments: str, **options: Any) -> None:
        """Start a process that is to run until the demo ends."""
        self._services[name] = self._start(*arguments, stdout=self._log, stderr=self._log, **options)

    def begin(self, *arguments: str, quiet: bool = False) -> subprocess.Popen:
        """Start a `courserec` command. Its errors are always shown."""
        return self._start(*COURSEREC, *arguments, stdout=self._log if quiet else None)

    def finish(self, command: subprocess.Popen, failure: str) -> None:
        while command.poll() is None:
            self.watch(0.05)
        if command.returncode:
            raise InputError(failure)

    def watch(self, seconds: float) -> None:
        """Wait that long, and raise if a service has stopped."""
        time.sleep(seconds)
        for name, process in self._services.items():
            if process.poll() is not None:
                raise InputError(f"The demo's {name} has stopped. {self.log_path} says why.")

    def _start(self, *arguments: str, **options: Any) -> subprocess.Popen:
        return subprocess.Popen(
            [sys.executable, *arguments],
            cwd=self._home,
            stdin=subprocess.DEVNULL,
            process_group=self._keeper.pid,
            **options,
        )
