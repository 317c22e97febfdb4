"""The transcription of a recording beside faster-whisper's own transcribe(), on the same model and threads.

python -m benchmarks.file_transcription [--speakers 2609 3080 367] [--kitchen] [--word-times] [--only harken]

Each reader's LibriSpeech clips are joined into one recording. The segmenter and the search policy were tuned on readers
1688 and 2033, so the default is the other three.
"""

import argparse
import time

import jiwer
from faster_whisper import WhisperModel

from assistant.asr.recordings import TranscriptionOptions, transcribe_blocks
from assistant.runtime.resources import get_engine_thread_count
from benchmarks.speech import add_kitchen_noise, concatenate_clips, load_transcribed_clips, normalize_for_wer
from tests.support import models
from tests.support.speech_fixtures import load_whisper, recognize_segment


def create_stock_transcriber(needs_word_times):
    model = WhisperModel(str(models.fetch_stt()), "cpu", compute_type="int8", cpu_threads=get_engine_thread_count(8))
    return lambda audio: model.transcribe(audio, word_timestamps=needs_word_times)[0]


def create_harken_transcriber(needs_word_times):
    load_whisper()
    options = TranscriptionOptions(needs_word_times=needs_word_times)
    return lambda audio: transcribe_blocks([audio], options, recognize_segment)


def main():
    factories = {"stock": create_stock_transcriber, "harken": create_harken_transcriber}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speakers", nargs="+", default=["2609", "3080", "367"], help="LibriSpeech reader IDs")
    parser.add_argument("--kitchen", action="store_true", help="add kitchen noise at 10 dB")
    parser.add_argument("--word-times", action="store_true", help="time each word, as subtitles need")
    parser.add_argument("--only", choices=factories)
    args = parser.parse_args()
    clips = load_transcribed_clips("audio/librispeech")
    recordings = [
        concatenate_clips([clip for clip in clips if clip.name.startswith(f"{speaker}-")]) for speaker in args.speakers
    ]
    signals = [
        add_kitchen_noise(clip.audio, seed) if args.kitchen else clip.audio for seed, clip in enumerate(recordings)
    ]
    references = [normalize_for_wer(clip.text) for clip in recordings]
    print(f"{sum(clip.seconds for clip in recordings):.0f} s of speech, {len(' '.join(references).split())} words")
    print("| System | Word error % | CPU s | Wall s |\n|---|---|---|---|")
    for name in [args.only] if args.only else factories:
        transcribe_audio = factories[name](args.word_times)
        start_cpu_time, start_time = time.process_time(), time.perf_counter()
        texts = [" ".join(segment.text for segment in transcribe_audio(audio)) for audio in signals]
        cpu_seconds, wall_seconds = time.process_time() - start_cpu_time, time.perf_counter() - start_time
        error_rate = jiwer.wer(references, [normalize_for_wer(text) for text in texts])
        print(f"| {name} | {100 * error_rate:.1f} | {cpu_seconds:.1f} | {wall_seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
