"""Measure whether the LLM fallback improves accuracy on low-confidence NLU results.

python -m benchmarks.filling [MODEL.gguf]

For each utterance with candidate intents, compare the dialogue manager's accuracy with `fill_commands` off and on.
The utterances are model-written and model-labelled.
"""

import sys
from pathlib import Path

from tests.support import models
from tests.support.chat_driver import ChatDriver

# (utterance, expected command or None for chat, expected slots)
CASES = [
    ("give the eggs a couple of minutes then tell me", "timer.start", {"duration": 120}),
    ("timer for as long as two halves of an hour", "timer.start", {"duration": 3600}),
    ("count down a dozen minutes", "timer.start", {"duration": 720}),
    ("set a timer for a score of seconds", "timer.start", {"duration": 20}),
    ("ping me when six minutes have gone by", "timer.start", {"duration": 360}),
    ("is the pasta nearly done", "timer.status", {}),
    ("I don't need that countdown any more", "timer.cancel", {}),
    ("get me out of bed at six", "alarm.set", {}),
    ("I have to be up by seven tomorrow", "alarm.set", {}),
    ("nudge me about the bins at eight", "reminder.set", {}),
    ("don't let me miss the dentist at four", "reminder.set", {}),
    ("my ears hurt", "volume.change", {}),
    ("I can barely hear it", "volume.change", {}),
    ("put the volume at three quarters", "volume.set", {"level": 75}),
    ("the screen is blinding me", "brightness.change", {}),
    ("not this song", "media.next", {}),
    ("who is singing", "media.now_playing", {}),
    ("we've run out of rice", "list.add", {}),
    ("I've got the milk now", "list.remove", {}),
    ("scribble down that the meter read 4410", "note.add", {}),
    ("I'm stepping away, secure the computer", "system.lock", {}),
    ("grab what's on the display", "system.screenshot", {}),
    ("how long should I boil an egg", None, {}),
    ("my alarm didn't go off this morning", None, {}),
    ("the volume of a sphere", None, {}),
    ("I like loud music", None, {}),
    ("what makes a good shopping list", None, {}),
    ("that reminds me of my childhood", None, {}),
    ("the next song on that album is better", None, {}),
    ("time flies", None, {}),
]


def run_turn(driver, text, should_confirm, fill_commands):
    """Return the result of `text` in a new conversation. If `should_confirm`, answer a confirmation with "yes"."""
    driver.apply_settings(fill_commands=fill_commands)
    outcome = driver.commit_turn(driver.plan_turn(text))
    if should_confirm and outcome.options and not outcome.actions:
        outcome = driver.commit_turn(driver.plan_turn("yes"))
    driver.manager.reset()
    return outcome


def is_correct(outcome, expected_command, expected_slots):
    actual_slots = outcome.actions[0].slots if outcome.actions else {}
    return (
        outcome.intents[:1] == ((expected_command,) if expected_command else ())
        and expected_slots.items() <= actual_slots.items()
    )


if __name__ == "__main__":
    driver = ChatDriver(Path(sys.argv[1]) if sys.argv[1:] else models.fetch_llm())
    low_confidence_count = baseline_correct = llm_correct = 0
    for text, expected_command, expected_slots in CASES:
        if driver.plan_turn(text).candidate_intents:
            low_confidence_count += 1
            baseline_outcome = run_turn(driver, text, bool(expected_command), fill_commands="off")
            llm_outcome = run_turn(driver, text, bool(expected_command), fill_commands="on")
            baseline_correct += is_correct(baseline_outcome, expected_command, expected_slots)
            llm_correct += is_correct(llm_outcome, expected_command, expected_slots)
            print(f"  {text} -> {llm_outcome.actions or llm_outcome.intents or llm_outcome.route.value}", flush=True)
    print(
        f"Of {len(CASES)} utterances, {low_confidence_count} raised doubts. "
        f"Right without the model: {baseline_correct}; with it: {llm_correct}."
    )
    driver.close()
