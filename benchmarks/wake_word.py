"""Measure wake word detections on human recordings, and false activations on other speech.

python -m benchmarks.wake_word [--phrases]

`--phrases` measures the wake phrases that are found in Whisper's transcript, in place of the keyword spotting models.
"""

import argparse
from typing import get_args

import numpy as np

from assistant.audio.frames import SAMPLE_RATE, split_frames
from assistant.audio.vad.detector import extract_speech
from assistant.audio.wake_word import WakeWordDetector
from assistant.language.en.wake_phrase import find_text_after_wake_phrase, get_wake_word_hint
from assistant.settings.schema import WakeWord
from assistant.turn_taking.config import PRE_ROLL_SECONDS
from assistant.turn_taking.user_turn import is_speech
from benchmarks.speech import add_kitchen_noise, load_clips
from tests.support import models
from tests.support.speech_fixtures import recognize_speech, synthesize_speech

RECORDING_DIRECTORIES = {"alexa": "alexa", "hey_jarvis": "jarvis"}  # The second set omits "hey".


def count_detections(wake_word, audio):
    detector = WakeWordDetector(wake_word)
    noise_padding = np.random.default_rng(0).normal(0, 1e-3, 2 * SAMPLE_RATE).astype(np.float32)
    return sum(
        detector.process_frame(frame)
        for frame in split_frames(np.concatenate([noise_padding, audio, noise_padding[:SAMPLE_RATE]]))
    )


def has_wake_phrase(phrase, audio):
    speech, speech_probability = extract_speech(audio, PRE_ROLL_SECONDS)
    if not len(speech):
        return False
    transcript = recognize_speech(speech, [get_wake_word_hint(phrase)])
    return is_speech(speech_probability, transcript.confidence) and (
        find_text_after_wake_phrase(transcript.text, phrase) is not None
    )


def measure_phrases():
    def load_audio(*directories):
        return [clip.audio for directory in directories for clip in load_clips(f"audio/{directory}")]

    def synthesize_audio(*openings):
        voices = [models.fetch_voice(name) for name in ("ljspeech-medium", "john-medium", "cori-high")]
        endings = ".", ", what time is it?", ", set a timer for five minutes."
        return [synthesize_speech(start + end, voice) for start in openings for end in endings for voice in voices]

    trials = [
        ("Computer", "people who say it", load_audio("wake_words/computer")),
        ("Hey Harken", "Piper saying it", synthesize_audio("Hey Harken")),
        ("Hey Harken", "Piper greeting others", synthesize_audio("Hey Karen", "Hey Martin", "Hey")),
        ("Hey Harken", "people who say other words", load_audio("wake_words/jarvis", "wake_words/alexa")),
        ("Hey Harken", "noises", [clip.audio for clip in load_clips("audio/esc10", "*.ogg")]),
    ]
    for phrase, description, recordings in trials:
        wake_count = sum(has_wake_phrase(phrase, audio) for audio in recordings)
        print(f"{phrase}, {description}: {wake_count} of {len(recordings)} wake it", flush=True)


def measure_models():
    directories = ("librispeech", "coffee_orders", "home_commands", "wake_words/computer")
    negative_audio = np.concatenate(
        [clip.audio for directory in directories for clip in load_clips(f"audio/{directory}")]
    )
    for wake_word in get_args(WakeWord):
        print(
            f"{wake_word}: {count_detections(wake_word, negative_audio)} false wakes"
            f" in {len(negative_audio) / SAMPLE_RATE / 60:.0f} minutes of speech"
        )
        if positive_clips := wake_word in RECORDING_DIRECTORIES and load_clips(
            f"audio/wake_words/{RECORDING_DIRECTORIES[wake_word]}"
        ):
            clean_hits = sum(count_detections(wake_word, clip.audio) > 0 for clip in positive_clips)
            noisy_hits = sum(
                count_detections(wake_word, add_kitchen_noise(clip.audio, seed)) > 0
                for seed, clip in enumerate(positive_clips)
            )
            print(f"  hits: {clean_hits} of {len(positive_clips)}; {noisy_hits} in a kitchen at 10 dB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phrases", action="store_true")
    (measure_phrases if parser.parse_args().phrases else measure_models)()
