"""The trained parts of a run. Each is trained on its own, and travels as bytes."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from recommendations.engine import groups, outcomes
from recommendations.engine.catalogue import Availability, Catalogue
from recommendations.engine.current_courses import model as current_courses
from recommendations.engine.demand import forecast
from recommendations.engine.history import History
from recommendations.engine.methods import method
from recommendations.engine.options import Options
from recommendations.engine.planner import uptake
from recommendations.engine.renumbering import renumbered, successors
from recommendations.engine.risk import training as risk_training
from recommendations.engine.schema import ENGINE_TABLES
from recommendations.engine.storage import State, dump, load
from recommendations.engine.tables import STUDENT_TABLES, Tables
from recommendations.engine.vocabulary import MIN_GROUP

# The names under which the parts are stored. `BASIS` is no model: it has what the others take for granted, such as the
# term and the catalogue's positions, and the counts that reasons cite.
BASIS, OUTCOMES, RISK, RUNNING_TOTALS, STEERING = "basis", "outcomes", "risk", "running_totals", "hybrid"
DEMAND = "demand"


def parts(options: Options) -> list[str]:
    """The names of the parts that these options need, the slowest first."""
    variants = [options, *map(options.for_programme, options.programmes)]
    methods = [variant.method for variant in variants]
    for name in methods:
        method(name)
    risk = [RISK] if any(variant.risk for variant in variants) else []
    wanted = [*methods, OUTCOMES, *risk, RUNNING_TOTALS, STEERING, DEMAND, BASIS]
    return list(dict.fromkeys(wanted))


def train_part(part: str, history: History, options: Options) -> bytes:
    """`history` is everyone's, from `pipeline.prepare`."""
    history = history.for_training()
    successor = successors(history)
    own: dict[str, Callable[[History], State]] = {
        BASIS: partial(_basis, successor=successor),
        RUNNING_TOTALS: current_courses.fit,
        DEMAND: forecast.fit,
        OUTCOMES: lambda own: outcomes.fit(own, options, current_courses.with_likeliest_results(own)),
        RISK: partial(risk_training.fit, options=options),
    }
    fit = own.get(part) or partial(method(part).fit, options=options)
    # One thread each, so that sums are added in the same order on every machine.
    with threadpool_limits(1):
        # The reasons for a course and for a risk are facts about the records as they are.
        return dump(fit(history if part in (BASIS, RISK) else renumbered(history, successor)))


class Models:
    """Every part of a run, loaded. Loading takes a moment, so keep it for as long as the run is in use."""

    def __init__(self, trained: Mapping[str, bytes]) -> None:
        self.states = {part: load(bytes(data)) for part, data in trained.items()}
        self.basis = self.states[BASIS]
        self.term: str = self.basis["term"]
        self._compiled: tuple[Tables, Catalogue] | None = None

    def catalogue(self, tables: Tables) -> Catalogue:
        """The catalogue with the positions that the models know. It is kept while the same frames are passed."""
        compiled = self._compiled
        shared = ("institution", *(name for name in ENGINE_TABLES if name not in STUDENT_TABLES))
        if not compiled or any(getattr(tables, name) is not getattr(compiled[0], name) for name in shared):
            compiled = self._compiled = (tables, Catalogue(tables, self.basis["coverage"], as_trained=True))
        return compiled[1]


def _basis(history: History, successor: np.ndarray) -> State:
    catalogue, names = history.catalogue, history.calendar.names
    card = {
        "students": int((history.last_term >= 0).sum()),
        "records": len(history.records.term),
        "terms": [names[term] for term in history.begun],
        "grades_pending": history.pending_share > 0.5,
    }
    counts, messages = groups.fit(history), _gaps(history)
    if not counts["peers"]["numbers"]:
        messages.append(
            f"No {MIN_GROUP} recent students share a programme and semester, so no reason cites similar ones."
        )
    return {
        "term": history.term,
        "coverage": catalogue.coverage,
        "groups": counts,
        "successors": successor,
        "uptake": uptake.by_programme(renumbered(history, successor)),
        "card": card,
        "messages": messages,
    }


def _gaps(history: History) -> list[str]:
    """What these tables cannot support."""
    catalogue, term = history.catalogue, history.term
    truncated = int((history.truncated & history.current).sum())
    gaps = {
        f"No offerings are listed for {term}, so availability is inferred from earlier years.": (
            Availability.OFFERED not in catalogue.offered(term)
        ),
        "No course states prerequisites, so none are checked.": not catalogue.prerequisite_circuit,
        "There is no curriculum, so the advice cannot tell what counts towards a degree.": (
            len(catalogue.curricula.versions) == 1
        ),
        "No course states its credits, so each counts as one.": not catalogue.credits_known.any(),
        f"Some prerequisites are unknown for students who began before the records do ({truncated:,} now).": truncated,
    }
    return [message for message, holds in gaps.items() if holds]
