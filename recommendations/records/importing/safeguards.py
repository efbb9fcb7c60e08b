"""Stops an import that would lose much at once, until somebody confirms it."""

import pandas as pd

from recommendations.engine.vocabulary import Status
from recommendations.records.files.problems import Findings, Problem, some
from recommendations.records.importing.comparing import Difference
from recommendations.records.importing.options import Options

# Results and the links to Moodle are never cleared in bulk on purpose. Other columns, such as an outcome, may be.
_GUARDED = ("grade", "moodle_user_id", "username")
_MANY = 10
# A file that lacks more than this share of the advisors is more likely one department's than a list of all.
_MANY_ADVISORS_SHARE = 0.25


def check_cleared_values(difference: Difference, given: pd.DataFrame, findings: Findings) -> None:
    """An export that went wrong often has a column's heading and none of its values."""
    new = difference.changed
    old = difference.stored.loc[new.index]
    for column in new.columns.intersection(given.columns):
        cleared = _is_blank(new[column]) & ~_is_blank(old[column])
        if column == "grade" and "status" in new:
            # A result that becomes a withdrawal, say, rightly loses its grade.
            cleared &= (new.status == old.status) | (new.status == Status.UNKNOWN)
        if not (count := int(cleared.sum())):
            continue
        all_blank = len(given) > 1 and _is_blank(given[column]).all()
        if (all_blank or count >= _MANY) if column in _GUARDED else (all_blank and count >= _MANY):
            cause = (
                f"its blank cells would clear {count:,} stored value{'s' * (count > 1)}. Check the export, leave the "
                "column out, or confirm that they are to be cleared (--clear-values)"
            )
            findings.add(Problem(cause, difference.name, column=column, unmapped="clear_values"))


def end_appointments(appointments: Difference, given: pd.DataFrame, options: Options, findings: Findings) -> None:
    """Appointments that came from a file end once the file lacks them, since they open students' records."""
    lacking = appointments.missing
    if lacking.empty or options.appointments == "keep" or options.remove_missing:
        return
    imported = appointments.stored[appointments.stored.imported.astype(bool)]
    absent = set(lacking.moodle_user_id) - set(given.moodle_user_id)
    is_many = (
        given.empty
        or len(absent) >= min(_MANY, max(2, _MANY_ADVISORS_SHARE * imported.moodle_user_id.nunique()))
        or (len(lacking) > len(imported) / 2 and lacking.moodle_user_id.nunique() > 1)
    )
    advisors = some(sorted(set(lacking.moodle_user_id)))
    if is_many and options.appointments != "end":
        cause = (
            f"the file lacks {len(lacking):,} of the {len(imported):,} appointments that came from files, of the Moodle "
            f"users {advisors}. Confirm that they end (--appointments end), or keep them if the file lists only some "
            "advisors (--appointments keep)"
        )
        findings.add(Problem(cause, "advisors", unmapped="appointments"))
    else:
        findings.notes.append(f"Appointments that end ({len(lacking):,}), of the Moodle users {advisors}.")
        appointments.drop(lacking.imported.astype(bool))


def _is_blank(values: pd.Series) -> pd.Series:
    return values.isna() | (values == "")
