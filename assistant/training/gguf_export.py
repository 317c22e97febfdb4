"""Converts a PEFT adapter to the GGUF file that llama.cpp loads, without PyTorch."""

import re
from pathlib import Path

import gguf
import numpy as np
import safetensors.numpy

from assistant.errors import HarkenError
from assistant.training.job import LORA_ALPHA, LORA_MODULES

# Transformers loads these from GGUF, and their projections have the names of `LORA_MODULES`.
SUPPORTED_ARCHITECTURES = ("llama", "qwen2", "qwen3")
_TENSOR_NAME_PATTERN = re.compile(r"\.layers\.(?P<layer>\d+)\.\w+\.(?P<module>\w+)\.lora_(?P<factor>[AB])\.weight$")


def export_adapter(peft_directory: Path, architecture: str, output_path: Path, scale: float) -> None:
    """`scale` multiplies the adapter's change to the weights."""
    import ml_dtypes  # noqa: F401  (registers bfloat16 with NumPy)

    writer = gguf.GGUFWriter(output_path, architecture)
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, scale * LORA_ALPHA)
    for name, tensor in safetensors.numpy.load_file(peft_directory / "adapter_model.safetensors").items():
        match = _TENSOR_NAME_PATTERN.search(name)
        assert match, f"unexpected tensor {name} in a LoRA adapter"
        if not np.isfinite(weights := tensor.astype(np.float32)).all():
            raise HarkenError("Training diverged, so there is no adapter. Try again with fewer --steps.")
        module = LORA_MODULES[match["module"]]
        writer.add_tensor(f"blk.{match['layer']}.{module}.weight.lora_{match['factor'].lower()}", weights)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()
