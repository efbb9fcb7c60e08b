"""Writes a command's files so that each is whole or untouched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from recommendations.engine.errors import InputError


@contextmanager
def files_for(folder: Path) -> Iterator[Path]:
    """A scratch folder, whose files move into `folder` once all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
            yield Path(scratch)
            for path in Path(scratch).iterdir():
                path.replace(folder / path.name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {os.strerror(error.errno) if error.errno else error}.") from error
