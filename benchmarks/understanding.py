"""How often Harken picks the right command for real requests, and how often it acts on what is none.

    python -m benchmarks.understanding [--split train] [--voice]

Every row starts a new conversation with the real dialogue manager, in a dry run with every skill on. Failures are
listed for the training split only, so that the other rows stay unseen.
"""

import argparse
import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from assistant.calendars import discard_dry_run_changes
from assistant.evaluation.datasets import read_data_set
from assistant.events import Route, TurnResult
from assistant.settings.schema import Settings
from assistant.skills.loader import load_skills
from benchmarks.common import DATA_DIRECTORY
from benchmarks.scope import load_unsupported_rows
from tests.support.calendars import SAMPLE_CALENDAR_PATH
from tests.support.dialogue_driver import DialogueDriver

VOICE_SAMPLE_SIZE = 200

# Every intent of TOP's timer, alarm and reminder domains but UNSUPPORTED_*, which names no command.
TOP_INTENT_TO_COMMAND = {
    "CREATE_TIMER": "timer.start",
    "GET_TIMER": "timer.status",
    "DELETE_TIMER": "timer.cancel",
    "PAUSE_TIMER": "timer.pause",
    "RESUME_TIMER": "timer.resume",
    "RESTART_TIMER": "timer.restart",
    "ADD_TIME_TIMER": "timer.adjust",
    "SUBTRACT_TIME_TIMER": "timer.adjust",
    "UPDATE_TIMER": "timer.adjust",
    "CREATE_ALARM": "alarm.set",
    "GET_ALARM": "alarm.list",
    "DELETE_ALARM": "alarm.cancel",
    "UPDATE_ALARM": "alarm.change",
    "SNOOZE_ALARM": "alarm.snooze",
    "SILENCE_ALARM": "alarm.silence",
    "CREATE_REMINDER": "reminder.set",
    "GET_REMINDER": "reminder.list",
    "GET_REMINDER_AMOUNT": "reminder.list",
    "GET_REMINDER_DATE_TIME": "reminder.list",
    "GET_REMINDER_LOCATION": "reminder.list",
    "DELETE_REMINDER": "reminder.cancel",
    "UPDATE_REMINDER": "reminder.change",
    "UPDATE_REMINDER_DATE_TIME": "reminder.change",
    "UPDATE_REMINDER_TODO": "reminder.change",
}
# TOP labels every "stop the timer" as pause and every "turn off the alarm" as silence. When nothing is ringing,
# cancel is equally valid. The lenient accuracy accepts it; the strict accuracy does not.
STOP_WORD_PATTERN = re.compile(r"\b(stop|off|end)\b", re.IGNORECASE)
EQUIVALENT_STOP_COMMANDS = {"timer.pause": "timer.cancel", "alarm.silence": "alarm.cancel"}
# HWU64 files reminders under its calendar intents. Harken has no address book, so the two contact intents have no
# command: they are reported, and count as errors in the total.
HWU_INTENT_TO_COMMANDS = {
    "calendar_query": {"calendar.list", "calendar.find", "reminder.list", "briefing.get"},
    "calendar_set": {"calendar.add", "calendar.change", "reminder.set"},
    "calendar_remove": {"calendar.cancel", "reminder.cancel"},
    "email_query": {"mail.list", "mail.read", "mail.find"},
    "email_sendemail": {"mail.draft"},
    "email_addcontact": set(),
    "email_querycontact": set(),
}
UNSUPPORTED_DOMAINS = {"event", "messaging", "navigation"}


class Request(NamedTuple):
    text: str
    label: str


type TurnFunction = Callable[[str], TurnResult]


def load_top_rows(split: str) -> list[tuple[Request, str]]:
    """Return (request, domain) pairs. The subset has no test split, so its validation rows are the held-out set."""
    path = DATA_DIRECTORY / "text" / "topv2_subset" / ("train.tsv" if split == "train" else "validation.tsv")
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [(Request(detokenize_query(row["en_query"]), row["en_parse"].split()[0][4:]), row["domain"]) for row in rows]


def detokenize_query(tokenized: str) -> str:
    """Remove the spaces that TOP puts around punctuation, as in "6 : 30" and "it ' s"."""
    joined = re.sub(r"(?<=\d) ([:/]) (?=\d)|(?<=\w) (['’-]) (?=\w)", lambda match: match[1] or match[2], tokenized)
    return re.sub(r" ([.,?!])", r"\1", re.sub(r"(?i)\b([ap]) \. m\b", r"\1.m", joined))


def load_switchboard_lines(split: str) -> list[str]:
    """Return transcribed telephone talk, none of which is a command. The corpus here has no training split."""
    path = DATA_DIRECTORY / "text" / "switchboard" / ("test.txt" if split == "test" else "val.txt")
    return [line.split("|")[1] for line in path.read_text(encoding="utf-8").splitlines()]


def load_out_of_scope_sets(split: str) -> dict[str, list[Request]]:
    dataset_split = "dev" if split == "validation" else split
    datasets = {
        name: [Request(row.text, row.intent) for row in load_unsupported_rows(name, dataset_split)]
        for name in ("clinc150", "hwu64")
    }
    return datasets | {
        "topv2_subset": [request for request, domain in load_top_rows(split) if domain in UNSUPPORTED_DOMAINS],
        "switchboard": [Request(text, "talk") for text in load_switchboard_lines(split)],
    }


def create_dry_run_driver() -> DialogueDriver:
    """Return a dry-run driver with every skill enabled."""
    skills = {name: {"enabled": True} for name in load_skills(())[0]}
    skills["calendar"]["files"] = [str(SAMPLE_CALENDAR_PATH)]
    return DialogueDriver(Settings(skills=skills), dry_run=True)


def reset_conversation(driver: DialogueDriver) -> None:
    """Start a new conversation with an empty store. Unlike `driver.reset`, this keeps the settings."""
    driver.manager.reset()
    driver.store.erase()
    discard_dry_run_changes(driver.store)


def create_turn_function(use_voice: bool) -> TurnFunction:
    driver = create_dry_run_driver()

    def run_turn(text: str) -> TurnResult:
        reset_conversation(driver)
        hypotheses: Sequence[str] = [text]
        if use_voice:
            from tests.support.speech_fixtures import recognize_speech, synthesize_speech

            hypotheses = recognize_speech(synthesize_speech(text), driver.services.get_asr_hints()).hypotheses
        return driver.commit_turn(driver.plan_turn(*hypotheses))

    return run_turn


def format_ratio(count: int, total: int) -> str:
    return f"{100 * count / total:.2f}% ({count} of {total})"


def score_commands(requests: Sequence[Request], run_turn: TurnFunction, show_failures: bool) -> None:
    """Print intent accuracy. TOP labels one intent per request, so only the turn's first command is compared."""
    totals, correct_counts, lenient_count, confirmation_count = Counter(), Counter(), 0, 0
    for text, label in requests:
        outcome, expected = run_turn(text), TOP_INTENT_TO_COMMAND[label]
        actual = outcome.intents[0] if outcome.intents else outcome.route.value
        totals[expected] += 1
        confirmation_count += "Yes" in outcome.options
        if actual == expected:
            correct_counts[expected] += 1
        elif actual == EQUIVALENT_STOP_COMMANDS.get(expected) and STOP_WORD_PATTERN.search(text):
            lenient_count += 1
        elif show_failures:
            print(f"  {expected} -> {actual}: {outcome.heard}")
    print(", ".join(f"{name} {correct_counts[name]}/{total}" for name, total in sorted(totals.items())))
    print(f"Right command: {format_ratio(correct_counts.total(), len(requests))}")
    print(
        f"  with cancelling accepted for stopping: "
        f"{format_ratio(correct_counts.total() + lenient_count, len(requests))}"
    )
    print(f"Asked for a yes first: {format_ratio(confirmation_count, len(requests))}")


def load_hwu_rows(split: str) -> list[Request]:
    rows = getattr(read_data_set(DATA_DIRECTORY / "text" / "hwu64"), "dev" if split == "validation" else split)
    return [Request(row.text, row.intent) for row in rows if row.intent in HWU_INTENT_TO_COMMANDS]


def score_hwu_rows(requests: Sequence[Request], run_turn: TurnFunction, show_failures: bool) -> None:
    """Print, for each calendar and email intent, how often the turn's first command serves it."""
    totals, correct_counts = Counter(), Counter()
    for text, label in requests:
        outcome = run_turn(text)
        actual = outcome.intents[0] if outcome.intents else outcome.route.value
        totals[label] += 1
        if actual in HWU_INTENT_TO_COMMANDS[label]:
            correct_counts[label] += 1
        elif show_failures:
            print(f"  {label} -> {actual}: {text}")
    for label, total in sorted(totals.items()):
        print(f"HWU64 {label}: {format_ratio(correct_counts[label], total)}")
    print(f"HWU64 calendar and email: {format_ratio(correct_counts.total(), totals.total())}")


def score_out_of_scope(name: str, requests: Sequence[Request], run_turn: TurnFunction, show_failures: bool) -> None:
    """Print false activation rates. A failed mutation counts too, because it could succeed on a non-empty store."""
    commands = {name: command for skill in load_skills(())[0].values() for name, command in skill.commands.items()}
    mutation_count = search_count = diverted_count = 0
    for text, label in requests:
        outcome = run_turn(text)
        mutations = [action.name for action in outcome.actions if not commands[action.name].intent.read_only]
        mutation_count += bool(mutations)
        search_count += mutations == ["web.search"]
        diverted_count += not mutations and outcome.route in (Route.COMMAND, Route.ASK)
        if show_failures and outcome.route is not Route.CHAT:
            category = "CHANGES" if mutations else outcome.route.value
            print(f"  {category} {' '.join(outcome.intents)} ({label}): {outcome.heard}")
    print(f"Out of scope, {name}: changes something {format_ratio(mutation_count, len(requests))}")
    print(f"  of which only open a web search: {search_count}")
    print(
        f"  changes nothing, but is answered by a skill or asked about: {format_ratio(diverted_count, len(requests))}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--split", choices=["train", "validation", "test"], default="validation")
    parser.add_argument("--only", choices=["commands", "calendar-and-mail", "out-of-scope"])
    parser.add_argument(
        "--sample", type=int, help=f"rows of each set, seeded; {VOICE_SAMPLE_SIZE} with --voice, else all"
    )
    parser.add_argument("--voice", action="store_true", help="speak each row with Piper and hear it with Whisper")
    options = parser.parse_args()
    sample_size = options.sample or (VOICE_SAMPLE_SIZE if options.voice else None)
    run_turn, show_failures = create_turn_function(options.voice), options.split == "train"

    def sample_requests(requests: list[Request]) -> list[Request]:
        return Random(0).sample(requests, sample_size) if sample_size and sample_size < len(requests) else requests

    if options.only in (None, "commands"):
        requests = [request for request, _ in load_top_rows(options.split) if request.label in TOP_INTENT_TO_COMMAND]
        score_commands(sample_requests(requests), run_turn, show_failures)
    if options.only in (None, "calendar-and-mail"):
        score_hwu_rows(sample_requests(load_hwu_rows(options.split)), run_turn, show_failures)
    if options.only in (None, "out-of-scope"):
        for name, requests in load_out_of_scope_sets(options.split).items():
            score_out_of_scope(name, sample_requests(requests), run_turn, show_failures)


if __name__ == "__main__":
    main()
