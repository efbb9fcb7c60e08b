"""The named bytes that a run keeps in the database."""

import pyarrow as pa

from recommendations.engine.storage import StaleModelError
from recommendations.runs import bulk
from recommendations.runs.models import Artifact, Run


def save(run: Run, files: dict[str, bytes]) -> None:
    bulk.insert([Artifact(run=run, name=name, data=_compressed(data)) for name, data in files.items()])


def load(run: Run, prefix: str) -> dict[str, bytes]:
    rows = run.artifacts.filter(name__startswith=prefix).values_list("name", "data")
    if not (found := {name.removeprefix(prefix): _expanded(data) for name, data in rows}):
        raise StaleModelError(f"{run} no longer has its models. Start a new run.")
    return found


def load_one(run: Run, name: str) -> bytes:
    return _expanded(run.artifacts.values_list("data", flat=True).get(name=name))


def _compressed(data: bytes) -> bytes:
    """Compressed here, because PostgreSQL's own compression is several times slower."""
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, "zstd") as stream:
        stream.write(data)
    return sink.getvalue().to_pybytes()


def _expanded(data: bytes | memoryview) -> bytes:
    return pa.input_stream(pa.py_buffer(data), "zstd").read()
