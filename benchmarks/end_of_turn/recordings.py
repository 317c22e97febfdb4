"""Recordings of whole turns and of turns that stop in mid-sentence, from human and synthetic speakers."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import soxr
from scipy.signal import lfilter, oaconvolve

from assistant.audio.frames import FRAME_SAMPLES, SAMPLE_RATE
from assistant.language.en.lexicon import is_question
from assistant.tts.piper import PiperSynthesizer
from assistant_models import ModelStore
from benchmarks.end_of_turn import sentences
from benchmarks.end_of_turn.sentences import compute_hash, is_reserved_for_speech
from benchmarks.hesitations import (
    MAX_CALLER_MILLISECONDS,
    RESERVED_ORDER_COUNT,
    VALIDATION_CALLER_TURN_COUNT,
    load_caller_turns,
    load_hesitations,
    read_caller_audio,
    select_caller_turns,
)
from benchmarks.speech import load_clips
from tests.support import models
from tests.support.virtual_sound_card import compute_frame_rms, trim_silence

# The high-quality voice is five times slower to synthesize, so it has half the share of the others.
VOICES = (*(f"en_US-{name}-medium" for name in ("ljspeech", "john", "bryce", "kristin", "norman")),) * 2 + (
    "en_GB-cori-high",
)
MAX_SENTENCE_WORDS = 12
SENTENCE_COUNT = 1000
TURNS_PER_CALLER = 26


@dataclass(frozen=True)
class Recording:
    audio: np.ndarray
    text: str = ""
    is_complete: bool = True  # If false, the recording stops in mid-turn.
    has_natural_pauses: bool = False  # If true, each pause is a sample; otherwise only the end is.


@dataclass(frozen=True)
class RecordingGroup:
    """Recordings that are loaded and cached together."""

    source: str
    speaker: str
    name: str
    load_recordings: Callable[[], list[Recording]]
    previous_request: str = ""  # The request that sets up the dialogue state.


@functools.cache
def load_voice(name):
    """Load any voice of Piper's repository, of which the catalogue lists only some."""
    locale, speaker, quality = name.split("-")
    files = [f"en/{locale}/{speaker}/{quality}/{name}.onnx{suffix}" for suffix in ("", ".json")]
    entry = replace(models.STORE.get_entry(models.VOICE), name=name, files=files, main=f"{name}.onnx")
    return PiperSynthesizer(ModelStore(models.STORE.root, [entry]).fetch_model("voice", name))


@functools.cache
def load_augmentation_clips():
    noises = [clip.audio for clip in load_clips("audio/esc10", "*.ogg") if np.median(np.abs(clip.audio)) > 1e-3]
    return noises, [clip.audio[: SAMPLE_RATE // 3] for clip in load_clips("audio/rooms")]


def augment_audio(audio, rng):
    """Apply a random gain, and with some probability each of reverberation, noise and the telephone band."""
    noises, impulse_responses = load_augmentation_clips()
    speech_rms = audio.std()
    audio = np.pad(audio, (SAMPLE_RATE // 3, SAMPLE_RATE // 2))
    if rng.random() < 0.15:
        reverberation = oaconvolve(audio, impulse_responses[rng.integers(len(impulse_responses))])[: len(audio)]
        audio = audio + reverberation * rng.uniform(0.1, 0.5) * audio.std() / reverberation.std()
    if rng.random() < 0.45:
        colored_noise = lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=len(audio)))
        noise = colored_noise if rng.random() < 0.6 else np.resize(noises[rng.integers(len(noises))], len(audio))
        audio = audio + noise * speech_rms / (noise.std() + 1e-6) * 10 ** (-rng.uniform(12, 40) / 20)
    if rng.random() < 0.1:
        audio = soxr.resample(soxr.resample(audio, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE)
    return (audio * rng.uniform(0.3, 1)).astype(np.float32)


def truncate_audio(audio, rng):
    """Cut `audio` at the lowest-energy frame of a random 0.3 s range, which is usually a word boundary."""
    frame_rms = compute_frame_rms(audio)
    start_index = rng.integers(30, len(frame_rms) - 65)
    return audio[: (start_index + frame_rms[start_index : start_index + 30].argmin() + 1) * FRAME_SAMPLES]


def synthesize_recordings(text, voice):
    """Return `text` in full, its prefix up to a random word, and sometimes a truncated copy of the full audio."""
    rng = np.random.default_rng(compute_hash(text))
    pitch_factor, speed = rng.uniform(0.9, 1.1), rng.uniform(0.85, 1.15)

    def synthesize_text(text):
        clip = load_voice(voice).synthesize_speech(text, speed)
        return trim_silence(soxr.resample(clip.samples, clip.sample_rate * pitch_factor, SAMPLE_RATE))

    words = text.rstrip(".?! ").split()
    # Piper's intonation follows the punctuation, which is randomized so that it does not determine the label.
    final_mark = "?" if is_question(text) else "."
    audio = synthesize_text(" ".join(words) + rng.choice([final_mark, ""], p=[0.85, 0.15]))
    recordings = [Recording(augment_audio(audio, rng), text)]
    if len(words) > 1:
        prefix = " ".join(words[: rng.integers(1 + (len(words) > 4), len(words))])
        prefix_audio = synthesize_text(prefix + rng.choice(["", ",", ", um,", ", uh,"], p=[0.6, 0.32, 0.04, 0.04]))
        recordings.append(Recording(augment_audio(prefix_audio, rng), prefix, is_complete=False))
    if len(audio) > 1.1 * SAMPLE_RATE and rng.random() < 0.2:
        recordings.append(Recording(augment_audio(truncate_audio(audio, rng), rng), is_complete=False))
    return recordings


def list_synthetic_groups():
    def select_sentences(texts, share):
        candidates = (
            text for text in texts if is_reserved_for_speech(text) and len(text.split()) <= MAX_SENTENCE_WORDS
        )
        return [("", text) for text in sorted(candidates, key=compute_hash)[: int(share * SENTENCE_COUNT)]]

    questions, requests = sentences.load_public_sentences()
    turns = [
        *select_sentences(sentences.sample_commands(), 0.3),
        *select_sentences(questions, 0.35),
        *select_sentences(requests, 0.12),
        *select_sentences(sentences.load_written_sentences("questions"), 1),
        *(("", text) for group in ("remarks", "short_commands") for text in sentences.load_written_sentences(group)),
        *sentences.load_answers(),
    ]
    for previous_request, text in turns:
        voice = VOICES[compute_hash(text) // 5 % len(VOICES)]
        load_recordings = functools.partial(synthesize_recordings, text, voice)
        yield RecordingGroup("piper", voice, str(compute_hash(text)), load_recordings, previous_request)


def create_caller_group(turn, source):
    def load_recordings():
        return [Recording(read_caller_audio(turn), turn["text"], has_natural_pauses=True)]

    return RecordingGroup(source, str(turn["speaker"]), turn["id"], load_recordings)


def select_training_caller_turns():
    """Return up to `TURNS_PER_CALLER` turns of each training speaker, two with a pause for each one without."""
    turns_by_kind = defaultdict(list)
    for turn in load_caller_turns(is_held_out=False):
        if turn["end_ms"] <= MAX_CALLER_MILLISECONDS:
            turns_by_kind[turn["speaker"], bool(turn["pauses_ms"])].append(turn)
    return [
        turn
        for (_, has_pause), turns in turns_by_kind.items()
        for turn in turns[: TURNS_PER_CALLER if has_pause else TURNS_PER_CALLER // 3]
    ]


def cut_recordings(audio, seed):
    """Return two augmented copies of a whole human turn, and three truncated ones."""
    rng, speech = np.random.default_rng(seed), trim_silence(audio)
    return [Recording(augment_audio(speech, rng)) for _ in range(2)] + [
        Recording(augment_audio(truncate_audio(speech, rng), rng), is_complete=False) for _ in range(3)
    ]


def list_cut_groups():
    """Yield the coffee orders and LibriSpeech sentences that the `more-pauses` benchmark does not use."""
    for clip in load_clips("audio/coffee_orders")[RESERVED_ORDER_COUNT:]:
        yield RecordingGroup(
            "orders", clip.name, clip.name, functools.partial(cut_recordings, clip.audio, compute_hash(clip.name))
        )
    for clip in load_clips("audio/librispeech"):
        if 6 <= clip.seconds < 10:
            load_recordings = functools.partial(cut_recordings, clip.audio, compute_hash(clip.name))
            yield RecordingGroup("librispeech", clip.name.partition("-")[0], clip.name, load_recordings)


def list_training_groups():
    """Return the groups in hash order, so that a partial extraction covers every source."""
    caller_groups = (create_caller_group(turn, "callers") for turn in select_training_caller_turns())
    groups = itertools.chain(caller_groups, list_synthetic_groups(), list_cut_groups())
    return sorted(groups, key=lambda group: compute_hash(f"order {group.name}"))


def list_held_out_groups():
    """Yield the groups that no weight is fitted to."""
    for index, turn in enumerate(select_caller_turns()[: VALIDATION_CALLER_TURN_COUNT + 100]):
        yield create_caller_group(
            turn, "validation-callers" if index < VALIDATION_CALLER_TURN_COUNT else "caller-pauses"
        )
    for source, subdirectory in (
        ("questions", "room/latency"),
        ("commands", "room/commands"),
        ("home-commands", "audio/home_commands"),
    ):
        for clip in load_clips(subdirectory):
            yield RecordingGroup(
                source, "", clip.name, lambda clip=clip: [Recording(trim_silence(clip.audio), clip.name)]
            )
    for clip in load_hesitations():
        recording = Recording(clip.audio, clip.name, has_natural_pauses=True)
        yield RecordingGroup("more-pauses", "", str(compute_hash(clip.name)), lambda recording=recording: [recording])
