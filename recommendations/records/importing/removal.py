"""Which of the stored rows that the files lack may be removed. People's work, and what it refers to, never may."""

from collections.abc import Collection

import pandas as pd
from django.db.models import CASCADE, ForeignObjectRel, Model

from recommendations.engine.schema import LISTED_IN, REGISTRAR, Cell
from recommendations.records.importing.comparing import OPT_OUTS, Difference
from recommendations.records.importing.current import STORES, named


def limit_to_removable(differences: dict[str, Difference]) -> None:
    """Leaves in each `missing` only what came from files."""
    for name, difference in differences.items():
        missing = difference.missing
        if name == "advisors" or STORES[name].table.is_staff_work:
            difference.missing = missing[:0]
        elif name == "appointments":
            difference.missing = missing[missing.imported.astype(bool)]
        elif "record_source" in missing and (missing.record_source != REGISTRAR).any():
            difference.missing = missing[missing.record_source == REGISTRAR]


def keep_what_is_used(differences: dict[str, Difference], given: Collection[str]) -> None:
    """Students, courses and terms stay while anything refers to them. `given` are the tables that the files hold."""
    if not any(len(difference.missing) for difference in differences.values()):
        return
    # Students name terms, so they are decided first.
    for kind in (Cell.STUDENT, Cell.COURSE, Cell.TERM):
        name = LISTED_IN[kind]
        own, key = differences[name], STORES[name].key[0]
        others = {table: difference for table, difference in differences.items() if table != name}
        candidates = own.missing
        if name not in given:
            # A row that exists only because other rows named it goes with the last of them.
            rows = own.stored[own.stored[key].isin(named(kind, {table: d.missing for table, d in others.items()}))]
            candidates = rows[_is_bare(rows.drop(columns=["pk", key]))]
        if len(candidates):
            used = named(kind, {table: d.after(removing=True) for table, d in others.items()})
            kept = candidates[key].isin(used | _referred_to(STORES[name].model))
            if name == "students":
                kept |= candidates[list(OPT_OUTS)].any(axis=1)
            own.missing, own.in_use = candidates[~kept], int(kept.sum()) if name in given else 0


def _is_bare(rows: pd.DataFrame) -> pd.Series:
    return rows.map(lambda value: value in (None, "", {})).drop(columns=list(OPT_OUTS), errors="ignore").all(axis=1)


def _referred_to(model: type[Model]) -> set[str]:
    """By other apps. What cascades is computed from the records; anything else is a plan, a note, a link or the like."""
    own = {store.model for store in STORES.values()}
    return {
        value
        for relation in model._meta.get_fields(include_hidden=True)
        if isinstance(relation, ForeignObjectRel) and not relation.many_to_many and relation.related_model not in own
        if relation.on_delete is not CASCADE or relation.field.model._meta.auto_created
        for value in relation.field.model._base_manager.order_by()
        .values_list(relation.field.attname, flat=True)
        .distinct()
    }
