"""Wake word detection with microWakeWord models."""

from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

from assistant.audio.frames import Samples, encode_pcm16
from assistant.settings.schema import WakeWord

_REFRACTORY_FRAMES = 100  # One wake word scores high on several consecutive frames.


class WakeWordDetector:
    def __init__(self, wake_word: WakeWord) -> None:
        self._model = MicroWakeWord.from_builtin(Model(wake_word))
        self._features = MicroWakeWordFeatures()
        self._refractory_frames_left = 0

    def process_frame(self, frame: Samples) -> bool:
        detections = [
            self._model.process_streaming(features)
            for features in self._features.process_streaming(encode_pcm16(frame))
        ]
        self._refractory_frames_left = max(self._refractory_frames_left - 1, 0)
        if self._refractory_frames_left or not any(detections):
            return False
        self._refractory_frames_left = _REFRACTORY_FRAMES
        return True
