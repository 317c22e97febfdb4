"""The short window beside faster-whisper's own transcribe(), on the same model; and noise that must not be a turn.

python -m benchmarks.transcription [--every 1] [--hints]
"""

import argparse
import statistics
import time

import jiwer
from faster_whisper import WhisperModel

from assistant.audio.vad.detector import extract_speech
from assistant.runtime.resources import get_engine_thread_count
from assistant.turn_taking.config import PRE_ROLL_SECONDS
from assistant.turn_taking.user_turn import is_speech
from benchmarks.speech import (
    Clip,
    add_kitchen_noise,
    concatenate_clips,
    load_clips,
    load_transcribed_clips,
    normalize_for_wer,
)
from tests.support import models
from tests.support.speech_fixtures import recognize_speech

# Preferred apps and the names of lists, none of which is spoken in the clips.
HINTS = ("Firefox", "Thunderbird", "Visual Studio Code", "LibreOffice Writer", "Spotify", "shopping", "packing")


def measure_wer_and_latency(transcribe_audio, recordings):
    texts, durations = [], []
    for clip in recordings:
        start_time = time.perf_counter()
        texts.append(normalize_for_wer(transcribe_audio(clip.audio)))
        durations.append(time.perf_counter() - start_time)
    return 100 * jiwer.wer([normalize_for_wer(clip.text) for clip in recordings], texts), 1000 * statistics.median(
        durations
    )


def is_accepted_as_speech(audio, hints):
    speech, speech_probability = extract_speech(audio, PRE_ROLL_SECONDS)
    return bool(len(speech)) and is_speech(speech_probability, recognize_speech(speech, hints).confidence)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="use one in this many of the commands")
    parser.add_argument("--hints", action="store_true", help="give Harken the hints of a typical desktop")
    args = parser.parse_args()
    hints = HINTS if args.hints else ()
    model = WhisperModel(str(models.fetch_stt()), "cpu", compute_type="int8", cpu_threads=get_engine_thread_count(8))

    def transcribe_baseline(audio):
        return " ".join(segment.text for segment in model.transcribe(audio)[0])

    read_speech = load_transcribed_clips("audio/librispeech")
    groups = {
        "Commands": load_transcribed_clips("audio/home_commands")[:: args.every],
        "Read speech under 7 s": [clip for clip in read_speech if clip.seconds < 7],
        "Read speech, 7 to 30 s": [clip for clip in read_speech if clip.seconds >= 7],
        "Read speech over 30 s": [concatenate_clips(read_speech[start : start + 10]) for start in range(0, 50, 20)],
    }
    print("| Speech | Clips | Word error %, stock | Harken | Median ms, stock | Harken | Faster |\n" + "|---" * 7 + "|")
    for name, clean_clips in groups.items():
        noisy_clips = [
            Clip(clip.name, add_kitchen_noise(clip.audio, seed), clip.text) for seed, clip in enumerate(clean_clips)
        ]
        for label, recordings in ((name, clean_clips), ("The same in a kitchen, 10 dB", noisy_clips)):
            (baseline_wer, baseline_ms), (harken_wer, harken_ms) = (
                measure_wer_and_latency(transcribe_baseline, recordings),
                measure_wer_and_latency(lambda audio: recognize_speech(audio, hints).text, recordings),
            )
            speedup = baseline_ms / harken_ms
            cells = f"{baseline_wer:.1f} | {harken_wer:.1f} | {baseline_ms:.0f} | {harken_ms:.0f} | {speedup:.1f}x"
            print(f"| {label} | {len(recordings)} | {cells} |", flush=True)
    noises = load_clips("audio/esc10", "*.ogg")
    print(f"{sum(is_accepted_as_speech(clip.audio, hints) for clip in noises)} of {len(noises)} noises became a turn")


if __name__ == "__main__":
    main()
