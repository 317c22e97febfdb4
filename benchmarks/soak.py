"""Thousands of turns, most of them cut short: do memory, threads, handles and latency stay flat?

python -m benchmarks.soak [--turns 2000] [--spoken-every 50]
"""

import argparse
import contextlib
import itertools
import os
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict

import psutil

from assistant.app import Assistant
from assistant.events import (
    AssistantState,
    ComponentStatusChanged,
    Notice,
    StateChanged,
    TurnFinished,
    UtteranceIgnored,
)
from assistant.settings.overrides import Options
from benchmarks.speech import load_clips
from tests.support import models
from tests.support.assistant_process import build_isolated_env
from tests.support.virtual_sound_card import VirtualSoundCard, wait_until

COMMANDS = (
    "Set a timer for {n} minutes",
    "What is {n} times six?",
    "Cancel the timer",
    "Add {thing} to the shopping list",
    "Undo that",
    "Make a note of {thing}",
    "What time is it?",
    "What's on the shopping list?",
    "Thank you",
)
QUESTIONS = ("Tell me a story about {thing}", "Where do {thing} come from?", "Why do people like {thing}?")
ITEMS = ("apples", "candles", "lemons", "matches", "olives", "pencils", "stamps", "towels", "walnuts")
NOVEL_COMMAND_FRACTION = 0.1  # These get random slot values; replies to the others hit the TTS cache.
REPORT_ROW_COUNT = 8


class EventMonitor:
    def __init__(self):
        self.last_speech_time = self.last_ignored_time = 0
        self.event_counts = Counter()

    def on_event(self, event):
        match event:
            case StateChanged(AssistantState.SPEAKING):
                self.last_speech_time = time.monotonic()
            case UtteranceIgnored(reason):
                self.last_ignored_time = time.monotonic()
                self.event_counts[reason] += 1
            case TurnFinished(interrupted=interrupted):
                self.event_counts["interrupted" if interrupted else "finished"] += 1
            case Notice(text, "error") | ComponentStatusChanged("stt" | "voice" | "llm" | "speaker", "failed", text):
                self.event_counts[text] += 1

    def measure_response_delay(self, start_time):
        if not wait_until(lambda: max(self.last_speech_time, self.last_ignored_time) > start_time, 20):
            self.event_counts["unanswered"] += 1
        return (
            self.last_speech_time - start_time
            if max(start_time, self.last_ignored_time) < self.last_speech_time
            else None
        )


def run_turns(harken, card, monitor, spoken_every):
    """Yield each turn's kind and delay. A turn interrupts the previous reply, unless that answered a spoken turn."""
    rng = random.Random(0)
    commands, spoken_clips = itertools.cycle(COMMANDS), itertools.cycle(load_clips("room/commands"))
    for turn_number in itertools.count(1):
        if turn_number % spoken_every == 0:
            _, speech_end_time = card.play_into_microphone(next(spoken_clips).audio)
            yield "spoken", monitor.measure_response_delay(speech_end_time)
            wait_until(lambda: harken.state is not AssistantState.SPEAKING)
            card.microphone.frames.clear()  # The recorded audio would count toward Harken's memory.
            card.speaker.frames.clear()
            continue
        kind, text = ("question", rng.choice(QUESTIONS)) if turn_number % 19 == 0 else ("command", next(commands))
        is_new = kind == "question" or rng.random() < NOVEL_COMMAND_FRACTION
        values = {"n": rng.randint(20, 99), "thing": rng.choice(ITEMS)} if is_new else {"n": 45, "thing": "figs"}
        send_time = time.monotonic()
        harken.send_text(text.format(**values))
        yield kind, monitor.measure_response_delay(send_time)


def measure_resources():
    processes = [
        psutil.Process(),
        *(process for process in psutil.Process().children() if process.name().startswith("python")),
    ]
    megabytes = sum(process.memory_full_info().pss for process in processes) / 1e6
    return (
        round(megabytes),
        sum(process.num_threads() for process in processes),
        sum(process.num_fds() for process in processes),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument(
        "--spoken-every", type=int, default=50, help="the other turns are typed; all replies are spoken"
    )
    args = parser.parse_args()
    options = Options(str(models.fetch_stt()), str(models.fetch_llm()), str(models.fetch_voice()), "open-microphone")
    monitor = EventMonitor()
    with VirtualSoundCard() as card, tempfile.TemporaryDirectory(prefix="home") as home:
        os.environ.update(card.env | build_isolated_env(home))
        with contextlib.closing(Assistant(options, monitor.on_event)) as harken:
            harken.start()
            assert wait_until(lambda: harken.is_startup_complete, 300)
            turn_results, turns_per_row = (
                run_turns(harken, card, monitor, args.spoken_every),
                args.turns // REPORT_ROW_COUNT,
            )
            print("| Turns | MB | Threads | Handles | Median ms: command | Question | Spoken |\n" + "|---" * 7 + "|")
            for row in range(1, REPORT_ROW_COUNT + 1):
                delays = defaultdict(list)
                for kind, delay in itertools.islice(turn_results, turns_per_row):
                    delays[kind] += [1000 * delay] if delay else []
                harken.stop_speaking()
                time.sleep(1.5)
                medians = (round(statistics.median(delays[kind] or [0])) for kind in ("command", "question", "spoken"))
                print("|", " | ".join(map(str, (row * turns_per_row, *measure_resources(), *medians))), "|", flush=True)
    print(dict(monitor.event_counts))


if __name__ == "__main__":
    main()
