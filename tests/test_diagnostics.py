import signal

import pytest

from assistant import diagnostics
from assistant.settings import toml_file
from assistant.settings.schema import ListeningSettings, ModelSettings
from assistant_models import ModelStore
from assistant_models.hardware import APPLE_GPU_NAME, HardwareProfile
from tests.support import models
from tests.support.virtual_sound_card import VirtualSoundCard


@pytest.fixture
def card(monkeypatch):
    with VirtualSoundCard() as card:
        for name, value in card.env_overrides.items():
            monkeypatch.setenv(name, value)
        yield card


def test_speaker_probe_is_silent_and_silent_microphone_gives_warning(card):
    assert diagnostics.check_device("speaker", "").status == "ok"
    assert not card.speaker.get_audible_timestamps(0)
    check = diagnostics.check_device("microphone", "")
    assert check.status == "warning" and "Unmute" in check.fix


def test_missing_device_fault_lists_available_devices(card):
    check = diagnostics.check_device("microphone", "Old headset")
    assert check.status == "fault" and "Old headset" in check.detail and "default" in check.fix


def test_monitor_source_is_not_accepted_as_microphone(card):
    card.run_pactl("unload-module", "module-remap-source")
    assert diagnostics.check_device("microphone", "").detail == "No microphone is plugged in."


def test_frozen_sound_server_is_reported_after_timeout(card, monkeypatch):
    monkeypatch.setattr(diagnostics, "DEVICE_TIMEOUT_SECONDS", 0.5)
    card.server.send_signal(signal.SIGSTOP)
    assert "not responding" in diagnostics.check_device("speaker", "").detail


def test_invalid_setting_fault_names_key_and_file():
    toml_file.get_path().write_text('[listening]\nmode = "always"\n')
    (check,) = diagnostics.check_settings(toml_file.load()[1])
    assert check.status == "fault" and "listening.mode" in check.detail and str(toml_file.get_path()) in check.fix


def test_unavailable_hotkeys_fault_suggests_ptt(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    assert "harken ptt toggle" in diagnostics.check_hotkeys(ListeningSettings()).fix


@pytest.mark.parametrize(
    ("hardware", "status", "fix"),
    [
        (HardwareProfile(4, 8), "ok", ""),
        (HardwareProfile(4, 8, "RTX 4060", 8, 8), "ok", ""),
        (HardwareProfile(4, 8, APPLE_GPU_NAME, 0, 5), "ok", ""),
        (HardwareProfile(4, 8, "RTX 4060", 0, 8), "warning", "[gpu]"),
        (HardwareProfile(4, 8, "RTX 4060", 8, 0), "warning", "CUDA toolkit"),
    ],
)
def test_gpu_check_suggests_fix_for_missing_library(hardware, status, fix):
    check = diagnostics.check_gpu(hardware)
    assert check.status == status and fix in check.fix


def test_model_check_loads_whisper_and_reports_device():
    models.fetch_stt()
    check = diagnostics.check_model(models.STORE, "stt", ModelSettings(stt=models.STT, stt_device="cpu"))
    assert (check.status, check.detail) == ("ok", "Whisper base.en: CPU, int8")


def test_model_check_names_cause_of_fault(tmp_path):
    store = ModelStore(tmp_path)
    (tmp_path / "llm/qwen3-1.7b").mkdir(parents=True)
    (tmp_path / "own.gguf").write_bytes(b"GGUF, and no more")
    expected_details = {
        "qwen3-1.7b": "is damaged",
        "qwen3-4b-instruct": "has not been downloaded (2.4 GB)",
        "qwen": "no language model called",
        str(tmp_path / "own.gguf"): "does not load",
    }
    for choice, expected_detail in expected_details.items():
        check = diagnostics.check_model(store, "llm", ModelSettings(llm=choice))
        assert check.status == "fault" and expected_detail in check.detail and "harken models" in check.fix
    assert diagnostics.check_model(store, "llm", ModelSettings(llm="none")).status == "ok"
