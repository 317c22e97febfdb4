"""Array operations and array file I/O shared by the trained models."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assistant.errors import HarkenError

type FloatArray = NDArray[np.float32]
type IntArray = NDArray[np.intp]
type NamedArrays = dict[str, NDArray[Any]]


def normalize_rows(vectors: FloatArray) -> FloatArray:
    """Scale each row to unit L2 norm. An all-zero row is unchanged."""
    scaled: FloatArray = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def compute_softmax(scores: FloatArray) -> FloatArray:
    exponentials = np.exp(scores - scores.max(axis=-1, keepdims=True))
    probabilities: FloatArray = exponentials / exponentials.sum(axis=-1, keepdims=True)
    return probabilities


def save_arrays(path: Path, version: str, arrays: Mapping[str, Any]) -> None:
    """Write `arrays` and `version` to `path` atomically, with owner-only permissions."""
    file_descriptor, temporary_path = tempfile.mkstemp(dir=path.parent, prefix=path.name)
    try:
        with os.fdopen(file_descriptor, "wb") as file:
            # `version` is written last, so a truncated file loses it first.
            np.savez(file, **arrays, version=version)
        Path(temporary_path).replace(path)
    finally:
        Path(temporary_path).unlink(missing_ok=True)


def load_arrays(path: Path, version: str) -> NamedArrays:
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file))
    except Exception as error:  # zipfile and numpy raise many unrelated exception types.
        raise HarkenError(f"The trained model {path} could not be read: {error}") from error
    if str(arrays.pop("version", "")) != version:
        raise HarkenError(f"The trained model {path} is from another version of Harken.")
    return arrays
