"""Recovery from corrupt model files. Interrupted downloads are tested in tests/models/test_store.py."""

import os
import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np

from assistant.app import Assistant
from assistant.embeddings.arrays import load_arrays, save_arrays
from assistant.errors import HarkenError
from assistant.events import Notice
from assistant.settings.overrides import Options
from assistant_models import ModelStore
from tests.support import models
from tests.support.fake_model_hub import FakeModelHub


def serve_converted_model(hub, entry, model_directory):
    """Serve the converted files of `model_directory` from `hub`; return `entry` without its slow conversion step."""
    files = [file for file in model_directory.iterdir() if file.name != "manifest.json"]
    hub.files |= {f"{entry.source}/{file.name}": file.read_bytes() for file in files}
    return replace(entry, files=[file.name for file in files], rename={}, convert="")


def corrupt_weights(model_directory, preserve_mtime):
    """Overwrite the start of the largest file. `preserve_mtime` simulates silent disk corruption."""
    weights_path = max(model_directory.iterdir(), key=lambda file: file.stat().st_size)
    original_stat = weights_path.stat()
    with weights_path.open("r+b") as stream:
        stream.write(b"\xff" * 4096)
    if preserve_mtime:
        os.utime(weights_path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))


def test_corrupt_models_are_reported_and_downloaded_again(tmp_path, monkeypatch):
    models.fetch_encoder(), models.fetch_stt(), models.fetch_voice(), models.fetch_llm()
    events, entries = [], []
    with FakeModelHub() as hub:
        for name in ("all-MiniLM-L6-v2", models.STT, models.VOICE, models.LLM):
            entry = models.STORE.get_entry(name)
            model_directory = shutil.copytree(
                models.STORE.root / entry.kind / name, tmp_path / "models" / entry.kind / name
            )
            entries.append(serve_converted_model(hub, entry, model_directory))
            corrupt_weights(model_directory, preserve_mtime=entry.kind != "encoder")
        store = ModelStore(tmp_path / "models", entries, hub.endpoint)
        monkeypatch.setattr("assistant.app.model_manager.ModelStore", lambda _: store)
        with closing(Assistant(Options(dry_run=True), events.append)) as assistant:
            assistant.batch.synthesize_to_file(tmp_path / "question.wav", "What is the capital of France?")
            transcript = assistant.batch.transcribe_recording(tmp_path / "question.wav")
            assert "Paris" in assistant.batch.process_transcript(transcript).reply
    notices = [event.text for event in events if isinstance(event, Notice)]
    assert [sum(entry.title in text and "damaged" in text for text in notices) for entry in entries] == [1] * 4
    shutil.rmtree(tmp_path / "models")


def test_cache_with_any_corrupt_byte_loads_correctly_or_is_rejected(tmp_path):
    """A rejected cache triggers retraining; see tests/nlu/test_model_cache.py."""
    save_arrays(path := tmp_path / "model", "1", {"weights": np.arange(4.0)})
    valid_bytes, rejected_count = path.read_bytes(), 0
    for offset in range(len(valid_bytes)):
        path.write_bytes(valid_bytes[:offset] + bytes([valid_bytes[offset] ^ 0x41]) + valid_bytes[offset + 1 :])
        try:
            assert list(load_arrays(path, "1")["weights"]) == [0, 1, 2, 3]
        except HarkenError:
            rejected_count += 1
    assert rejected_count > len(valid_bytes) / 2
