"""Nothing delays recording after the microphone is unmuted."""

import queue
import sys
from unittest.mock import MagicMock, Mock

import pytest

from assistant.audio import device_manager, devices
from assistant.audio.messages import AudioConfig
from assistant.events import ComponentStatusChanged
from assistant.settings.schema import AudioSettings


@pytest.mark.skipif(sys.platform != "linux", reason="PulseAudio is queried only on Linux")
def test_pulseaudio_connection_is_opened_without_timeout(monkeypatch):
    monkeypatch.setitem(sys.modules, "pulsectl", pulsectl := MagicMock())
    assert not devices.is_recording_from_monitor_source()
    pulsectl.Pulse.return_value.__enter__.return_value.connect.assert_called_once_with()


def test_recording_starts_before_the_sound_server_is_queried(monkeypatch):
    calls, statuses = [], queue.SimpleQueue()

    def create_device(direction, *_):
        device = Mock(block_size=160, is_stalled=False, start=lambda: calls.append(direction))
        device.name = direction
        return device

    monkeypatch.setattr(device_manager, "AudioDevice", create_device)
    monkeypatch.setattr(devices, "rescan_devices", Mock())
    monkeypatch.setattr(devices, "is_recording_from_monitor_source", lambda: calls.append("query"))
    manager = device_manager.AudioDeviceManager(Mock(is_capture_enabled=False, is_playing=False), statuses.put)
    for muted, expected in ((True, ("off", "Muted")), (False, ("ready", "input"))):
        manager.apply_config(AudioConfig(AudioSettings(), None, muted, pre_roll_seconds=0.5, buffer_seconds=10))
        while statuses.get(timeout=30) != ComponentStatusChanged("microphone", *expected):
            pass
    manager.apply_config(None)  # Ends the poll thread.
    assert calls == ["output", "input", "query"]


def test_reopening_a_device_reuses_the_resampling_matrix(monkeypatch):
    devices.Downsampler(441)
    monkeypatch.setattr(devices.soxr, "resample", resample := Mock())
    devices.Downsampler(441)
    resample.assert_not_called()
