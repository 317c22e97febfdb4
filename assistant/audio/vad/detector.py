"""Voice activity detection: webrtcvad and frame energy locate onsets and offsets, and Silero confirms speech."""

from collections import deque

import numpy as np
import webrtcvad

from assistant.audio.frames import FRAME_SECONDS, SAMPLE_RATE, Samples, compute_rms, encode_pcm16, split_frames
from assistant.audio.messages import SoundOnsetDetected, SoundSustained, SpeechPaused, SpeechStarted, VadEvent
from assistant.audio.vad.silero import SileroVad

_ONSET_PROBABILITY, _OFFSET_PROBABILITY = 0.5, 0.3  # Silero thresholds at which speech starts and stops.
_MIN_PAUSE_FRAMES = 5  # Consecutive non-speech frames that count as a pause.
_PEAK_THRESHOLD_RATIO = 0.02  # Relative to the utterance's peak RMS; webrtcvad alone reports the offset 0.1 s later.
_PEAK_DECAY = 0.995  # Per frame.
_MIN_SPEECH_RMS = 3e-4  # Below the speech level of any microphone.
_MAX_ONSET_LAG_FRAMES = 50  # Maximum lag of Silero's confirmation behind the first active frame.
_RESET_SILENCE_FRAMES, _RESET_INTERVAL_FRAMES, _HANGOVER_FRAMES = 30, 300, 30
_SOUND_ONSET_FRAMES = 3  # Active frames above the recent level that trigger ducking before Silero confirms speech.
_SUSTAINED_SOUND_FRAMES = 6  # Silero can take three times as long to confirm a quiet first syllable.
_MIN_SOUND_ONSET_RMS = 4e-3


class VoiceActivityDetector:
    def __init__(self) -> None:
        self._webrtc = webrtcvad.Vad(1)
        self._silero = SileroVad()
        self._recent_levels: deque[float] = deque(maxlen=150)
        self._peak_rms = 0.0
        self._speech_probability = 0.0
        self._sound_onset_time = -1.0
        # Consecutive frame counts: active, inactive, unconfirmed by Silero, and classified as non-speech.
        self._active_frames = 0
        self._inactive_frames = self._unconfirmed_frames = self._non_speech_frames = _RESET_SILENCE_FRAMES
        self.is_speech_active = False

    def process_frame(self, frame: Samples, timestamp: float, may_be_echo: bool = False) -> VadEvent | None:
        """Process the `frame` that ends at `timestamp`; return the transition that it causes, if any."""
        rms = compute_rms(frame)
        self._recent_levels.append(rms)
        noise_floor = min(self._recent_levels)
        threshold = max(self._peak_rms * _PEAK_THRESHOLD_RATIO, 2 * noise_floor, _MIN_SPEECH_RMS)
        is_active = self._webrtc.is_speech(encode_pcm16(frame), SAMPLE_RATE) and rms > threshold and not may_be_echo
        self._active_frames, self._inactive_frames = (
            (self._active_frames + 1, 0) if is_active else (0, self._inactive_frames + 1)
        )
        self._update_silero(frame)
        self._peak_rms = max(self._peak_rms * _PEAK_DECAY, 0.0 if self._unconfirmed_frames else rms)
        # Silero misses fricatives and mumbling. Far above the noise floor, count them as speech.
        is_in_hangover = (
            self.is_speech_active and self._unconfirmed_frames < _HANGOVER_FRAMES and rms > 20 * noise_floor
        )
        self._non_speech_frames = (
            0 if is_active and (not self._unconfirmed_frames or is_in_hangover) else self._non_speech_frames + 1
        )
        return self._detect_transition(timestamp, rms)

    def _update_silero(self, frame: Samples) -> None:
        """Run Silero on `frame` and update the confirmation state.

        Silero loses sensitivity during non-speech, so reset it after each long silence and periodically in steady
        noise.
        """
        is_long_silence = self._inactive_frames >= _RESET_SILENCE_FRAMES
        if is_long_silence or self._unconfirmed_frames % _RESET_INTERVAL_FRAMES == _RESET_INTERVAL_FRAMES - 1:
            self._silero.reset()
        probability = 0.0 if is_long_silence else self._silero.process_frame(frame)
        self._speech_probability = max(self._speech_probability, probability) if self.is_speech_active else probability
        is_confirmed = probability > (_ONSET_PROBABILITY if self._unconfirmed_frames else _OFFSET_PROBABILITY)
        self._unconfirmed_frames = 0 if is_confirmed else self._unconfirmed_frames + 1

    def _detect_transition(self, timestamp: float, rms: float) -> VadEvent | None:
        if self.is_speech_active:
            self.is_speech_active = self._non_speech_frames < _MIN_PAUSE_FRAMES
            return (
                None
                if self.is_speech_active
                else SpeechPaused(timestamp - self._non_speech_frames * FRAME_SECONDS, self._speech_probability)
            )
        onset_time = timestamp - min(self._active_frames, _MAX_ONSET_LAG_FRAMES) * FRAME_SECONDS
        if not self._non_speech_frames and self._active_frames >= 2:
            self.is_speech_active = True
            return SpeechStarted(onset_time)
        if self._active_frames >= _SOUND_ONSET_FRAMES and timestamp > self._sound_onset_time + 1:
            previous_levels = list(self._recent_levels)[: -self._active_frames - 2]
            if rms > max(_MIN_SOUND_ONSET_RMS, 2 * max(previous_levels, default=0)):
                self._sound_onset_time = timestamp
                return SoundOnsetDetected(onset_time)
        if self._active_frames == _SUSTAINED_SOUND_FRAMES and self._sound_onset_time > onset_time:
            return SoundSustained(timestamp)
        return None


def extract_speech(audio: Samples, margin_seconds: float) -> tuple[Samples, float]:
    """Return `audio` trimmed to its speech plus `margin_seconds` at each end, and its peak speech probability."""
    detector = VoiceActivityDetector()
    audio = np.pad(audio, (int(margin_seconds * SAMPLE_RATE), 0))  # Whisper misreads speech that starts at once.
    padded_frames = split_frames(np.pad(audio, (0, SAMPLE_RATE // 2)))
    vad_events = [
        event
        for frame_number, frame in enumerate(padded_frames, 1)
        if (event := detector.process_frame(frame, frame_number * FRAME_SECONDS))
    ]
    pauses = [event for event in vad_events if isinstance(event, SpeechPaused)]
    if not pauses:
        return audio[:0], 0.0
    start_time = next(event.timestamp for event in vad_events if isinstance(event, SpeechStarted)) - margin_seconds
    speech = audio[max(int(start_time * SAMPLE_RATE), 0) : int((pauses[-1].timestamp + margin_seconds) * SAMPLE_RATE)]
    return speech, max(pause.speech_probability for pause in pauses)
