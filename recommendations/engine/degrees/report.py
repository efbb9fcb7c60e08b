"""The audit of every student, as the rows of `audit.csv`."""

import csv
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recommendations.engine.degrees.audit import Audit, Auditor
from recommendations.engine.degrees.wording import Wording
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.saving import files_for
from recommendations.engine.tables import Tables
from recommendations.engine.term_typos import stray_terms
from recommendations.engine.vocabulary import Status
from recommendations.spreadsheets import escape

FILE = "audit.csv"
RESULTS = (Status.PASSED, Status.FAILED, Status.ABSENT)


class AuditRow(NamedTuple):
    student_id: str
    programme: str
    complete: bool
    credits: float
    average: float | None
    standing: str
    missing: str


def latest_term_with_results(tables: Tables) -> str | None:
    """A far-off term with a few records, such as a mistyped year, counts only if the table `terms` dates it.

    Withdrawals come in while a term runs, so they alone do not end one that has courses in progress.
    """
    records, calendar = tables.records, tables.calendar
    dated = set(tables.terms.term[tables.terms.starts_on.notna()])
    strays = stray_terms(calendar, tables.term_sizes).keys() - dated

    def terms_with(*statuses: Status) -> set[str]:
        return set(records.term[records.status.isin(statuses)].unique()) - strays

    terms = terms_with(*RESULTS) | (terms_with(Status.WITHDRAWN) - terms_with(Status.IN_PROGRESS))
    return max(terms, key=calendar.position.__getitem__, default=None)


def audit_rows(tables: Tables, progress: Callable[[float], None] = lambda share: None) -> Iterator[AuditRow]:
    """A row for each student and programme, as of the end of the latest term with results."""
    latest, calendar = latest_term_with_results(tables), tables.calendar
    if latest:
        calendar = calendar.extended(latest, 1)
    following = calendar.names[calendar.position[latest] + 1] if latest else next(iter(calendar.names), "")
    history = History.of(tables, following)
    words, size = Wording(history.catalogue, ids=True), history.catalogue.block_size
    for block in np.array_split(np.arange(len(history)), len(history) // min(size, 2_500) + 1):
        some = history.select(block)
        auditor = Auditor(Eligibility(some), results_are_in=True)
        for student in range(len(some)):
            entered = _programmes(some, student)
            curricula = [some.catalogue.curricula.of(programme, term) for programme, term in entered.items()]
            yield from _rows(auditor.audit(student, curricula=curricula), some.students.ids[student], [*entered], words)
        progress((block.max(initial=0) + 1) / max(len(history), 1))


def write_audit(rows: Iterable[AuditRow], folder: Path) -> Path:
    with files_for(folder) as scratch, (scratch / FILE).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(AuditRow._fields)
        for student_id, programme, complete, credits, average, standing, missing in rows:
            figures = f"{credits:.10g}", "" if average is None else repr(average)
            writer.writerow(
                [escape(student_id), escape(programme), str(complete).lower(), *figures, standing, escape(missing)]
            )
    return folder / FILE


def _programmes(history: History, student: int) -> dict[str, str]:
    """The main programme and all others that have not ended before the latest term, each with the term of entry."""
    students, names, terms = history.students, history.catalogue.programmes, history.calendar.names
    columns = (one[student].tolist() for one in (students.programmes, students.entered, students.until))
    found = {names[history.programme[student]]: terms[min(history.entered[student], history.now)]}
    for programme, entered, until in zip(*columns, strict=True):
        if until >= max(history.now - 1, 0):
            found.setdefault(names[programme], terms[min(entered, history.now)])
    return {name: term for name, term in found.items() if name or len(found) == 1}


def _rows(audit: Audit, student_id: str, programmes: list[str], words: Wording) -> Iterator[AuditRow]:
    broken = [words.alert(alert) for alert in audit.academic.alerts if alert.bars]
    if any(alert.result_pending for alert in audit.academic.alerts):
        broken.append("A result that would keep the deadline is not out yet.")
    lacking = audit.lacking_today()
    for programme in programmes:
        missing = [*broken, *map(words.missing, lacking.get(programme, ()))]
        if programme not in lacking:
            missing.append("No degree rules are on record for this programme.")
        elif not audit.today.exact and not audit.today.is_complete(programme):
            missing.append("These rules were too hard to search fully, so less may be missing.")
        complete = audit.is_complete(programme)
        yield AuditRow(
            student_id, programme, complete, audit.credits, audit.average, audit.academic.status, " ".join(missing)
        )
