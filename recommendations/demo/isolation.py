"""Keeps the demo, whose Moodle signs in as anyone, apart from every installation."""

import fcntl
import hashlib
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from recommendations.engine.errors import InputError

HOMES = Path(".courserec-demo")
# Only what Python itself needs is passed on, so no setting of an installation can be, not even one added later.
_INHERITED = re.compile(r"PATH|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|VIRTUAL_ENV|PYTHON\w+|\w*LD_\w+|\w+_NUM_THREADS")


@contextmanager
def own_home(data: Path | None) -> Iterator[Path]:
    """A home for these records, which no other running demo has."""
    name = _name_of(data) if data else "synthetic"
    HOMES.mkdir(mode=0o700, exist_ok=True)
    (HOMES / ".gitignore").write_text("*\n")
    for number in count(1):
        home = HOMES.resolve() / (name if number == 1 else f"{name}-{number}")
        home.mkdir(mode=0o700, exist_ok=True)
        with (home / "demo.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield home
            return


def replace_environment(home: Path, public_url: str) -> None:
    """For this process and those that it starts. It must happen before any setting is read."""
    for name in [name for name in os.environ if not _INHERITED.fullmatch(name)]:
        del os.environ[name]
    packages = str(Path(__file__).resolve().parents[2])
    os.environ.update(
        COURSEREC_HOME=str(home),
        PUBLIC_URL=public_url,
        DJANGO_SETTINGS_MODULE="recommendations.demo.settings",
        PYTHONPATH=os.pathsep.join(filter(None, [packages, os.environ.get("PYTHONPATH")])),
        PYTHONUNBUFFERED="1",
    )


def listen(usual_port: int) -> socket.socket:
    """A socket on loopback: on the usual port, or on any if that is busy."""
    try:
        # `localhost` may be ::1 first, where another program would get the browser's requests.
        socket.create_connection(("localhost", usual_port), timeout=1).close()
    except OSError:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", usual_port))
    return socket.create_server(("127.0.0.1", 0))


def _name_of(data: Path) -> str:
    """Follows the content, so that changed files never mix with what an earlier import left."""
    if not data.exists():
        raise InputError(f"{data} does not exist. Give a records folder.")
    digest = hashlib.sha256()
    for path in sorted(data.iterdir()) if data.is_dir() else [data]:
        if path.is_file() and not path.name.startswith("."):
            with path.open("rb") as file:
                digest.update(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', data.stem)[:40]}-{digest.hexdigest()[:10]}"
