"""Does the voice stutter while other programs keep every core busy?

python -m benchmarks.stutter [--seconds 30] [--hogs N]

A dropout is plainest in a steady tone, so the sound engine first plays one. Then the real program reads a long reply,
in which a gap means that the voice, or the LLM before it, fell behind.
"""

import argparse
import contextlib
import itertools
import os
import subprocess
import sys
import time

import numpy as np

from assistant.audio import files
from assistant.audio.client import AudioClient
from assistant.audio.frames import SAMPLE_RATE, AudioClip
from assistant.audio.messages import AudioConfig, PlayAudio
from assistant.settings.schema import AudioSettings
from assistant.turn_taking.config import CAPTURE_BUFFER_SECONDS, CAPTURE_PRE_ROLL_SECONDS
from benchmarks.common import DATA_DIRECTORY
from tests.support.assistant_process import AssistantProcess
from tests.support.virtual_sound_card import VirtualSoundCard, wait_until

TONE_RADIANS_PER_SAMPLE = 2 * np.pi * 443 / SAMPLE_RATE  # A block holds a non-integer number of cycles.


@contextlib.contextmanager
def saturate_cpu(process_count):
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(process_count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def count_tone_dropouts(card, seconds):
    with contextlib.closing(AudioClient(lambda _: None, lambda _: None)) as audio_client:
        audio_client.open(AudioConfig(AudioSettings(), None, False, CAPTURE_PRE_ROLL_SECONDS, CAPTURE_BUFFER_SECONDS))
        audio_client.set_capture_enabled(True)
        assert wait_until(lambda: audio_client.is_output_available)
        start_time = time.monotonic()
        audio_client.play_chunk(
            PlayAudio(
                1,
                AudioClip(
                    0.3 * np.sin(TONE_RADIANS_PER_SAMPLE * np.arange((seconds + 3) * SAMPLE_RATE)).astype(np.float32),
                    SAMPLE_RATE,
                ),
            )
        )
        onset = card.speaker.wait_for_sound(start_time)
        time.sleep(seconds)
        recording = card.speaker.get_audio_since(onset + 0.1)
    # Two consecutive samples of a pure tone predict the next; a large residual marks a dropout.
    discontinuities = np.flatnonzero(
        np.abs(recording[2:] - 2 * np.cos(TONE_RADIANS_PER_SAMPLE) * recording[1:-1] + recording[:-2]) > 0.003
    )
    return int((np.diff(discontinuities, prepend=-SAMPLE_RATE) > SAMPLE_RATE // 10).sum())


def measure_response_gaps(app, seconds):
    assert app.measure_response_latency(
        files.read_audio_file(DATA_DIRECTORY / "room" / "long.flac"), timeout_seconds=60
    )
    start_time = time.monotonic()
    time.sleep(seconds)
    return [
        next_time - previous_time
        for previous_time, next_time in itertools.pairwise(app.card.speaker.get_audible_timestamps(start_time))
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--hogs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    with VirtualSoundCard() as card:
        os.environ.update(card.env)
        with saturate_cpu(args.hogs):
            print(f"{count_tone_dropouts(card, args.seconds)} breaks in {args.seconds} s of a tone", flush=True)
        with AssistantProcess.create_listening(card, "--dry-run") as app, saturate_cpu(args.hogs):
            gaps = measure_response_gaps(app, args.seconds)
            print(f"In {sum(gaps):.0f} s of a reply: {sum(gap > 0.7 for gap in gaps)} pauses over 0.7 s,", end=" ")
            print(f"the longest pause {max(gaps):.2f} s, {app.count_output_lines('underrun')} underruns")


if __name__ == "__main__":
    main()
