"""Converts SmolLM2 from safetensors to a quantized GGUF file, without PyTorch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from assistant_models.converters.safetensors_reader import Array, Weights, get_vocabulary, read_json

_LAYER_TENSORS = {
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}


def convert(source: Path, target: Path, precision: str) -> None:
    config = read_json(source / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(target.stem.removesuffix(f"-{precision}"))
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{precision}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    _write_architecture_metadata(writer, config)
    _write_tokenizer_metadata(writer, source, config)
    for name, tensor in _iter_tensors(Weights(source), config):
        # The embedding is also the output layer, where 4-bit quantization loses the most accuracy.
        dtype = gguf.GGMLQuantizationType["F32" if tensor.ndim == 1 else "Q8_0" if name == "token_embd" else precision]
        writer.add_tensor(f"{name}.weight", gguf.quantize(tensor.astype(np.float32), dtype), raw_dtype=dtype)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _write_architecture_metadata(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _write_tokenizer_metadata(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(source / "tokenizer.json")
    tokens = get_vocabulary(tokenizer)
    special_tokens = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special_tokens else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(source / "tokenizer_config.json")["chat_template"])


def _iter_tensors(weights: Weights, config: dict[str, Any]) -> Iterator[tuple[str, Array]]:
    head_counts = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    yield "token_embd", weights["model.embed_tokens.weight"]
    for layer in range(config["num_hidden_layers"]):
        for name, source_name in _LAYER_TENSORS.items():
            tensor = weights[f"model.layers.{layer}.{source_name}.weight"]
            yield (
                f"blk.{layer}.{name}",
                _interleave_rope_rows(tensor, head_counts[name]) if name in head_counts else tensor,
            )
    yield "output_norm", weights["model.norm.weight"]


def _interleave_rope_rows(matrix: Array, head_count: int) -> Array:
    """Reorder rows for llama.cpp, whose RoPE pairs adjacent rows of a head instead of its two halves."""
    return matrix.reshape(head_count, 2, -1, matrix.shape[1]).swapaxes(1, 2).reshape(matrix.shape)
