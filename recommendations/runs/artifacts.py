"""A run's input and models, passed through the database as Parquet and NumPy data. Each process loads them once."""

import json
import threading
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple, TypeVar

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from recommendations import __version__
from recommendations.engine import pipeline
from recommendations.engine.history import History
from recommendations.engine.institution import Institution
from recommendations.engine.memory import release_freed_memory
from recommendations.engine.storage import MODEL_VERSION
from recommendations.engine.tables import COLUMNS, Tables, conform
from recommendations.runs.files import load, save
from recommendations.runs.models import Artifact, Run

MODEL_VERSION_NAME = f"{MODEL_VERSION} (Courserec {__version__})"

Loaded = TypeVar("Loaded")
_loaded: dict[str, tuple[object, Any]] = {}
_loading = threading.RLock()


class Input(NamedTuple):
    """The tables as a run read them, and the ids of the students whom it advises, like ones together."""

    tables: Tables
    students: list[str]


def save_input(run: Run, tables: Tables, students: list[str], history: History | None = None) -> None:
    """Stores the input for other workers. This process keeps it loaded, with the `history` made from it, if any."""
    packed = {"outline": json.dumps({"institution": asdict(tables.institution), "students": students}).encode()}
    packed |= {name: getattr(tables, name).to_parquet(compression=None, write_statistics=False) for name in COLUMNS}
    save(run, {Artifact.INPUT + name: data for name, data in packed.items()})
    _loaded["input"] = _key(run), Input(tables, students)
    if history:
        _loaded["history"] = _key(run), history


def input_of(run: Run) -> Input:
    def unpack() -> Input:
        files = load(run, Artifact.INPUT)
        outline = json.loads(files.pop("outline"))
        institution = Institution.from_json(outline["institution"])
        frames = {name: conform(name, _frame(data)) for name, data in files.items()}
        return Input(Tables(institution, **frames), outline["students"])

    return _once("input", run, unpack)


def history_of(run: Run) -> History:
    return _once("history", run, lambda: history_for_training(input_of(run).tables, run.term))


def history_for_training(tables: Tables, term: str) -> History:
    """Without the sections that students have attended. Those take long to look up, and only their sets need them."""
    return pipeline.prepare(tables.with_students({"records": tables.records.assign(sections="")}), term)


def models_of(run: Run) -> pipeline.Models:
    return _once("models", run, lambda: pipeline.Models(load(run, Artifact.MODEL)))


def release_input() -> None:
    _loaded.pop("input", None)
    _loaded.pop("history", None)
    release_freed_memory()


def _frame(data: bytes) -> pd.DataFrame:
    return ParquetFile(pa.BufferReader(data)).read(use_threads=False).to_pandas(use_threads=False)


def _key(run: Run) -> object:
    # The time is part of the key, because a step that read the records a second time may have found other ones.
    return run.pk, run.read_at


def _once(what: str, run: Run, make: Callable[[], Loaded]) -> Loaded:
    with _loading:
        key, value = _loaded.get(what, (None, None))
        if key != _key(run):
            _loaded[what] = _key(run), (value := make())
        return value
