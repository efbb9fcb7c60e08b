"""Every method on rolling past terms, and the papers' own evaluations. docs/backtest.md describes the figures."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from recommendations.engine.errors import InputError
from recommendations.engine.evaluation import wagner, weights
from recommendations.engine.evaluation.past import Hindsight, PastTerm, View
from recommendations.engine.evaluation.replay import method_in_use, plain_predictions, replay
from recommendations.engine.evaluation.report import VIEW_LABELS
from recommendations.engine.evaluation.scoring import Scored, pooled, score
from recommendations.engine.evaluation.summary import summarise
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.pipeline import THREADS, ProgressCallback
from recommendations.engine.tables import Tables
from recommendations.engine.vocabulary import MIN_GROUP

FORMAT = 1
# Unless told, the latest terms are tested, and earlier ones too while those have too few students.
USUAL_TERMS, MAX_TERMS, ENOUGH_STUDENTS = 3, 12, 100


def backtest(
    tables: Tables,
    terms: int | Sequence[str] | None = None,
    progress: ProgressCallback | None = None,
    options: Options | None = None,
) -> dict[str, Any]:
    """The figures, as JSON values. `terms` names the terms to test, or says how many of the latest."""
    if tables.students.no_training.any():
        tables = tables.of_students(tables.students.student_id[~tables.students.no_training].tolist())
    tested = choose_terms(Hindsight(tables), terms)
    pool = ThreadPoolExecutor(min(THREADS, os.cpu_count() or 1))
    try:
        with threadpool_limits(1):
            return _figures(tables, tested, options or Options(), pool, progress or (lambda stage, share: None))
    finally:
        pool.shutdown(cancel_futures=True)


def choose_terms(hindsight: Hindsight, terms: int | Sequence[str] | None) -> list[PastTerm]:
    """Oldest first."""
    if isinstance(terms, int) and terms < 1:
        raise InputError("Test at least one term.")
    finished, named = hindsight.finished_terms(), terms if isinstance(terms, Sequence) else ()
    chosen: list[PastTerm] = []
    students: set[str] = set()
    for name in reversed([name for name in finished if not named or name in named]):
        if len((term := PastTerm(hindsight, name)).taken):
            chosen.append(term)
            students.update(term.taken.student_id.unique())
        usual = len(chosen) >= (USUAL_TERMS if len(students) >= ENOUGH_STUDENTS else MAX_TERMS)
        if len(chosen) == terms or (terms is None and usual):
            break
    need = "a regular term with results, for students who also have a record in one of the two terms before it"
    if missing := sorted(set(named) - {term.name for term in chosen}):
        latest = f" The latest finished terms are {', '.join(finished[-USUAL_TERMS:])}." if finished else ""
        raise InputError(f"“{missing[0]}” cannot be tested. A backtest needs {need}.{latest}")
    if not chosen:
        raise InputError(f"No term can be tested yet. A backtest needs {need}.")
    return chosen[::-1]


def _figures(
    tables: Tables, tested: list[PastTerm], options: Options, pool: Executor, progress: ProgressCallback
) -> dict[str, Any]:
    has_totals, method = any(term.dates_of_totals for term in tested), method_in_use(options)
    views = list(View) if has_totals else [View.IN_PROGRESS, View.GRADES_KNOWN]
    scored: dict[View, list[Scored]] = {view: [] for view in views}
    notes: list[dict[str, Any]] = []
    grid = [np.zeros((0, len(weights.GRID)))]
    steps = [(term, view) for term in tested for view in views]
    for done, (term, view) in enumerate(steps):
        label = f"{term.name}, {VIEW_LABELS[view].lower()}"
        checkpoint = partial(progress, f"Advising {label}", 0.85 * done / len(steps))
        checkpoint()
        try:
            result = replay(term.known(view), term.name, options, pool, checkpoint)
        except InputError as error:
            notes.append({"term": term.name, "view": view.value, "tested": False, "messages": [str(error)]})
            continue
        rows = score(term, view, result)
        scored[view].append(rows._replace(predictions=plain_predictions(result, rows.predictions)))
        notes.append({"term": term.name, "view": view.value, "tested": True, "messages": result.advice.messages})
        if view == View.GRADES_KNOWN:
            grid.append(weights.grid_recalls(result.models.states["hybrid"], result.history, term.taken))
        del result
    if not any(scored.values()):
        raise InputError(notes[-1]["messages"][0])

    progress("Repeating the papers' evaluations", 0.85)
    study = wagner.evaluate(History.of(tables, tables.next_term()), pool, options.risk)
    progress("Computing the intervals", 0.95)
    recalls = np.vstack(grid)
    mixes = (
        zip(weights.GRID.tolist(), recalls.mean(axis=0).round(4).tolist(), strict=True)
        if len(recalls) >= MIN_GROUP
        else ()
    )
    return {
        "format": FORMAT,
        "institution": tables.institution.name,
        "synthetic": "synthetic" in tables.institution.name.lower(),
        "terms": list(dict.fromkeys(note["term"] for note in notes if note["tested"])),
        "method": method,
        "views": {view.value: summarise(pooled(terms), tables, method) for view, terms in scored.items() if terms},
        "wagner": study,
        "weight_grid": [{"weights": mix, "recall": recall} for mix, recall in mixes],
        "runs": notes,
    }
