"""Converts Whisper from safetensors to CTranslate2, without PyTorch."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from ctranslate2.specs import WhisperSpec

from assistant_models.converters.safetensors_reader import Weights, get_vocabulary, read_json


def convert(source: Path, target: Path, precision: str) -> None:
    config = read_json(source / "config.json")
    weights = Weights(source)
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    weights.load_linear(spec.encoder.conv1, "model.encoder.conv1")
    weights.load_linear(spec.encoder.conv2, "model.encoder.conv2")
    _load_stack_weights(spec.encoder, weights, "model.encoder")
    _load_stack_weights(spec.decoder, weights, "model.decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]

    tokens = get_vocabulary(read_json(source / "tokenizer.json"))
    tokens += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    generation_config_path = source / "generation_config.json"  # Older models store these options in config.json.
    _set_generation_config(
        spec, config | (read_json(generation_config_path) if generation_config_path.exists() else {}), tokens
    )

    spec.validate()
    spec.optimize(precision)
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")  # Or faster-whisper would download it.
    features = {"feature_size": config["num_mel_bins"]}
    (target / "preprocessor_config.json").write_text(json.dumps(features), encoding="utf-8")


def _set_generation_config(spec: Any, config: dict[str, Any], tokens: list[str]) -> None:
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    spec.config.lang_ids = [index for index, token in enumerate(tokens) if re.fullmatch(r"<\|[a-z]{2,3}\|>", token)]
    last_layer = [(config["decoder_layers"] - 1, head) for head in range(config["decoder_attention_heads"])]
    spec.config.alignment_heads = config.get("alignment_heads") or last_layer


def _load_stack_weights(stack: Any, weights: Weights, prefix: str) -> None:
    stack.position_encodings.encodings = weights[f"{prefix}.embed_positions.weight"]
    weights.load_norm(stack.layer_norm, f"{prefix}.layer_norm")
    for index, layer in enumerate(stack.layer):
        layer_prefix = f"{prefix}.layers.{index}"
        _load_attention_weights(layer.self_attention, weights, f"{layer_prefix}.self_attn", fused=("qkv", "o"))
        if hasattr(layer, "attention"):
            _load_attention_weights(layer.attention, weights, f"{layer_prefix}.encoder_attn", fused=("q", "kv", "o"))
        weights.load_norm(layer.ffn.layer_norm, f"{layer_prefix}.final_layer_norm")
        weights.load_linear(layer.ffn.linear_0, f"{layer_prefix}.fc1")
        weights.load_linear(layer.ffn.linear_1, f"{layer_prefix}.fc2")


def _load_attention_weights(attention: Any, weights: Weights, prefix: str, fused: tuple[str, ...]) -> None:
    projections = {"q": "q_proj", "k": "k_proj", "v": "v_proj", "o": "out_proj"}
    weights.load_norm(attention.layer_norm, f"{prefix}_layer_norm")
    for linear, letters in zip(attention.linear, fused, strict=True):
        weights.load_linear(linear, *(f"{prefix}.{projections[letter]}" for letter in letters))
