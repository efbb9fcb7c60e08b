"""Records that are newer than the advice."""

from dataclasses import replace

from recommendations.engine.history import History
from recommendations.engine.tables import Tables
from recommendations.engine.vocabulary import Status


def with_later_records(history: History, tables: Tables) -> History:
    """`history`, also knowing the records of the advised term and after, which a history as of that term leaves out.

    They arrive when the term begins before the next run. A result then counts as an earlier one, and a course in
    progress as registered, so that neither is recommended.
    """
    records, names = tables.records, history.calendar.names
    later = set(names[history.now :])
    if not history.now or later.isdisjoint(records.term.tolist()):
        return history
    late = records.term.isin(later) & (records.status != Status.REGISTERED)
    if not late.any():
        return history
    running = late & records.status.isin([Status.IN_PROGRESS, Status.UNKNOWN])
    moved = records.assign(
        term=records.term.mask(late, names[history.now - 1]).mask(running, history.term),
        status=records.status.mask(running, Status.REGISTERED.value),
    )
    return History.of(replace(tables, records=moved), history.term, history.catalogue)
