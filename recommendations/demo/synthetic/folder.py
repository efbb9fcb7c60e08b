"""Writing a synthetic university as a records folder, without ever replacing anyone's own records."""

import hashlib
import tempfile
from dataclasses import asdict
from pathlib import Path

import tomli_w

from recommendations.demo.synthetic.university import University
from recommendations.engine.errors import InputError

SETTINGS = "institution.toml"
TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".ods", ".toml"}


def check_free(folder: Path) -> None:
    """Refuse a folder with tables in it, unless they are an earlier synthetic university, unchanged."""
    if tables := _tables(folder):
        first_line, _, settings = (
            (folder / SETTINGS).read_bytes().partition(b"\n") if folder / SETTINGS in tables else [b""] * 3
        )
        if not first_line.startswith(b"# Synthetic") or first_line != _seal(folder, settings):
            raise InputError(f"{folder} already holds other records, such as {tables[0].name}. Choose an empty folder.")


def write_folder(university: University, folder: Path) -> None:
    check_free(folder)
    folder.mkdir(parents=True, exist_ok=True)
    institution, scale = university.institution, university.institution.scale
    settings = tomli_w.dumps(
        {
            "name": institution.name,
            "grades": {"best": scale.best, "worst": scale.worst, "pass": scale.passing},
            "rules": {"max_attempts": institution.max_attempts, "max_credits": institution.max_credits},
            "average": {name: value for name, value in asdict(institution.average).items() if value is not None},
        }
    ).encode()
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        draft = Path(scratch)
        for name, frame in university.frames.items():
            blank = "all" if name == "requirements" else ""
            flags = {column: frame[column].map({True: "yes", False: "no"}) for column in frame.select_dtypes(bool)}
            frame.assign(**flags).to_csv(
                draft / f"{name}.csv", index=False, na_rep=blank, float_format="%g", lineterminator="\n"
            )
        (draft / SETTINGS).write_bytes(_seal(draft, settings) + b"\n" + settings)
        for earlier in _tables(folder):
            earlier.unlink()
        for path in _tables(draft):
            path.replace(folder / path.name)


def _tables(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() in TABLE_SUFFIXES)


def _seal(folder: Path, settings: bytes) -> bytes:
    """A comment for the top of the settings, by which an unchanged folder is known again."""
    digest = hashlib.sha256(settings)
    for path in _tables(folder):
        if path.name != SETTINGS:
            digest.update(path.name.encode() + path.read_bytes())
    return f"# Synthetic records: no real person is in them. Checksum {digest.hexdigest()[:32]}".encode()
