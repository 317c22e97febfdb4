"""Pauses, interruptions and echo, measured from outside through a sound card.

python -m benchmarks.turn_taking pauses|more-pauses|caller-pauses [--count N] [--peer [N]]
python -m benchmarks.turn_taking barge-in|backchannel|echo|double-talk [--count N] [--room NAME]
"""

import argparse
import itertools
import signal
import subprocess
import time

import numpy as np
from scipy.signal import oaconvolve

from assistant.audio import files
from assistant.audio.capture import CapturePipeline
from assistant.audio.frames import FRAME_SECONDS, SAMPLE_RATE, split_frames
from assistant.audio.messages import SpeechPaused
from assistant.runtime.threads import start_daemon_thread
from assistant.text.tokens import split_words
from benchmarks.common import DATA_DIRECTORY
from benchmarks.hesitations import join_halves, load_caller_clips, load_hesitations
from benchmarks.latency import start_pipecat
from benchmarks.speech import load_clips
from tests.support import models
from tests.support.assistant_process import AssistantProcess
from tests.support.speech_fixtures import synthesize_speech, transcribe_to_text
from tests.support.virtual_sound_card import (
    RAW_FORMAT_OPTIONS,
    VirtualSoundCard,
    trim_silence,
    wait_until,
)

REPLY_TIMEOUT_SECONDS = 8
# The callers speak to a bank clerk, so Harken would be right to ignore them.
CALLER_SETTINGS = "[listening]\naddressee_detection = false"


def format_percentiles(seconds):
    median, p95 = np.percentile(np.multiply(seconds, 1000), [50, 95])
    return f"median {median:.0f} ms, 95th percentile {p95:.0f} ms"


def load_pause_clips(check, count):
    if check == "caller-pauses":
        return load_caller_clips(count)
    if check == "more-pauses":
        return list(itertools.islice(load_hesitations(), count))
    halves = load_clips("room/pauses")
    return [
        join_halves(first.name, first.audio, second.audio)
        for first, second in itertools.batched(halves, 2, strict=True)
    ][:count]


def interrupt_peer(app):
    app.process.send_signal(signal.SIGUSR1)
    app.card.speaker.wait_for_silence(0.8, timeout_seconds=30)


def measure_pauses(name, app, clips, end_reply):
    """A reply that starts before a clip ends is a cut-in. `end_reply(app)` returns once `app` is idle again."""
    delays = []
    for clip in clips:
        turn_count = len(app.turns)
        delays.append(app.measure_response_latency(clip.audio, REPLY_TIMEOUT_SECONDS))
        if delays[-1] is not None and delays[-1] < 0:
            app.card.speaker.wait_for_sound(time.monotonic() + 0.2, REPLY_TIMEOUT_SECONDS / 2)  # The second reply.
        end_reply(app)
        transcripts = [turn["heard"] for turn in app.turns[turn_count:]]
        print(f"  {clip.name}: {delays[-1] and round(delays[-1] * 1000)} ms", *transcripts, sep=" | ", flush=True)
    reply_delays = [delay for delay in delays if delay is not None and delay >= 0]
    print(
        f"{name}, {len(delays)} turns: cut in on {len(delays) - len(reply_delays) - delays.count(None)},"
        f" unanswered {delays.count(None)}; the others after {format_percentiles(reply_delays)},"
        f" {sum(delay <= 1 for delay in reply_delays)} within a second"
    )


def start_long_reply(app):
    """Request a long reply, and return while at least several seconds of it remain to be played."""
    app.interrupt_speech()
    assert app.measure_response_latency(
        files.read_audio_file(DATA_DIRECTORY / "room" / "long.flac"), timeout_seconds=20
    ), "no reply to the request for a long one"
    time.sleep(2)


def play_during_replies(app, sounds):
    """Play each sound during a reply and yield its start and end times. Start a new reply when necessary."""
    turn_count, reply_start_time = None, 0
    for sound in sounds:
        if len(app.turns) != turn_count or time.monotonic() > reply_start_time + 12:
            start_long_reply(app)
            turn_count, reply_start_time = len(app.turns), time.monotonic()
        app.card.speaker.wait_for_sound(time.monotonic(), 2)
        yield app.card.play_into_microphone(sound)


def measure_barge_in(app, count):
    duck_delays, stop_delays = [], []
    speaker = app.card.speaker
    for onset_time, _ in play_during_replies(
        app, (clip.audio for clip in cycle_items(load_clips("room/barge-in"), count))
    ):
        time.sleep(0.6)
        audible_times = [onset_time, *speaker.get_audible_timestamps(onset_time), time.monotonic()]
        stop_delays.append(
            next(
                (
                    previous_time - onset_time
                    for previous_time, next_time in itertools.pairwise(audible_times)
                    if next_time - previous_time > 0.5
                ),
                np.inf,
            )
        )
        baseline_level = np.percentile([level for _, level, _ in speaker.get_frames_since(onset_time - 1.5)[:150]], 90)
        loud_times = [
            timestamp
            for timestamp, level, _ in speaker.get_frames_since(onset_time)
            if level > baseline_level / 4 and timestamp < onset_time + 0.6
        ]
        duck_delays += [max(loud_times) - onset_time] if loud_times else []  # Ducking is undetectable between words.
        time.sleep(0.8)
    print(
        f"Ducked after {format_percentiles(duck_delays)} (seen in {len(duck_delays)} of {count});"
        f" silent after {format_percentiles(stop_delays)}"
    )


def measure_backchannels(app, count):
    noises = [trim_silence(clip.audio)[: SAMPLE_RATE // 2] for clip in load_clips("audio/esc10", "*.ogg")[::4]]
    words = [clip.audio for clip in load_clips("room/backchannel")]
    words += [
        synthesize_speech(word, models.fetch_voice(voice)) for word in ("Okay.", "Yeah.", "I see.") for voice in VOICES
    ]
    for name, sounds in (("backchannels", words), ("noises", noises)):
        resumed_count = 0
        for _, end_time in play_during_replies(app, cycle_items(sounds, count)):
            time.sleep(1.3)
            resumed_count += any(
                timestamp < end_time + 1.2 for timestamp in app.card.speaker.get_audible_timestamps(end_time + 0.5)
            )
        print(f"The reply went on after {resumed_count} of {count} {name}")


def simulate_room_echo(card, impulse_response):
    """Feed the speaker output into the microphone, convolved with `impulse_response` and attenuated by 6 dB."""
    voice = synthesize_speech("The quick brown fox jumps over the lazy dog.")
    impulse_response = impulse_response * 0.5 * voice.std() / oaconvolve(voice, impulse_response)[: len(voice)].std()
    record_command = ["parec", "-d", "speaker.monitor", "--latency-msec=20", *RAW_FORMAT_OPTIONS]
    source = subprocess.Popen(record_command, stdout=subprocess.PIPE, env=card.env)
    sink = subprocess.Popen(
        ["pacat", "-d", "mic_in", "--latency-msec=60", *RAW_FORMAT_OPTIONS], stdin=subprocess.PIPE, env=card.env
    )
    block_size, tail = SAMPLE_RATE // 50, np.zeros(len(impulse_response) - 1)
    while len(raw := source.stdout.read(4 * block_size)) == 4 * block_size:
        reverberant = oaconvolve(np.frombuffer(raw, np.float32), impulse_response)
        reverberant[: len(tail)] += tail
        tail = reverberant[block_size:]
        sink.stdin.write(reverberant[:block_size].astype(np.float32).tobytes())
        sink.stdin.flush()


def measure_echo(app, room_name, minutes, count):
    if room_name:
        impulse_response = files.read_audio_file(DATA_DIRECTORY / "audio" / "rooms" / f"{room_name}.flac")
        start_daemon_thread(simulate_room_echo, app.card, impulse_response)
    else:
        app.card.enable_echo()
    spoken_seconds = reply_count = 0
    while spoken_seconds < 60 * minutes:
        start_time = time.monotonic()
        app.card.play_into_microphone(files.read_audio_file(DATA_DIRECTORY / "room" / "long.flac"))
        reply_count += 1
        wait_until(lambda reply_count=reply_count: len(app.turns) >= reply_count, 300)
        spoken_seconds += time.monotonic() - start_time
        app.card.speaker.wait_for_silence(2)
    # Every playback pause results in either a turn or an "ignored" output line.
    print(
        f"{reply_count} replies in {spoken_seconds / 60:.1f} minutes:"
        f" {len(app.turns) - reply_count} turns from its own voice,",
        end=" ",
    )
    print(f"{sum(line.startswith('(') for line in app.output_lines)} pauses")
    print(*(line for line in app.output_lines if line.startswith("(")), end="")
    stop_clips = [
        files.read_audio_file(DATA_DIRECTORY / "room" / "stop.flac"),
        *(synthesize_speech("Stop!", models.fetch_voice(voice)) for voice in VOICES),
    ]
    stopped_count = 0
    for _, end_time in play_during_replies(app, cycle_items(stop_clips, count)):
        time.sleep(2.2)
        stopped_count += not app.card.speaker.get_audible_timestamps(end_time + 0.3)
    print(f"“Stop” worked {stopped_count} times of {count}")


def measure_double_talk():
    """Count the playback bigrams that Whisper transcribes from real double-talk, before and after echo cancellation."""
    for path in sorted((DATA_DIRECTORY / "audio" / "double_talk").glob("*_mic.flac")):
        microphone_audio, playback_audio = (
            files.read_audio_file(path),
            files.read_audio_file(path.with_name(path.name.replace("_mic", "_lpb"))),
        )
        capture_pipeline, pause_count = CapturePipeline(), 0
        for index, pair in enumerate(zip(split_frames(microphone_audio), split_frames(playback_audio), strict=False)):
            pause_count += sum(
                isinstance(event, SpeechPaused)
                for event in capture_pipeline.process_frame(*pair, index * FRAME_SECONDS)
            )
        playback_bigrams = set(itertools.pairwise(split_words(transcribe_to_text(playback_audio))))
        for name, audio in (
            ("microphone", microphone_audio),
            ("after the filter", capture_pipeline.read_segment(-1, np.inf)),
        ):
            bigrams = list(itertools.pairwise(split_words(transcribe_to_text(audio))))
            print(
                f"{path.stem[:3]}, {name}: {sum(bigram in playback_bigrams for bigram in bigrams)}"
                f" of {len(bigrams)} word pairs are echo"
            )


def cycle_items(items, count):
    return list(itertools.islice(itertools.cycle(items), count))


VOICES = ("john-medium", "cori-high")
PAUSE_CHECKS = ("pauses", "more-pauses", "caller-pauses")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=[*PAUSE_CHECKS, "barge-in", "backchannel", "echo", "double-talk"])
    parser.add_argument("--count", type=int)
    parser.add_argument("--room", help="a file's name in audio/rooms; without it, the echo is a plain leak")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--peer", nargs="?", type=int, const=100, help="then play this many of the clips to Pipecat")
    args = parser.parse_args()
    if args.check == "double-talk":
        return measure_double_talk()
    clips = load_pause_clips(args.check, args.count or 100) if args.check in PAUSE_CHECKS else []
    settings = CALLER_SETTINGS if args.check == "caller-pauses" else ""
    with VirtualSoundCard() as card:
        with AssistantProcess.create_listening(card, "--dry-run", settings=settings) as app:
            time.sleep(1)
            match args.check:
                case "barge-in":
                    measure_barge_in(app, args.count or 12)
                case "backchannel":
                    measure_backchannels(app, args.count or 20)
                case "echo":
                    measure_echo(app, args.room, args.minutes, args.count or 10)
                case _:
                    measure_pauses("Harken", app, clips, AssistantProcess.interrupt_speech)
            print(
                f"Underruns: {app.count_output_lines('underrun')}. Engines "
                f"restarted: {app.count_output_lines('stopped unexpectedly')}"
            )
        if args.peer:
            with start_pipecat(card) as app:
                time.sleep(2)
                measure_pauses("Pipecat", app, clips[: args.peer], interrupt_peer)
    return None


if __name__ == "__main__":
    main()
