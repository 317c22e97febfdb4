"""NLU training and the model downloads of a first start run concurrently."""

import shutil
import threading
from contextlib import closing

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from assistant import paths
from assistant.app import Assistant
from assistant.audio.client import AudioClient
from assistant.cli.models import app
from assistant.errors import HarkenError
from assistant.events import DownloadProgress, Route
from assistant.nlu.models.training import NluModel
from assistant.settings.overrides import Options
from tests.support import models
from tests.support.fake_model_hub import FakeModelHub
from tests.support.virtual_sound_card import wait_until

VOICE, LLM = "en_US-john-medium", "qwen3-1.7b"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Yield a hub that serves VOICE and LLM, with only the encoder and Whisper in the model cache."""
    installed = [models.fetch_encoder(), models.fetch_stt()]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for directory in installed:
        shutil.copytree(directory, paths.get_models_directory() / directory.relative_to(models.STORE.root))
    with FakeModelHub() as hub:
        entries = map(models.STORE.get_entry, (VOICE, LLM))
        hub.files = {f"{entry.source}/{name}": name.encode() for entry in entries for name in entry.files}
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield hub


def test_start_downloads_the_voice_and_the_llm_during_training(hub, monkeypatch):
    training_started, training_released, events = threading.Event(), threading.Event(), []

    def block_training(*_):
        training_started.set()
        training_released.wait(120)
        raise HarkenError("The test has ended.")

    monkeypatch.setattr(NluModel, "train", block_training)
    monkeypatch.setattr(AudioClient, "open", lambda *_: None)
    monkeypatch.setattr(Assistant, "set_hotkeys_suspended", lambda *_: None)
    with closing(Assistant(Options(models.STT, LLM, VOICE, dry_run=True), events.append)) as assistant:
        try:
            assistant.start()
            assert training_started.wait(60)
            assert wait_until(lambda: not assistant.models.get_missing_models(), 60)
            assert {event.model for event in events if isinstance(event, DownloadProgress)} == {VOICE, LLM}
        finally:
            training_released.set()


def test_models_get_trains_during_the_downloads_and_the_first_command_does_not(hub, monkeypatch):
    train, bytes_sent_at_training = NluModel.train, []
    shared_cache = models.STORE.root.parent / "nlu"

    def release_downloads_and_train(*arguments):
        wait_until(lambda: hub.sent_bytes, 60)
        bytes_sent_at_training.append(hub.sent_bytes)
        hub.response_gate.set()
        with monkeypatch.context() as patch:  # Reuse the shared model, because training takes many seconds.
            patch.setattr(NluModel, "train", train)
            return NluModel.load_or_train(*arguments, shared_cache)

    monkeypatch.setattr(NluModel, "train", release_downloads_and_train)
    hub.response_gate.clear()
    result = CliRunner().invoke(app, ["get", "--stt", models.STT, "--voice", VOICE, "--llm", LLM])
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 4)
    assert 0 < bytes_sent_at_training[0] < hub.sent_bytes

    with closing(Assistant(Options(llm="none", dry_run=True), lambda _: None)) as assistant:
        assert assistant.batch.process_text("Set a timer for three minutes").route is Route.COMMAND
    assert len(bytes_sent_at_training) == 1
