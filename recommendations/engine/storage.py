"""Trained models as bytes: a NumPy archive with a JSON outline. Loading runs no code from the data."""

import io
import json
from math import prod
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from recommendations.engine.errors import InputError

# Raise it whenever a stored model would no longer mean the same: older ones are then trained afresh.
MODEL_VERSION = 4
ALIGNMENT = 16

# Nested dicts (with text keys) and lists of JSON values, bytes, numeric arrays and CSR matrices. No student ids.
State = dict[str, Any]


class StaleModelError(InputError):
    """The stored model is damaged or of another version. A new run replaces it."""


def dump(state: State) -> bytes:
    # One buffer for all arrays: an archive with thousands of members is slow to open.
    buffer = bytearray()

    def outline(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if sparse.issparse(value):
            value = value.tocsr()
            return {"$sparse": [value.data, value.indices, value.indptr], "shape": value.shape}
        if isinstance(value, bytes | bytearray):
            return {"$bytes": np.frombuffer(value, np.uint8)}
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"A model cannot hold {type(value).__name__} of this kind.")
        buffer.extend(bytes(-len(buffer) % ALIGNMENT))
        place = {"$array": len(buffer), "type": value.dtype.str, "shape": value.shape}
        buffer.extend(value.tobytes())
        return place

    text = json.dumps({"version": MODEL_VERSION, "state": state}, default=outline).encode()
    data = io.BytesIO()
    np.savez(data, outline=np.frombuffer(text, np.uint8), buffer=np.frombuffer(buffer, np.uint8))
    return data.getvalue()


def load(data: bytes) -> State:
    def restore(value: dict[str, Any]) -> Any:
        if "$sparse" in value:
            return sparse.csr_array(tuple(value["$sparse"]), shape=tuple(value["shape"]))
        if "$array" in value:
            return np.frombuffer(buffer, value["type"], prod(value["shape"]), value["$array"]).reshape(value["shape"])
        return value["$bytes"].tobytes() if "$bytes" in value else value

    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            buffer = arrays["buffer"]
            stored = json.loads(arrays["outline"].tobytes(), object_hook=restore)
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise StaleModelError("A stored model cannot be read. Start a new run.") from error
    if stored["version"] != MODEL_VERSION:
        raise StaleModelError("The stored models are from another version of Courserec. Start a new run.")
    return stored["state"]
