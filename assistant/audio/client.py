"""App-side proxy of the audio process."""

import math
from collections.abc import Callable, Sequence

from assistant.audio.frames import Samples
from assistant.audio.messages import AudioConfig, AudioDeviceLost, AudioEvent, AudioLevels, PlayAudio, PlaybackControl
from assistant.errors import HarkenError
from assistant.events import ComponentStatusChanged, Event, EventCallback
from assistant.runtime.worker import Worker

_ENGINE_PATH = "assistant.audio.process:AudioEngine"
_METER_RANGE_DB = 55


class AudioClient:
    """Passes VAD, wake word and playback events to `post`, and device status changes to `emit`."""

    def __init__(self, post: Callable[[AudioEvent], None], emit: EventCallback) -> None:
        self._post = post
        self._emit = emit
        self._worker: Worker | None = None
        self._config: AudioConfig | None = None
        self._is_capture_enabled = False
        self.is_output_available = False
        self.microphone_level = self.output_level = 0.0

    def open(self, config: AudioConfig) -> None:
        self.apply_config(config)
        if not self._worker or self._worker.failure_reason:
            self.close()
            self._worker = Worker(
                "speaker", _ENGINE_PATH, emit=self._on_engine_event, listener=self._on_message, hang_timeout_seconds=5
            )

    def apply_config(self, config: AudioConfig) -> None:
        if config != self._config:
            self._config = config
            self._submit_if_ready("apply_config", config)

    def set_capture_enabled(self, enabled: bool) -> None:
        if enabled != self._is_capture_enabled:
            self._is_capture_enabled = enabled
            self.microphone_level = 0.0
            self._submit_if_ready("set_capture_enabled", enabled)

    def read_segments(self, segments: Sequence[tuple[float, float]]) -> Samples:
        audio: Samples | None = self._worker.submit("read_segments", segments).result() if self._worker else None
        if audio is None:
            raise HarkenError("The microphone is not open.")
        return audio

    def play_chunk(self, request: PlayAudio) -> None:
        self._submit_if_ready("enqueue_clip", request.turn, request.clip)
        if not self.is_output_available:
            self._post(AudioDeviceLost())

    def control_playback(self, control: PlaybackControl) -> None:
        self._submit_if_ready("control_playback", control)
        if control in (PlaybackControl.CLEAR, PlaybackControl.PAUSE):
            self.output_level = 0.0

    def send_heartbeat(self) -> None:
        """Submit a request, because the watchdog detects a hung engine only while a request is pending."""
        self._submit_if_ready("check_liveness")

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _submit_if_ready(self, method: str, *arguments: object) -> None:
        if self._worker and self._worker.is_ready:
            self._worker.submit(method, *arguments)

    def _on_engine_event(self, event: Event) -> None:
        """Configure a newly started engine; report any other engine status as the status of both devices."""
        if isinstance(event, ComponentStatusChanged) and event.status == "ready":
            self._submit_if_ready("apply_config", self._config)
            self._submit_if_ready("set_capture_enabled", self._is_capture_enabled)
        elif isinstance(event, ComponentStatusChanged):
            self._on_message(event)
            self._on_message(ComponentStatusChanged("microphone", event.status, event.detail))

    def _on_message(self, message: AudioLevels | ComponentStatusChanged | AudioEvent) -> None:
        match message:
            case AudioLevels(input_rms, output_rms):
                self.microphone_level = (
                    self.microphone_level if input_rms is None else _convert_to_meter_level(input_rms)
                )
                self.output_level = self.output_level if output_rms is None else _convert_to_meter_level(output_rms)
            case ComponentStatusChanged(component, status):
                if component == "speaker":
                    self.is_output_available = status == "ready"
                if status == "failed":
                    self._post(AudioDeviceLost())
                self._emit(message)
            case _:
                self._post(message)


def _convert_to_meter_level(rms: float) -> float:
    """Map the `_METER_RANGE_DB` decibels below -10 dBFS to the range 0 to 1."""
    return min(max(1 + (20 * math.log10(rms + 1e-9) + 10) / _METER_RANGE_DB, 0), 1)
