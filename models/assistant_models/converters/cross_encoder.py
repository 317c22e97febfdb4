"""Converts a BERT or RoBERTa cross-encoder from safetensors to CTranslate2, without PyTorch."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerEncoderModelSpec, TransformerEncoderSpec
from ctranslate2.specs.common_spec import EmbeddingsMerge

from assistant_models.converters.safetensors_reader import Weights, get_vocabulary, read_json

# By architecture: the pooling layer, if the task has one, and the output layer.
_HEAD_LAYERS = {
    "BertForMaskedLM": ("bert.pooler.dense", "cls.seq_relationship"),  # Next-sentence prediction.
    "BertForSequenceClassification": ("bert.pooler.dense", "classifier"),
    "RobertaForSequenceClassification": ("classifier.dense", "classifier.out_proj"),
    "RobertaForQuestionAnswering": (None, "qa_outputs"),
}


def convert(source: Path, target: Path, precision: str) -> None:
    """Write the encoder, its tokenizer, and head.npz: the output layer, which CTranslate2 does not run."""
    config = read_json(source / "config.json")
    weights = Weights(source)
    pooling_layer, output_layer = _HEAD_LAYERS[config["architectures"][0]]
    encoder = TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    spec = TransformerEncoderModelSpec(encoder, pooling_layer=pooling_layer is not None)
    _load_embeddings(encoder, weights, config)
    for index, layer in enumerate(encoder.layer):
        _load_transformer_layer(layer, weights, f"{config['model_type']}.encoder.layer.{index}")
    if pooling_layer:
        weights.load_linear(spec.pooler_dense, pooling_layer)

    tokens = get_vocabulary(read_json(source / "tokenizer.json"))
    spec.register_vocabulary(tokens)
    spec.config.unk_token = "[UNK]" if "[UNK]" in tokens else "<unk>"
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    spec.validate()
    spec.optimize(precision)
    spec.save(str(target))
    np.savez(target / "head.npz", weight=weights[f"{output_layer}.weight"], bias=weights[f"{output_layer}.bias"])
    if config["architectures"][0] == "BertForMaskedLM":
        _save_masked_lm_head(weights, target / "masked_lm_head.npz")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _save_masked_lm_head(weights: Weights, path: Path) -> None:
    norm_scale, norm_shift = weights.get_norm_parameters("cls.predictions.transform.LayerNorm")
    np.savez(
        path,
        dense_weight=weights["cls.predictions.transform.dense.weight"],
        dense_bias=weights["cls.predictions.transform.dense.bias"],
        norm_scale=norm_scale,
        norm_shift=norm_shift,
        output_weight=weights["bert.embeddings.word_embeddings.weight"].astype(np.float16),  # Tied to the input.
        output_bias=weights["cls.predictions.bias"],
    )


def _load_embeddings(encoder: Any, weights: Weights, config: dict[str, Any]) -> None:
    prefix = f"{config['model_type']}.embeddings"
    first_position = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights[f"{prefix}.word_embeddings.weight"]
    encoder.embeddings[1].weight = weights[f"{prefix}.token_type_embeddings.weight"]
    encoder.position_encodings.encodings = weights[f"{prefix}.position_embeddings.weight"][first_position:]
    weights.load_norm(encoder.layernorm_embedding, f"{prefix}.LayerNorm")


def _load_transformer_layer(layer: Any, weights: Weights, prefix: str) -> None:
    attention = layer.self_attention
    weights.load_linear(attention.linear[0], *(f"{prefix}.attention.self.{name}" for name in ("query", "key", "value")))
    weights.load_linear(attention.linear[1], f"{prefix}.attention.output.dense")
    weights.load_norm(attention.layer_norm, f"{prefix}.attention.output.LayerNorm")
    weights.load_linear(layer.ffn.linear_0, f"{prefix}.intermediate.dense")
    weights.load_linear(layer.ffn.linear_1, f"{prefix}.output.dense")
    weights.load_norm(layer.ffn.layer_norm, f"{prefix}.output.LayerNorm")
