"""Reads a model in its upstream Hugging Face format."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (registers bfloat16 with NumPy)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Array = NDArray[Any]


class Weights:
    """Lazily loaded tensors from the safetensors files in a directory."""

    def __init__(self, model_directory: Path) -> None:
        files: list[Any] = [safe_open(file, framework="numpy") for file in model_directory.glob("*.safetensors")]
        self._files = {name: file for file in files for name in file.keys()}  # noqa: SIM118  (not a dict)

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> Array:
        tensor: Array = self._files[name].get_tensor(name)
        return tensor if tensor.dtype == np.float16 else tensor.astype(np.float32, copy=False)

    def load_linear(self, layer: Any, *names: str) -> None:
        """Concatenate the layers in `names` into the CTranslate2 spec `layer`. A missing bias is zero."""
        matrices = {name: self[f"{name}.weight"] for name in names}
        layer.weight = np.concatenate(list(matrices.values()))
        layer.bias = np.concatenate(
            [
                self[f"{name}.bias"] if f"{name}.bias" in self else np.zeros(len(matrix), matrix.dtype)
                for name, matrix in matrices.items()
            ]
        )

    def load_norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self.get_norm_parameters(name)

    def get_norm_parameters(self, name: str) -> tuple[Array, Array]:
        """Return the scale and the shift of a layer norm. Google's BERT checkpoints use TensorFlow's names."""
        scale, shift = ("gamma", "beta") if f"{name}.gamma" in self else ("weight", "bias")
        return self[f"{name}.{scale}"], self[f"{name}.{shift}"]


def read_json(file: Path) -> Any:
    return json.loads(file.read_bytes())


def get_vocabulary(tokenizer: Any) -> list[str]:
    """Return the tokens of a parsed tokenizer.json in ID order."""
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    return sorted(ids, key=ids.__getitem__)
