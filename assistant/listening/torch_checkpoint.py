"""Reads the float32 tensors of a checkpoint in PyTorch's legacy format, without PyTorch."""

import pickle
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from assistant.embeddings.arrays import FloatArray

_HEADER_PICKLE_COUNT = 3  # The magic number, the protocol version and the system information.


@dataclass(frozen=True)
class _TensorView:
    storage_key: str
    offset: int
    shape: tuple[int, ...]


class _RestrictedUnpickler(pickle.Unpickler):
    """Constructs only dictionaries and `_TensorView`s, so the file cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch", "FloatStorage":
                return name
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda storage_key, offset, shape, *_: _TensorView(storage_key, offset, shape)
        raise pickle.UnpicklingError(f"{module}.{name} is not allowed in a checkpoint.")

    def persistent_load(self, persistent_id: Any) -> Any:
        return persistent_id[2]


def read_state_dict(path: Path, key: str) -> dict[str, FloatArray]:
    """Return the contiguous tensors that the checkpoint at `path` stores under `key`."""
    with path.open("rb") as file:
        *_, checkpoint, storage_keys = (_RestrictedUnpickler(file).load() for _ in range(_HEADER_PICKLE_COUNT + 2))
        storages = {
            storage_key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4")
            for storage_key in storage_keys
        }
    return {
        name: storages[view.storage_key][view.offset :][: np.prod(view.shape)].reshape(view.shape)
        for name, view in checkpoint[key].items()
    }
