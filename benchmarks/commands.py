"""How long typed commands take: every one, with little stored and with much, and some from a cold command line.

python -m benchmarks.commands [--all] [--cpu] [--no-cold]
"""

import argparse
import os
import subprocess
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from assistant.builtin_skills.common.schedule_entry import ScheduleEntry
from assistant.builtin_skills.lists.items import ListItem
from assistant.builtin_skills.note import Note
from assistant.builtin_skills.routine import Routine
from assistant.builtin_skills.timer import Timer
from assistant.retrieval.memory import Fact
from assistant.settings.schema import Settings
from assistant.storage.collections import Store
from benchmarks.understanding import load_top_rows
from tests.support.assistant_process import HARKEN_COMMAND
from tests.support.dialogue_driver import DialogueDriver

SMALL_STORE_COUNTS = dict.fromkeys(("notes", "reminders", "alarms", "list_items", "timers", "routines", "memories"), 2)
LARGE_STORE_COUNTS = SMALL_STORE_COUNTS | {
    "notes": 10_000,
    "reminders": 1000,
    "alarms": 100,
    "list_items": 2000,
    "timers": 50,
}
LARGE_STORE_COUNTS |= {"routines": 200, "memories": 500}
EXAMPLES_PER_COMMAND = 6  # The slowest example is reported.
ONLINE_SKILL_SETTINGS = {
    "weather": {"enabled": True, "place": "Leeds"},
    "home": {"enabled": True, "address": "http://localhost"},
}
COLD_START_UTTERANCES = [
    "what time is it",
    "set a timer for ten minutes",
    "how many feet are in a mile",
    "remind me to water the ferns at six",
    "what are my reminders for tomorrow",
    "make a note that the boiler is fixed",
    "find my note about the boiler",
    "add milk to my shopping list",
    "do you remember my locker number",
]


def get_cpu_time():
    return time.process_time() + os.times().children_user + os.times().children_system


def measure_ms(function, *arguments, clock):
    start = clock()
    function(*arguments)
    return 1000 * (clock() - start)


def create_populated_store(home_directory, counts, texts):
    """Point the XDG variables at `home_directory` and fill a store there with `counts` records.

    Every fifth reminder and every alarm is recurring.
    """
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(home_directory)
    now = datetime.now().astimezone()

    def create_entry(index, text, is_recurring):
        due = now + timedelta(hours=1, minutes=37 * index)
        return ScheduleEntry(text, due, due, "FREQ=DAILY" * is_recurring)

    record_factories = {
        "notes": lambda index, text: Note(text, now - timedelta(hours=index)),
        "reminders": lambda index, text: create_entry(index, text, index % 5 == 0),
        "alarms": lambda index, _: create_entry(index, "", True),
        "list_items": lambda index, text: ListItem(("shopping", "to-do")[index % 2], " ".join(text.split()[-2:])),
        "timers": lambda index, text: Timer(text.split()[-1], 3600 + index, now.timestamp() + 3600 + index),
        "routines": lambda index, text: Routine(f"{text.split()[-1]} plan {index}", "mute the sound"),
        "memories": lambda _, text: Fact(text[:100]),
    }
    store = Store.open_default()
    for name, count in counts.items():
        records = [record_factories[name](index, texts[index % len(texts)]) for index in range(count)]
        store.collection(name, type(records[0])).write({store.new_key(): record for record in records})
    return store


def time_every_command(store, clock):
    """Map each command name to the milliseconds and text of its slowest example.

    Each command runs on an in-memory desktop and is then undone.
    """
    driver = DialogueDriver(Settings(skills=ONLINE_SKILL_SETTINGS), store, dry_run=True)
    driver.now = datetime.now(driver.now.tzinfo)
    services = driver.services

    def time_utterance(text):
        start = clock()
        outcome = driver(text)
        elapsed_ms = 1000 * (clock() - start)
        if outcome.undo_token:
            driver.undo_turn(outcome.undo_token)
        driver.manager.reset()
        return elapsed_ms

    timings = {}
    for name, intent in services.skills.intents.items():
        sampled_patterns = intent.templates[:: max(1, len(intent.templates) // EXAMPLES_PER_COMMAND)][
            :EXAMPLES_PER_COMMAND
        ]
        if texts := [" ".join(pattern.sample_sentence(None, {})[0]) for pattern in sampled_patterns]:
            timings[name] = max(
                (min(time_utterance(text), time_utterance(text)), text) for text in texts
            )  # The first run may import modules.
    for name, task in (
        ("poll", services.scheduler.poll_due_alerts),
        ("hints", services.get_asr_hints),
        ("agenda", services.scheduler.get_agenda),
    ):
        timings[f"({name})"] = (min(measure_ms(task, clock=clock) for _ in range(3)), "")
    driver.close()
    return timings


def time_cold_starts(clock):
    def run_cli(text):
        subprocess.run([*HARKEN_COMMAND, "ask", "--llm", "none", text], check=True, capture_output=True)

    return {
        text: np.median([measure_ms(run_cli, text, clock=clock) for _ in range(3)]) for text in COLD_START_UTTERANCES
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="list every command, not only the twelve slowest")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    parser.add_argument("--no-cold", action="store_true", help="leave out the command line")
    options = parser.parse_args()
    clock = get_cpu_time if options.cpu else time.perf_counter

    texts, warm_timings, cold_timings = [request.text for request, _ in load_top_rows("train")], [], []
    with tempfile.TemporaryDirectory() as temp_directory:
        for name, counts in (("little", SMALL_STORE_COUNTS), ("much", LARGE_STORE_COUNTS)):
            warm_timings.append(
                time_every_command(create_populated_store(Path(temp_directory, name), counts, texts), clock)
            )
            cold_timings.append({} if options.no_cold else time_cold_starts(clock))
        plan_turn = DialogueDriver().plan_turn
        durations_ms = [measure_ms(plan_turn, request.text, clock=clock) for request, _ in load_top_rows("validation")]

    median, p95 = np.percentile(durations_ms, [50, 95])
    print(f"Understanding {len(durations_ms)} real requests: median {median:.1f} ms, 95th percentile {p95:.1f} ms")
    print(f"Much stored is {', '.join(f'{count:,} {name}' for name, count in LARGE_STORE_COUNTS.items())}.\n")
    small_timings, large_timings = warm_timings
    print(f"{'Milliseconds':42}{'little':>8}{'much':>8}")
    medians = (np.median([durations_ms for durations_ms, _ in timings.values()]) for timings in warm_timings)
    print(f"{f'Median of {len(large_timings)}':42}{''.join(f'{median:8.0f}' for median in medians)}")
    for name in sorted(large_timings, key=large_timings.get, reverse=True)[: None if options.all else 12]:
        print(f"{name:42}{small_timings[name][0]:8.0f}{large_timings[name][0]:8.0f}  {large_timings[name][1]}")
    for text in cold_timings[0]:
        print(f"{f'ask {text}':42}{cold_timings[0][text]:8.0f}{cold_timings[1][text]:8.0f}")


if __name__ == "__main__":
    main()
