"""How often an enrolled voice is refused, and how often another is accepted.

python -m benchmarks.speaker_verification [--train]

Each speaker is enrolled with 15 s of speech, and tested on other recordings against every speaker of the same set.
`--train` first fits the scoring backend to half of the callers of Harper Valley Bank (Wu et al., CC BY 4.0). The
thresholds were chosen on the other half and on LibriSpeech.
"""

import argparse
import json
from collections import defaultdict
from random import Random
from typing import NamedTuple

import numpy as np

from assistant.audio.files import read_audio_file
from assistant.audio.frames import SAMPLE_RATE
from assistant.embeddings.arrays import save_arrays
from assistant.listening.speaker_encoder import SpeakerEncoder
from assistant.listening.voice_profile import (
    BACKEND_PATH,
    BACKEND_VERSION,
    SpeechTimer,
    VoiceProfile,
    add_pink_noise,
    embed_utterance,
)
from benchmarks.common import DATA_DIRECTORY
from benchmarks.speech import add_kitchen_noise, load_clips

ENROLLMENT_SECONDS = 15
MIN_SPEECH_SECONDS = 0.5
TURNS_PER_CALLER = 25
CENTER_SCALE = 0.7  # Subtracting all of the telephone mean would make wideband speakers resemble each other.
SHRINKAGE = 5  # Added to each within-speaker variance, in units of their mean.


class Speaker(NamedTuple):
    enrollment: np.ndarray | None  # None for a speaker who is only an impostor.
    utterances: list[np.ndarray]


def take_enrollment(recordings):
    """Consume the iterator `recordings` until they hold `ENROLLMENT_SECONDS` of speech."""
    audio, timer = next(recordings), SpeechTimer()
    while timer.update(audio) < ENROLLMENT_SECONDS:
        audio = np.concatenate([audio, next(recordings)])
    return audio


def load_callers(is_training):
    directory, ids_by_speaker = DATA_DIRECTORY / "audio" / "caller_turns", defaultdict(list)
    for turn in map(json.loads, (directory / "turns.jsonl").read_text(encoding="utf-8").splitlines()):
        ids_by_speaker[turn["speaker"]].append(turn["id"])
    id_lists = [ids for _, ids in sorted(ids_by_speaker.items()) if len(ids) >= TURNS_PER_CALLER]
    for ids in id_lists[is_training::2]:
        unused_ids = iter(ids)
        enrollment = take_enrollment(read_audio_file(directory / f"{turn_id}.ogg") for turn_id in unused_ids)
        test_ids = list(unused_ids)
        enrollment_calls = {turn_id.split("-")[0] for turn_id in ids if turn_id not in test_ids}
        test_ids = [turn_id for turn_id in test_ids if turn_id.split("-")[0] not in enrollment_calls]
        test_ids = Random(0).sample(test_ids, min(TURNS_PER_CALLER, len(test_ids)))
        yield Speaker(enrollment, [read_audio_file(directory / f"{turn_id}.ogg") for turn_id in test_ids])


def load_readers():
    """Yield LibriSpeech's readers, cut to the length of commands, then people who order coffee."""
    rng, clips = Random(0), load_clips("audio/librispeech")
    for reader in sorted({clip.name.split("-")[0] for clip in clips}):
        recordings = (clip.audio for clip in clips if clip.name.startswith(f"{reader}-"))
        enrollment, audio = take_enrollment(recordings), np.concatenate(list(recordings))
        boundaries = np.cumsum([rng.randint(SAMPLE_RATE, 3 * SAMPLE_RATE) for _ in range(len(audio) // SAMPLE_RATE)])
        pieces = np.split(audio, boundaries[boundaries < len(audio)])[:-1]
        yield Speaker(enrollment, [piece for piece in pieces if SpeechTimer().update(piece) >= MIN_SPEECH_SECONDS])
    yield Speaker(None, [clip.audio for clip in load_clips("audio/coffee_orders")])


def train_backend(speakers, encoder):
    """Fit on utterances of which every third has added noise, so that noise counts as within-speaker variation."""
    groups = [
        np.array(
            [
                embed_utterance(audio if index % 3 else add_pink_noise(audio, 10, index), encoder)[0]
                for index, audio in enumerate(speaker.utterances)
            ]
        )
        for speaker in speakers
        if speaker.utterances
    ]
    residuals = np.concatenate([group - group.mean(axis=0) for group in groups])
    variances, directions = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    arrays = {
        "center": CENTER_SCALE * np.concatenate(groups).mean(axis=0),
        "whitening": directions / np.sqrt(variances + SHRINKAGE * variances.mean()),
    }
    save_arrays(BACKEND_PATH, BACKEND_VERSION, {name: array.astype(np.float16) for name, array in arrays.items()})
    BACKEND_PATH.chmod(0o644)


def print_error_rates(title, speakers, encoder):
    trials = [[embed_utterance(audio, encoder) for audio in speaker.utterances] for speaker in speakers]
    decisions = {True: [], False: []}
    for owner in speakers:
        if owner.enrollment is not None:
            profile = VoiceProfile.enroll(owner.enrollment, encoder)
            for speaker, embeddings in zip(speakers, trials, strict=True):
                decisions[speaker is owner] += [profile.compute_margin(*trial) >= 0 for trial in embeddings]
    print(
        f"{title}: owner refused in {1 - np.mean(decisions[True]):.1%} of {len(decisions[True])} trials,"
        f" another speaker accepted in {np.mean(decisions[False]):.1%} of {len(decisions[False])}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", action="store_true")
    arguments, encoder = parser.parse_args(), SpeakerEncoder()
    if arguments.train:
        train_backend(load_callers(is_training=True), encoder)
    readers = list(load_readers())
    print_error_rates("LibriSpeech", readers, encoder)
    noisy_readers = [
        Speaker(enrollment, [add_kitchen_noise(audio, seed) for seed, audio in enumerate(utterances)])
        for enrollment, utterances in readers
    ]
    print_error_rates("LibriSpeech, tested in kitchen noise at 10 dB", noisy_readers, encoder)
    print_error_rates("Telephone callers", list(load_callers(is_training=False)), encoder)


if __name__ == "__main__":
    main()
