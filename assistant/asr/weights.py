"""Reads the weights of a model in CTranslate2's format, which CTranslate2 itself does not expose."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes
import numpy as np
import numpy.typing as npt

type Weights = dict[str, npt.NDArray[Any]]

_DTYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16)  # By CTranslate2's type ID.


def map_weights(model_path: Path) -> Weights:
    """Return each variable of the `model.bin` at `model_path` as a read-only view of the memory-mapped file."""
    file_bytes = np.memmap(model_path, np.uint8, "r")
    weights: Weights = {}
    with model_path.open("rb") as file:
        _format_version, _spec_name, _spec_revision = _read_int(file, "I"), _read_string(file), _read_int(file, "I")
        for _ in range(_read_int(file, "I")):
            name = _read_string(file)
            shape = [_read_int(file, "I") for _ in range(_read_int(file, "B"))]
            dtype, byte_count = _DTYPES[_read_int(file, "B")], _read_int(file, "I")
            weights[name] = np.ndarray(shape, dtype, file_bytes, file.tell())
            file.seek(file.tell() + byte_count)
        for _ in range(_read_int(file, "I")):
            alias, name = _read_string(file), _read_string(file)
            weights |= {alias + suffix: weights[name + suffix] for suffix in ("", "_scale") if name + suffix in weights}
    return weights


def read_rows(weights: Weights, name: str, row_indices: list[int] | slice) -> npt.NDArray[np.float32]:
    """Return the dequantized rows of the variable `name`."""
    rows = weights[name][row_indices].astype(np.float32)
    if f"{name}_scale" in weights:
        scales = np.broadcast_to(weights[f"{name}_scale"], len(weights[name]))
        rows /= scales[row_indices].reshape(-1, *[1] * (rows.ndim - 1))
    return rows


def _read_int(file: BinaryIO, format_code: str) -> int:
    return int(struct.unpack(f"<{format_code}", file.read(struct.calcsize(format_code)))[0])


def _read_string(file: BinaryIO) -> str:
    return file.read(_read_int(file, "H")).rstrip(b"\0").decode()
