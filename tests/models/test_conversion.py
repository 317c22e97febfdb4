import json

import ctranslate2
import numpy as np
from llama_cpp import Llama
from safetensors.numpy import save_file

from assistant_models import ModelStore
from tests.support import models
from tests.support.speech_fixtures import synthesize_speech, transcribe_to_text

HIDDEN_SIZE = 16


def test_converted_whisper_transcribes_speech():
    assert "capital of france" in transcribe_to_text(synthesize_speech("What is the capital of France?")).lower()


def test_converted_llm_generates_answer():
    llama = Llama(str(models.fetch_llm()), n_threads=1, n_threads_batch=1, verbose=False)
    question = [{"role": "user", "content": "What is the capital of France?"}]
    answer = llama.create_chat_completion(question, max_tokens=30, temperature=0)["choices"][0]
    assert "Paris" in answer["message"]["content"] and answer["finish_reason"] == "stop"


def test_custom_whisper_is_converted_once_without_modifying_source(tmp_path):
    source_directory = tmp_path / "my whisper"
    _write_tiny_whisper(source_directory)
    source_files = sorted(source_directory.iterdir())
    store = ModelStore(tmp_path / "store")
    assert (
        store.find_model("stt", str(source_directory)) is None
        and store.get_missing_entry("stt", str(source_directory)) is None
    )
    converted = store.fetch_model("stt", str(source_directory))
    assert (
        store.find_model("stt", str(source_directory)) == converted
        and sorted(source_directory.iterdir()) == source_files
    )
    features = ctranslate2.StorageView.from_array(np.ones((1, 128, 20), np.float32))
    assert ctranslate2.models.Whisper(str(converted)).encode(features).shape == [1, 10, HIDDEN_SIZE]
    assert json.loads((converted / "preprocessor_config.json").read_text())["feature_size"] == 128


def _write_tiny_whisper(model_directory):
    """Write random float16 weights in the Hugging Face layout, with large-v3's 128 mel bands, in two shards."""
    model_directory.mkdir()
    random = np.random.default_rng(0)
    for stack, attentions in [("encoder", ["self_attn"]), ("decoder", ["self_attn", "encoder_attn"])]:
        layers = {
            "layer_norm": (HIDDEN_SIZE,),
            "layers.0.final_layer_norm": (HIDDEN_SIZE,),
            "embed_positions": (1500, HIDDEN_SIZE),
        }
        layers |= {
            "conv1": (HIDDEN_SIZE, 128, 3),
            "conv2": (HIDDEN_SIZE, HIDDEN_SIZE, 3),
            "embed_tokens": (12, HIDDEN_SIZE),
        }
        layers |= {f"layers.0.{name}_layer_norm": (HIDDEN_SIZE,) for name in attentions}
        linear = ["fc1", "fc2", *(f"{name}.{part}_proj" for name in attentions for part in ("q", "k", "v", "out"))]
        layers |= {f"layers.0.{name}": (HIDDEN_SIZE, HIDDEN_SIZE) for name in linear}
        shapes = {f"{name}.weight": shape for name, shape in layers.items()}
        shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items() if "k_proj" not in name}
        tensors = {f"model.{stack}.{name}": random.normal(size=shape).astype("f2") for name, shape in shapes.items()}
        save_file(tensors, model_directory / f"{stack}.safetensors")
    config = {"encoder_layers": 1, "decoder_layers": 1, "encoder_attention_heads": 2, "decoder_attention_heads": 2}
    (model_directory / "config.json").write_text(json.dumps(config | {"vocab_size": 12, "num_mel_bins": 128}))
    special_tokens = ["endoftext", "startoftranscript", "en", "nospeech", "notimestamps"]
    added_tokens = [{"content": f"<|{name}|>", "id": token_id} for token_id, name in enumerate(special_tokens, 1)]
    (model_directory / "tokenizer.json").write_text(
        json.dumps({"model": {"vocab": {"a": 0}}, "added_tokens": added_tokens})
    )
