"""How long a turn takes with a large calendar, beside a command that reads nothing.

    python -m benchmarks.calendars [--events 10000]

The events are spread over three years, and one in fifty is a weekly series with no end. A turn is typed, and is timed
from planning to its reply. "First" is its first run after the preloading that a running Harken does at start-up.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from random import Random

from assistant.calendars import open_calendars
from assistant.settings.schema import Settings
from tests.support.calendars import build_calendar, build_event
from tests.support.dialogue_driver import NOW, DialogueDriver

REPETITION_COUNT = 9
SERIES_INTERVAL = 50
TOPICS = ("Design", "Sales", "Hiring", "Roadmap", "Support", "Security", "Finance", "Launch")
FORMATS = ("sync", "review", "workshop", "call", "planning")
REQUESTS = (
    "What time is it?",
    "What's on my calendar tomorrow?",
    "What's on my calendar next week?",
    "When's my next meeting?",
    "When am I free on Friday?",
    "When is the dentist appointment?",
    "Remind me ten minutes before the dentist appointment.",
    "Schedule lunch with Sam tomorrow at noon.",
)


def generate_calendar(event_count: int) -> str:
    rng = Random(0)
    events = [build_event("dentist", "Dentist", "DTSTART:20270420T150000Z", "DTEND:20270420T160000Z")]
    for index in range(1, event_count):
        start = NOW.replace(hour=rng.randrange(8, 18)) + timedelta(rng.randrange(-730, 365))
        lines = [
            f"DTSTART;TZID=America/New_York:{start:%Y%m%dT%H%M%S}",
            f"DTEND;TZID=America/New_York:{start + timedelta(minutes=30):%Y%m%dT%H%M%S}",
            f"ATTENDEE;CN=Guest {index}:mailto:guest{index}@example.com",
            *(["RRULE:FREQ=WEEKLY"] if index % SERIES_INTERVAL == 0 else []),
        ]
        events.append(build_event(f"event-{index}", f"{rng.choice(TOPICS)} {rng.choice(FORMATS)} {index}", *lines))
    return build_calendar(*events)


def measure_milliseconds(clock: Callable[[], float], function: Callable[..., object], *arguments: object) -> float:
    start = clock()
    function(*arguments)
    return 1000 * (clock() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, default=10_000)
    parser.add_argument("--cpu-time", action="store_true", help="measure processor time, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "large.ics")
        path.write_bytes(generate_calendar(options.events).encode())
        settings = Settings(skills={"calendar": {"enabled": True, "files": [str(path)]}})
        driver = DialogueDriver(settings)
        calendars = open_calendars(settings, driver.store)
        duration = measure_milliseconds(clock, calendars.get_agenda, NOW, NOW + timedelta(1), NOW)
        print(f"Load {options.events:,} events and list one day: {duration:.0f} ms")
        print(f"Preload, in the background: {measure_milliseconds(clock, calendars.preload_events, NOW):.0f} ms")
        for request in REQUESTS:
            durations = []
            for _ in range(REPETITION_COUNT):
                driver.manager.reset()
                calendars.preload_events(NOW)
                durations.append(measure_milliseconds(clock, driver, request))
            print(f"{request:55} first {durations[0]:4.0f} ms, median {statistics.median(durations):4.0f} ms")
        driver.close()


if __name__ == "__main__":
    main()
