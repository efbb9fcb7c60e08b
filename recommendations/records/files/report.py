"""What an import would do, or did."""

import re
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from recommendations.records.files.problems import Findings, Problem, quoted, some

VERSION = 1


@dataclass(frozen=True)
class FileSummary:
    """`title` is the name of the file or sheet alone. `table` is blank for one that was not recognised."""

    name: str
    title: str
    table: str
    encoding: str
    columns: list[str]
    sample: list[list[str]]
    ignored: list[str]


@dataclass
class Change:
    """The counts for one table.

    Of the stored rows that the files lack, `dropped` ones always go, `removable` ones go if removal is chosen, and
    those `in_use` never do. `removed` counts all that go.
    """

    table: str
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    removable: int = 0
    in_use: int = 0
    examples: list[str] = field(default_factory=list)
    dropped: int = 0

    @property
    def kept(self) -> int:
        return self.removable + self.dropped - self.removed + self.in_use

    def __str__(self) -> str:
        text = f"{self.table}: {self.added:,} added, {self.changed:,} changed, {self.removed:,} removed"
        text += f", {self.unchanged:,} unchanged"
        if self.kept > self.in_use:
            text += f"; {self.removable:,} not in the files, kept unless removal is chosen"
        return text + (f"; {self.in_use:,} not in the files, but in use and kept" if self.in_use else "")


@dataclass
class Report:
    findings: Findings = field(default_factory=Findings)
    files: list[FileSummary] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    quality: list[str] = field(default_factory=list)
    from_moodle: bool = False
    # Those whom the report shows, for the audit log.
    student_ids: list[str] = field(default_factory=list)

    @property
    def is_clean(self) -> bool:
        return not self.findings.problems

    @property
    def changes_anything(self) -> bool:
        return any(change.added or change.changed or change.removed for change in self.changes)

    @property
    def removable(self) -> int:
        return sum(change.removable for change in self.changes)

    def students_shown(self, candidates: Collection[str]) -> list[str]:
        """Those in its sample rows, and those of `candidates` whom any of its sentences names."""
        sampled = {
            row[file.columns.index(column)]
            for file in self.files
            for column in {"student_id", "person"}.intersection(file.columns)
            for row in file.sample
        }
        text = "\n".join([*self.lines(examples=True), *map(str, self.findings.problems)])
        # An id may hold spaces, so the text is cut into phrases as well as into words.
        phrases = re.split(r" / |[,:] |[\n“”]|\b(?:add|change|remove|and) ", text)
        words = {word.strip().removesuffix(".") for word in (*phrases, *re.split(r"[\s,:“”]+", text))}
        return sorted((sampled | words.intersection(candidates)) - {""})

    def counts_only(self) -> "Report":
        """Without anything that could name a person."""
        return Report(changes=[replace(change, examples=[]) for change in self.changes])

    def as_json(self) -> dict[str, Any]:
        return {"version": VERSION, **asdict(self)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Report":
        findings = stored["findings"] | {"problems": [Problem(**item) for item in stored["findings"]["problems"]]}
        files, changes = [FileSummary(**item) for item in stored["files"]], [Change(**c) for c in stored["changes"]]
        return cls(
            Findings(**findings),
            files,
            changes,
            stored["quality"],
            stored["from_moodle"],
            stored.get("student_ids", []),
        )

    def lines(self, examples: bool) -> Iterator[str]:
        """As text, without the problems."""
        for file in self.files:
            yield f"{file.name}: {file.table or 'no table'}" + (f", {file.encoding}" if file.encoding else "")
            if file.ignored:
                yield f"  columns passed over: {some(list(map(quoted, file.ignored)), 30)}"
            yield from ("  " + " | ".join(map(quoted, row)) for row in file.sample if examples)
        for change in self.changes:
            yield str(change)
            yield from (f"  {example}" for example in change.examples if examples)
        yield from (f"Note: {note}" for note in self.findings.notes)
        yield from (f"Data quality: {remark}" for remark in self.quality)
