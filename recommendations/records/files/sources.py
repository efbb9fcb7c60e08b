"""Finds the files of an import. A zip is read in memory, so nothing in it is ever written anywhere."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from recommendations.engine.errors import InputError
from recommendations.records.files import limits
from recommendations.records.files.problems import Findings, quoted, some

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".toml", ".csv", ".tsv", ".txt", *WORKBOOKS)


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes
    # Not asked for, but found next to what was.
    beside: bool = False

    @classmethod
    def unread(cls, name: str) -> "Source":
        """A file among others that is not of a kind that holds tables. It is kept only to be named as passed over."""
        return cls(name, b"")

    @property
    def stem(self) -> str:
        """Windows hides extensions, so people end up with records.csv.csv."""
        stem = PurePosixPath(self.name).stem
        return PurePosixPath(stem).stem if _suffix(stem) in SUFFIXES else stem

    @property
    def is_settings(self) -> bool:
        return self.name.lower().endswith((".toml", ".toml.txt"))

    @property
    def is_zipped(self) -> bool:
        return self.content.startswith((b"PK\x03\x04", b"PK\x05\x06"))

    @property
    def unpacked_bytes(self) -> int:
        if not self.is_zipped:
            return len(self.content)
        with _opened(self) as archive:
            return sum(member.file_size for member in archive.infolist())

    @property
    def is_workbook(self) -> bool:
        """By its content: programs save text under a spreadsheet's extension, and the reverse."""
        return self.is_zipped or self.content.startswith(b"\xd0\xcf\x11\xe0")


def from_path(path: Path) -> list[Source]:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    files, others = [path], []
    if path.is_dir():
        present = sorted(file for file in path.iterdir() if file.is_file() and not is_clutter(file.name))
        files = [file for file in present if is_wanted(file.name)]
        others = [Source.unread(file.name) for file in present[: limits.MAX_FILES] if not is_wanted(file.name)]
        if not files:
            raise InputError(f"The folder {path} has no institution.toml, records.csv or other table in it.")
    limits.check_count(str(path), len(files), limits.MAX_FILES, "files")
    limits.check_size(str(path), sum(file.stat().st_size for file in files), limits.MAX_BYTES)
    return [Source(file.name, file.read_bytes()) for file in files] + others


def unpacked(sources: Iterable[Source], findings: Findings) -> list[Source]:
    """The sources, with each zip replaced by its files. Workbooks, which are zips too, count towards the same limit."""
    found, waiting, size = [], [(source, False) for source in sources], 0
    for source, packed in waiting:
        if not source.content and not is_wanted(source.name) and len(waiting) > 1:
            findings.notes.append(f"{source.name} is passed over: it is no CSV, text, XLSX or ODS file.")
            continue
        if not source.is_zipped:
            if _suffix(source.name) == ".zip":
                raise InputError(f"{source.name} is not a zip file, or is damaged.")
            found.append(source)
            continue
        with _opened(source) as archive:
            size += source.unpacked_bytes
            limits.check_size(f"Unpacked, {source.name}", size, limits.MAX_UNPACKED_BYTES)
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                # The sizes above are only what the file claims. This reads no further than they say.
                if archive.testzip():
                    raise zipfile.BadZipFile
                found.append(source)
            elif packed:
                raise InputError(f"{source.name} is a zip inside a zip. Unpack it first.")
            else:
                waiting += [(member, True) for member in _members(source.name, archive, findings)]
    return found


@contextmanager
def _opened(source: Source) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
            limits.check_count(source.name, len(archive.infolist()), limits.MAX_FILES, "files")
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise InputError(f"{source.name} cannot be unpacked: it is damaged, cut short or has a password.") from None


def _members(name: str, archive: zipfile.ZipFile, findings: Findings) -> list[Source]:
    """The files of the zip's topmost folder that has any."""
    paths = {member: PurePosixPath(member.filename.replace("\\", "/")) for member in archive.infolist()}
    for path in paths.values():
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"{name} holds {quoted(str(path))}, a path that leads outside the zip.")
    paths = {m: p for m, p in paths.items() if not m.is_dir() and not is_clutter(p.name) and "__MACOSX" not in p.parts}
    wanted = [path for path in paths.values() if is_wanted(path.name)]
    tables = [path for path in wanted if _suffix(path.name) != ".txt"] or wanted
    if not tables:
        raise InputError(f"{name} has no institution.toml, records.csv or other table in it.")
    depth = min(len(path.parts) for path in tables)
    folders = sorted({path.parent for path in tables if len(path.parts) == depth})
    if len(folders) > 1:
        raise InputError(f"{name} has tables in several folders ({some(list(map(str, folders)))}). Zip one of them.")
    if others := [str(path) for path in wanted if path.parent != folders[0]]:
        findings.notes.append(f"{name}: files in other folders are passed over: {some(others)}.")
    return [
        Source(path.name, archive.read(member)) if is_wanted(path.name) else Source.unread(path.name)
        for member, path in paths.items()
        if path.parent == folders[0]
    ]


def is_wanted(name: str) -> bool:
    return _suffix(name) in SUFFIXES and not is_clutter(name)


def is_clutter(name: str) -> bool:
    """What folders hold besides their data, and nobody expects to hear of."""
    return name.lower().startswith((".", "~$", "readme", "license", "licence", "thumbs.db", "desktop.ini"))


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
