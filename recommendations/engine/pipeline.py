"""From tables to advice, in one process with `advise`, or in steps that may each run on another machine:

    history = prepare(tables, term)
    trained = {part: train_part(part, history, options) for part in parts(options)}
    models = Models(trained)
    blocks = [advise_students(models, tables.of_students(ids), options) for ids in chunks_of(current_students(history))]
    advice = finish(models, blocks, options)

The result is the same however the students are split. `advise_students` also refreshes a single student. Where
sections have seats, `timetable.spreading` comes before `finish`, and advises some students again.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from recommendations.engine.arrays import encode
from recommendations.engine.blocks import Block, Group, advise_block, groups_of, split
from recommendations.engine.demand import forecast
from recommendations.engine.errors import InputError
from recommendations.engine.history import History
from recommendations.engine.options import THREADS, Options
from recommendations.engine.result import Advice
from recommendations.engine.risk import flags as risk_flags
from recommendations.engine.side_by_side import side_by_side
from recommendations.engine.storage import MODEL_VERSION
from recommendations.engine.tables import Tables
from recommendations.engine.timetable.spreading import Seats, claims_of, spread
from recommendations.engine.trained import BASIS, DEMAND, RISK, Models, parts, train_part

__all__ = [
    "Block",
    "Models",
    "advise",
    "advise_everyone",
    "advise_students",
    "current_students",
    "finish",
    "flag_risks",
    "forecast_demand",
    "parts",
    "prepare",
    "summary",
    "train_part",
]

# Told what is being done, and the share of all the work that is finished.
ProgressCallback = Callable[[str, float], None]


def advise(
    tables: Tables,
    term: str | None = None,
    options: Options | None = None,
    progress: ProgressCallback | None = None,
    may_fork: bool = False,
) -> Advice:
    """Advice for every current student. `term` defaults to the next regular one. `progress` runs in this thread.

    The work is shared out among threads or, with `may_fork`, among processes, which is faster.
    """
    options, report = options or Options(), progress or (lambda step, share: None)
    report("Reading the history", 0)
    history = prepare(tables, term or tables.next_term())
    with threadpool_limits(1):
        models = _train(history.for_training(), options, report, may_fork)
        with side_by_side(partial(_advise_group, models, history), may_fork) as advise_groups:
            blocks = _blocks_within_seats(history, options, Seats.of(tables, history.term), advise_groups, report)
    return finish(models, blocks, options)


def prepare(tables: Tables, term: str) -> History:
    """Everyone's history before `term`, or an `InputError` if there is nobody to advise."""
    if not term.strip():
        raise InputError("Name the term to advise.")
    term = tables.calendar.resolve(term)
    history = History.of(tables, term)
    if not len(history.records.term):
        raise InputError(f"There are no records before {term}, so there is nothing to base advice on.")
    if not history.current.any():
        raise InputError(f"No student is current in {term}: all have graduated, left, or no recent record.")
    return history


def current_students(history: History) -> list[str]:
    """The ids of those who get advice. They are sorted by programme and semester, since like students are quicker."""
    order = np.lexsort((history.semester, history.programme))
    return history.students.ids[order[history.current[order]]].tolist()


def advise_students(models: Models, tables: Tables, options: Options, seats: Seats | None = None) -> Block:
    """Advice for those students of `tables` who are current. It needs the catalogue and their own rows alone."""
    history = History.of(tables, models.term, models.catalogue(tables))
    # The matrices are small, and the libraries' own threads would only take the cores from other workers.
    with threadpool_limits(1):
        return _joined([advise_block(models, *task, seats) for task in split(history, options)])


def advise_everyone(models: Models, tables: Tables, options: Options) -> Advice:
    """`advise` with models that are trained already, in this thread."""
    history = History.of(tables, models.term, models.catalogue(tables))
    advise_groups = partial(map, partial(_advise_group, models, history))
    return finish(models, _blocks_within_seats(history, options, Seats.of(tables, models.term), advise_groups), options)


def finish(models: Models, blocks: Iterable[Block], options: Options) -> Advice:
    """Join the blocks, and add what takes all of them: the flags and the demand. A student's last block counts."""
    students, courses, risks = _joined(list(blocks))
    card, messages = summary(models, options)
    demand = forecast_demand(models, students).courses
    if risks is not None:
        programme = risks.student_id.map(students.set_index("student_id").programme)
        first_reason = [reasons[0]["code"] if reasons else "" for reasons in risks.reasons]
        risks["flagged"] = flag_risks(models, risks.assign(programme=programme, first_reason=first_reason), options)
    return Advice(models.term, students.drop(columns="take_chances"), courses, risks, card, messages, demand)


def forecast_demand(models: Models, students: pd.DataFrame) -> forecast.Demand:
    """From the `programme`, `semester` and `take_chances` of all the blocks' students."""
    coverage = models.basis["coverage"]
    return forecast.forecast(models.states[DEMAND], students, coverage["courses"], coverage["programmes"])


def flag_risks(models: Models, risks: pd.DataFrame, options: Options) -> pd.Series:
    """`risk_flags.flag`. With `summary`, it is `finish` for those who store blocks directly."""
    return risk_flags.flag(models.states[RISK], risks, options)


def summary(models: Models, options: Options) -> tuple[dict[str, Any], list[str]]:
    """The model card and the messages. `card["coverage"]` is data for `Catalogue`, and not for reading."""
    states = {part: models.states[part] for part in dict.fromkeys([BASIS, *parts(options)])}
    card = {
        "model_version": MODEL_VERSION,
        "term": models.term,
        "method": options.method,
        "method_used": states[options.method].get("card", {}).get("used", options.method),
        **{"data" if part == BASIS else part: state["card"] for part, state in states.items() if "card" in state},
        "coverage": models.basis["coverage"],
    }
    return card, list(dict.fromkeys(message for state in states.values() for message in state.get("messages", [])))


def _train(history: History, options: Options, report: ProgressCallback, may_fork: bool) -> Models:
    names, trained = parts(options), dict[str, bytes]()
    with side_by_side(partial(train_part, history=history, options=options), may_fork) as train:
        results = train(names)
        for part in names:
            report(f"Training: {part}", 0.05 + 0.55 * len(trained) / len(names))
            trained[part] = next(results)
    return Models(trained)


def _advise_group(models: Models, history: History, task: tuple[Group, Seats]) -> Block:
    group, seats = task
    return advise_block(models, history.select(group.students), group.options, seats)


def _blocks_within_seats(
    history: History,
    options: Options,
    seats: Seats,
    advise_groups: Callable[[list[tuple[Group, Seats]]], Iterable[Block]],
    report: ProgressCallback = lambda step, share: None,
) -> list[Block]:
    """Everyone's advice, followed by new advice for those students who would overfill a course."""
    blocks, tasks = [], [(group, seats) for group in groups_of(history, options, history.current, THREADS)]
    for block in advise_groups(tasks):
        blocks.append(block)
        report("Advising students", 0.6 + 0.35 * len(blocks) / len(tasks))

    def claims_in(some: list[Block]) -> pd.DataFrame:
        return pd.concat([claims_of(block.courses) for block in some], ignore_index=True)

    def advise_again(student_ids: list[str], seats: Seats) -> pd.DataFrame:
        losers = pd.Index(history.students.ids, object).isin(student_ids)
        again = list(advise_groups([(group, seats) for group in groups_of(history, options, losers, THREADS)]))
        blocks.extend(again)
        return claims_in(again)

    if timetable := history.catalogue.timetable(history.term):
        spread(seats, timetable, claims_in(blocks), advise_again)
    return blocks


def _joined(blocks: list[Block]) -> Block:
    def join(frames: dict[int, pd.DataFrame], *keys: str) -> pd.DataFrame:
        """The rows from each student's last block, sorted. `frames` are by the number of their block."""
        rows = pd.concat([frame[list(keys)].assign(block=n) for n, frame in frames.items()], ignore_index=True)
        order = rows[rows.block == encode(rows.student_id, last_block)].sort_values(list(keys)).index
        # Column by column, so that there is never an unsorted copy of the whole.
        return pd.DataFrame(
            {
                name: pd.concat([frame[name] for frame in frames.values()], ignore_index=True).array.take(order)
                for name in next(iter(frames.values()))
            },
            copy=False,
        )

    numbered = list(enumerate(blocks))
    last_block = {student_id: n for n, block in numbered for student_id in block.students.student_id.tolist()}
    risks = {n: block.risk for n, block in numbered if block.risk is not None}
    return Block(
        join({n: block.students for n, block in numbered}, "student_id"),
        join({n: block.courses for n, block in numbered}, "student_id", "rank"),
        join(risks, "student_id") if risks else None,
    )
