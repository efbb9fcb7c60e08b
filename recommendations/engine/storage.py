"""Trained models as bytes: a NumPy archive with a JSON outline. Loading runs no code from the data."""

import io
import json
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from recommendations.engine.errors import InputError

# Raise it whenever a stored model would no longer mean the same: older ones are then trained afresh.
MODEL_VERSION = 1

# Nested dicts (with text keys) and lists of JSON values, bytes, numeric arrays and CSR matrices. No student ids.
State = dict[str, Any]


class StaleModelError(InputError):
    """The stored model is damaged or of another version. A new run replaces it."""


def dump(state: State) -> bytes:
    arrays: dict[str, Any] = {}

    def outline(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if sparse.issparse(value):
            value = value.tocsr()
            return {"$sparse": [value.data, value.indices, value.indptr], "shape": value.shape}
        name = str(len(arrays))
        arrays[name] = np.frombuffer(value, np.uint8) if isinstance(value, bytes | bytearray) else np.asarray(value)
        return {"$array" if isinstance(value, np.ndarray) else "$bytes": name}

    text = json.dumps({"version": MODEL_VERSION, "state": state}, default=outline)
    data = io.BytesIO()
    np.savez(data, allow_pickle=False, outline=np.frombuffer(text.encode(), np.uint8), **arrays)
    return data.getvalue()


def load(data: bytes) -> State:
    def restore(value: dict[str, Any]) -> Any:
        if "$sparse" in value:
            return sparse.csr_array(tuple(value["$sparse"]), shape=tuple(value["shape"]))
        if "$bytes" in value:
            return arrays[value["$bytes"]].tobytes()
        return arrays[value["$array"]] if "$array" in value else value

    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            stored = json.loads(arrays["outline"].tobytes(), object_hook=restore)
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise StaleModelError("A stored model cannot be read. Start a new run.") from error
    if stored["version"] != MODEL_VERSION:
        raise StaleModelError("The stored models are from another version of Courserec. Start a new run.")
    return stored["state"]
