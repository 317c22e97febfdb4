import contextlib
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_models import MODEL_KINDS, ModelError, ModelStore, hardware
from assistant_models.hardware import HardwareProfile
from tests.support import models


@pytest.fixture
def store(tmp_path):
    return ModelStore(tmp_path / "store")


@pytest.mark.parametrize(
    ("profile", "stt", "llm"),
    [
        (HardwareProfile(2, 3.7), "whisper-base.en", "SmolLM2-360M-Instruct"),
        (HardwareProfile(4, 7.6), "whisper-base.en", "qwen3-1.7b"),
        (HardwareProfile(8, 15.3), "whisper-small", "qwen3-4b-instruct"),
        (HardwareProfile(4, 16, "GTX 1650", 4, 4), "whisper-small", "qwen3-1.7b"),
        (HardwareProfile(6, 16, "RTX 4060", 8, 8), "whisper-large-v3-turbo", "qwen3-4b-instruct"),
        (HardwareProfile(6, 16, "RTX 4060 without CUDA's libraries"), "whisper-base.en", "qwen3-1.7b"),
    ],
)
def test_auto_selects_models_for_hardware(tmp_path, profile, stt, llm):
    store = ModelStore(tmp_path, hardware=profile)
    assert [store.get_missing_entry(kind, "auto").name for kind in ("stt", "llm")] == [stt, llm]


@pytest.mark.parametrize(
    ("script", "gpu"), [("echo 'NVIDIA RTX 4060, 8188'", "NVIDIA RTX 4060"), ("echo 'No driver, sorry'; exit 9", "")]
)
def test_gpu_is_detected_only_if_driver_responds(tmp_path, monkeypatch, script, gpu):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert hardware.detect_hardware.__wrapped__().gpu == gpu


def test_catalog_is_consistent(store):
    for kind in MODEL_KINDS:
        assert sum(entry.fallback and not entry.suits for entry in store.list_entries(kind)) >= 1
    for entry in store.list_entries():
        assert store.get_entry(entry.name) == entry
        assert entry.convert or not entry.main or entry.main in map(entry.get_local_filename, entry.files)


def test_short_names_resolve_and_unknown_names_list_valid_names(store):
    assert store.get_missing_entry("stt", "Base.EN").name == "whisper-base.en"
    assert store.get_missing_entry("voice", "john-medium").name == "en_US-john-medium"
    with pytest.raises(ModelError, match=r'no voice called "whisper-tiny".*en_US-john-medium'):
        store.find_model("voice", "whisper-tiny")


def test_custom_models_resolve_by_path(store, monkeypatch):
    for kind, path in [("stt", models.fetch_stt()), ("llm", models.fetch_llm()), ("voice", models.fetch_voice())]:
        assert store.fetch_model(kind, str(path)) == path
        assert store.get_missing_entry(kind, str(path)) is None
        monkeypatch.chdir(path.parent)
        assert store.find_model(kind, f"./{path.name}") == path


def test_related_path_resolves_to_model(store):
    assert store.find_model("stt", str(models.fetch_stt() / "model.bin")) == models.fetch_stt()
    assert store.find_model("llm", str(models.fetch_llm().parent)) == models.fetch_llm()
    assert store.find_model("voice", f"{models.fetch_voice()}.json") == models.fetch_voice()


@pytest.mark.parametrize(
    ("kind", "files", "choice", "expected_message"),
    [
        ("llm", [], "m.gguf", "There is no language model at"),
        ("llm", ["m.gguf"], "m.gguf", "not a GGUF file"),
        ("llm", ["a.gguf", "b.gguf"], ".", "holds 2 .gguf files"),
        ("voice", ["v.onnx"], "v.onnx", "lacks v.onnx.json"),
        ("voice", ["v.wav"], "v.wav", "not a Piper voice"),
        ("stt", ["model.pt"], "model.pt", "not a Whisper folder"),
        ("stt", ["model.bin", "config.json"], ".", "lacks tokenizer.json"),
        ("stt", ["model.safetensors", "config.json", "tokenizer.json"], ".", "could not be converted"),
    ],
)
def test_invalid_path_raises_descriptive_error(store, tmp_path, monkeypatch, kind, files, choice, expected_message):
    monkeypatch.chdir(tmp_path)
    for name in files:
        (tmp_path / name).write_text("junk")
    with pytest.raises(ModelError, match=expected_message):
        store.fetch_model(kind, choice)


@given(
    st.sampled_from(MODEL_KINDS),
    st.text("~a.\0 \\", max_size=6) | st.sampled_from(["a/" + "b" * 5000, "~nobody-here/m", "a/\0"]),
)
def test_arbitrary_choice_raises_only_model_error(tmp_path, monkeypatch, kind, choice):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    with contextlib.suppress(ModelError):
        assert ModelStore(tmp_path).find_model(kind, choice) is None
