"""A file for each erasure, kept outside the database so that it outlives the restore of an older backup.

A receipt holds keyed hashes alone. It names nobody to someone who lacks `SECRET_KEY`.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings

from recommendations.engine.errors import InputError

FORMAT = 1


@dataclass(frozen=True)
class Receipt:
    erased_at: datetime
    # What the erasure added to the table `Erased`.
    pseudonyms: frozenset[str]


def default_folder() -> Path:
    return settings.HOME / "erasures"


def write_receipt(receipt: Receipt) -> None:
    path = default_folder() / f"{receipt.erased_at:%Y-%m-%d-%H%M%S-%f}.json"
    content = {"format": FORMAT, "erased_at": receipt.erased_at.isoformat(), "pseudonyms": sorted(receipt.pseudonyms)}
    try:
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".part")
        draft.write_text(json.dumps(content, indent=1))
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Nothing was erased, because {path} cannot be written: {error.strerror}.") from error


def read_receipts(folder: Path) -> list[Receipt]:
    """The oldest first."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Name the folder “erasures” of the installation that erased.")
    return [_read(path) for path in sorted(folder.glob("*.json"))]


def _read(path: Path) -> Receipt:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            raise InputError(f"{path} was written by a later release.")
        return Receipt(datetime.fromisoformat(content["erased_at"]), frozenset(content["pseudonyms"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} cannot be read as the receipt of an erasure.") from error
