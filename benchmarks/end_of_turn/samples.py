"""Replays recordings through the product's VAD and ASR, and caches a sample for each pause."""

import itertools
import math
import pickle
from dataclasses import dataclass

import numpy as np

from assistant.asr.base import PooledStates, Transcript
from assistant.audio.frames import FRAME_SECONDS, SAMPLE_RATE, split_frames
from assistant.audio.messages import SpeechPaused, SpeechStarted
from assistant.audio.vad.detector import VoiceActivityDetector
from assistant.turn_taking import config
from assistant.turn_taking.user_turn import Utterance
from tests.support.speech_fixtures import recognize_speech

MIN_PAUSE_SECONDS = 0.25  # Speech that resumes sooner precedes the first sound of any reply.


@dataclass(frozen=True)
class Sample:
    source: str
    speaker: str
    name: str
    previous_request: str
    text: str
    is_end: bool
    pause_seconds: float  # Infinite at the end of a turn, and NaN where a recording was cut.
    audio: np.ndarray
    transcript: Transcript


def detect_pauses(audio):
    """Yield the audio that the product transcribes at each pause, and the duration of that pause."""
    audio = np.pad(audio, (SAMPLE_RATE // 2, SAMPLE_RATE // 2))
    detector, utterance = VoiceActivityDetector(), None
    events = [
        event
        for number, frame in enumerate(split_frames(audio), 1)
        if isinstance(event := detector.process_frame(frame, number * FRAME_SECONDS), SpeechStarted | SpeechPaused)
    ]
    for event, next_event in itertools.pairwise([*events, SpeechStarted(math.inf)]):
        utterance = utterance or Utterance(event.timestamp)
        if isinstance(event, SpeechStarted):
            utterance.mark_speech_start(event.timestamp)
            continue
        utterance.mark_speech_end(event.timestamp)
        pause_seconds = next_event.timestamp - event.timestamp
        if pause_seconds >= MIN_PAUSE_SECONDS and utterance.speech_seconds >= config.MIN_SPEECH_SECONDS:
            segments = utterance.get_speech_segments(utterance.speculative_asr_time)
            clips = [audio[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)] for start, end in segments]
            yield np.concatenate(clips), pause_seconds


def extract_samples(group):
    for recording in group.load_recordings():
        pauses = list(detect_pauses(recording.audio))
        for audio, pause_seconds in pauses if recording.has_natural_pauses else pauses[-1:]:
            is_last = math.isinf(pause_seconds)
            if (transcript := recognize_speech(audio)).hypotheses:
                yield {
                    "source": group.source,
                    "speaker": group.speaker,
                    "name": group.name,
                    "previous_request": group.previous_request,
                    "text": recording.text,
                    "is_end": is_last and recording.is_complete,
                    "pause_seconds": math.nan if is_last and not recording.is_complete else pause_seconds,
                    "audio": audio.astype(np.float16),
                    "hypotheses": transcript.hypotheses,
                    "confidence": transcript.confidence,
                    "model_name": transcript.pooled_states.model_name,
                    "states": transcript.pooled_states.vector,
                }


def cache_samples(groups, cache_directory):
    """Extract the samples of each group that is not cached yet. The extraction can be interrupted and resumed."""
    for group in groups:
        path = cache_directory / group.source / f"{group.name}.pickle"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary_path = path.with_suffix(".partial")
            temporary_path.write_bytes(pickle.dumps(list(extract_samples(group))))
            temporary_path.replace(path)


def load_samples(cache_directory, source):
    for path in sorted((cache_directory / source).glob("*.pickle")):
        for fields in pickle.loads(path.read_bytes()):
            states = PooledStates(fields.pop("model_name"), fields.pop("states"))
            transcript = Transcript(fields.pop("hypotheses"), fields.pop("confidence"), pooled_states=states)
            yield Sample(**fields | {"audio": fields["audio"].astype(np.float32)}, transcript=transcript)
