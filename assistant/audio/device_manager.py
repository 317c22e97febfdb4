"""Keeps the microphone and the speaker open across settings changes, unplugging and sound server restarts."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from assistant.audio import devices
from assistant.audio.buffer_size import AdaptiveBufferSize
from assistant.audio.devices import AudioDevice, DeviceDirection, Downsampler
from assistant.audio.frames import Samples
from assistant.audio.messages import AudioConfig
from assistant.errors import HarkenError
from assistant.events import ComponentStatusChanged
from assistant.runtime.resources import release_memory
from assistant.runtime.threads import start_daemon_thread

_POLL_INTERVAL_SECONDS = 0.5
_RETRY_INTERVAL_SECONDS = 2.0
_BLOCKED_TIMEOUT_SECONDS = 6.0
_SPEAKER_IDLE_TIMEOUT_SECONDS = 8.0  # The output stream stops after this long without playback or capture.
_STALLED_STATUS = ComponentStatusChanged("speaker", "failed", "The sound system has stopped responding.")
_UNPLUGGED_MESSAGE = "No microphone is plugged in."

type BlockCallback = Callable[[Samples, Downsampler], None]


class StreamHandler(Protocol):
    """The consumer of input blocks and producer of output blocks."""

    @property
    def is_capture_enabled(self) -> bool: ...

    @property
    def is_playing(self) -> bool: ...

    def on_input_block(self, block: Samples, downsampler: Downsampler) -> None: ...

    def on_output_block(self, block: Samples, downsampler: Downsampler) -> None: ...

    def on_microphone_start(self) -> None: ...

    def on_speaker_start(self, sample_rate: int) -> None: ...


class AudioDeviceManager:
    """Accesses the devices only from its poll thread, because a device call blocks while the sound server hangs."""

    def __init__(self, stream_handler: StreamHandler, emit: Callable[[ComponentStatusChanged], None]) -> None:
        self._stream_handler = stream_handler
        self._emit = emit
        self._buffer_size = AdaptiveBufferSize()
        self._config: AudioConfig | None = None
        self._poll_requested = threading.Event()
        self._microphone: AudioDevice | None = None
        self._speaker: AudioDevice | None = None
        self._speaker_requested_at = self._polled_at = time.monotonic()
        self._is_querying_server = False
        self._reported_statuses: dict[str, ComponentStatusChanged] = {}
        start_daemon_thread(self._run_poll_loop)

    def apply_config(self, config: AudioConfig) -> None:
        self._config = config
        self._poll_requested.set()

    def request_speaker(self) -> None:
        """Start the output stream if it is stopped, and restart its idle timeout."""
        self._speaker_requested_at = time.monotonic()
        if self._speaker and not self._speaker.is_running:
            self._poll_requested.set()

    def request_poll(self) -> None:
        self._poll_requested.set()

    def report_if_blocked(self) -> None:
        is_blocked = self._is_querying_server and self._has_stalled_device()
        if is_blocked or (self._config and time.monotonic() > self._polled_at + _BLOCKED_TIMEOUT_SECONDS):
            self._report_stall()

    def _run_poll_loop(self) -> None:
        self._poll_requested.wait()
        applied_config: AudioConfig | None = None
        reopened_at = 0.0
        while True:
            # Clear before reading `_config`, or a change between the two would wait for the next poll.
            self._poll_requested.clear()
            if not (config := self._config):
                return
            self._polled_at = time.monotonic()
            self._update_speaker_state()
            self._detect_faults()
            is_idle = not self._stream_handler.is_playing
            is_stalled = self._reported_statuses.get("speaker") == _STALLED_STATUS
            is_device_missing = not self._speaker or (not config.muted and not self._microphone)
            is_retry_due = is_device_missing and is_idle and time.monotonic() > reopened_at + _RETRY_INTERVAL_SECONDS
            is_resized = self._buffer_size.update_multiplier(time.monotonic(), is_idle)
            if is_stalled or is_retry_due or is_resized or not applied_config or applied_config.audio != config.audio:
                self._reopen_devices(config)
                reopened_at = time.monotonic()
            elif applied_config.muted != config.muted:
                self._open_microphone(config)
            applied_config = config
            self._poll_requested.wait(_POLL_INTERVAL_SECONDS)

    def _update_speaker_state(self) -> None:
        is_needed = (
            self._stream_handler.is_capture_enabled
            or self._stream_handler.is_playing
            or time.monotonic() < self._speaker_requested_at + _SPEAKER_IDLE_TIMEOUT_SECONDS
        )
        if self._speaker and is_needed and not self._speaker.is_running:
            self._start_speaker(self._speaker)
        elif self._speaker and self._speaker.is_running and not is_needed:
            self._speaker.stop()

    def _detect_faults(self) -> None:
        """Report a stalled or unplugged device. A stall is reported before any close, which may block."""
        if self._has_stalled_device():
            self._report_stall()
        elif self._microphone and self._stream_handler.is_capture_enabled and self._is_recording_speaker():
            self._close_microphone()
            self._report_status(ComponentStatusChanged("microphone", "failed", _UNPLUGGED_MESSAGE))

    def _has_stalled_device(self) -> bool:
        return any(device and device.is_stalled for device in (self._microphone, self._speaker))

    def _is_recording_speaker(self) -> bool:
        """Query the sound server. If the query blocks, `report_if_blocked` reports the stall."""
        self._is_querying_server = True
        try:
            return devices.is_recording_from_monitor_source()
        finally:
            self._is_querying_server = False

    def _reopen_devices(self, config: AudioConfig) -> None:
        self._close_microphone()
        if self._speaker:
            self._speaker.close()
            self._speaker = None
        devices.rescan_devices()
        try:
            self._speaker = self._open_device("output", config.audio.speaker, self._stream_handler.on_output_block)
            self._start_speaker(self._speaker)
            self._report_status(ComponentStatusChanged("speaker", "ready", self._speaker.name))
        except HarkenError as error:
            self._report_status(ComponentStatusChanged("speaker", "failed", str(error)))
        self._open_microphone(config)
        release_memory()

    def _start_speaker(self, speaker: AudioDevice) -> None:
        self._stream_handler.on_speaker_start(speaker.sample_rate)
        speaker.start()

    def _open_microphone(self, config: AudioConfig) -> None:
        self._close_microphone()
        if config.muted:
            self._report_status(ComponentStatusChanged("microphone", "off", "Muted"))
            return
        try:
            self._microphone = self._open_device("input", config.audio.microphone, self._stream_handler.on_input_block)
            self._stream_handler.on_microphone_start()
            self._microphone.start()  # Before the query, so that speech right after unmuting is recorded.
            if self._is_recording_speaker():
                raise HarkenError(_UNPLUGGED_MESSAGE)
            self._report_status(ComponentStatusChanged("microphone", "ready", self._microphone.name))
        except HarkenError as error:
            self._close_microphone()
            self._report_status(ComponentStatusChanged("microphone", "failed", str(error)))

    def _open_device(self, direction: DeviceDirection, name: str, on_block: BlockCallback) -> AudioDevice:
        device = AudioDevice(direction, name, lambda block: on_block(block, downsampler), self._buffer_size)
        downsampler = Downsampler(device.block_size)
        return device

    def _close_microphone(self) -> None:
        if self._microphone:
            self._microphone.close()
            self._microphone = None

    def _report_stall(self) -> None:
        self._report_status(replace(_STALLED_STATUS, component="microphone"))
        self._report_status(_STALLED_STATUS)

    def _report_status(self, status: ComponentStatusChanged) -> None:
        if self._reported_statuses.get(status.component) != status:
            self._reported_statuses[status.component] = status
            self._emit(status)
