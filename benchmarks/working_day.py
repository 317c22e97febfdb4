"""Forty things that one says to a computer in a day, spoken through a sound card to a dry run.

    python -m benchmarks.working_day [--much]

The sentences are model-written and model-labelled, and three voices take turns at them.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

from benchmarks.commands import LARGE_STORE_COUNTS, create_populated_store
from benchmarks.turn_taking import format_percentiles
from benchmarks.understanding import load_top_rows
from tests.support import models
from tests.support.assistant_process import AssistantProcess
from tests.support.speech_fixtures import synthesize_speech
from tests.support.virtual_sound_card import VirtualSoundCard, wait_until

LABELED_UTTERANCES = """
What's on my alarm list? => alarm.list
Bring up the web browser. => app.open|app.switch
It's too loud, turn it down a little. => volume.change
Put some music on. => media.play
What song is this? => media.now_playing
Skip this track. => media.next
Remind me at eleven to send the invoice. => reminder.set
Give me twenty five minutes on the clock. => timer.start
How long have I got left? => timer.status
What time is it over in New York? => clock.time
Dim the screen a bit. => brightness.change
Open my downloads folder. => file.open
Take a screenshot. => system.screenshot
What's fifteen percent of two hundred and forty? => math.calculate
How many kilometers is twelve miles? => math.convert
Make a note that the client prefers Tuesdays. => note.add
Search the web for standing desks. => web.search
How much battery have I got? => system.status
Mute the sound. => volume.mute
Turn the sound back on. => volume.unmute
Put printer paper on the shopping list. => list.add
What's on my shopping list? => list.read
What's on my clipboard? => clipboard.read
Type thanks for your message. => dictation.type
Switch to the terminal. => app.switch
What's the date next Friday? => clock.date
Remember that the guest password is blue river. => memory.remember
Do you remember the guest password? => memory.recall
Will it rain tomorrow? => weather.get
Pause the music. => media.pause
Add ten minutes to my timer. => timer.adjust
Which reminders do I have? => reminder.list
What does the word ubiquitous mean? => chat
When I say focus time, mute the sound. => routine.add
Focus time. => routine.run
Close the browser. => app.close
Get rid of the timer. => timer.cancel
Wake me at seven on weekdays. => alarm.set
Thanks, that's all for today. => chat
Lock my computer. => system.lock
"""
STORE_BACKED_SKILLS = ("alarm", "list", "memory", "note", "reminder", "timer")


def run_cases(app, cases):
    voices = itertools.cycle(models.fetch_voice(name) for name in ("cori-high", "john-medium", "ljspeech-medium"))
    audio_clips = [synthesize_speech(text, voice) for (text, _), voice in zip(cases, voices, strict=False)]
    correct_count, delays = 0, []
    time.sleep(2)
    for (text, expected), audio in zip(cases, audio_clips, strict=True):
        previous_turn_count = len(app.turns)
        delay = app.measure_response_latency(audio, timeout_seconds=4)
        wait_until(lambda previous_turn_count=previous_turn_count: len(app.turns) > previous_turn_count, 20)
        app.card.speaker.wait_for_silence(1)
        turn = app.turns[-1] if len(app.turns) > previous_turn_count else {"intents": [], "route": "missed"}
        is_correct = bool({*expected.split("|")} & {*(turn["intents"] or [turn["route"]])})
        correct_count += is_correct
        delays += [delay] if delay else []
        exchange = f"{turn.get('heard')} -> {turn.get('reply')}"
        print(
            f"{'ok  ' if is_correct else 'MISS'} {delay and round(delay * 1000)} ms, {text} -> {exchange}", flush=True
        )
    print(f"{correct_count} of {len(cases)} right; {format_percentiles(delays)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--much", action="store_true", help="only the commands that use the store, and that one full")
    cases = [line.split(" => ") for line in LABELED_UTTERANCES.strip().splitlines()]
    with VirtualSoundCard() as card, tempfile.TemporaryDirectory(prefix="home") as home:
        if parser.parse_args().much:
            create_populated_store(
                Path(home), LARGE_STORE_COUNTS, [request.text for request, _ in load_top_rows("train")]
            )
            cases = [case for case in cases if case[1].startswith(STORE_BACKED_SKILLS)]
            app = AssistantProcess.create_listening(card, env={"XDG_DATA_HOME": home})
        else:
            app = AssistantProcess.create_listening(card, "--dry-run")
        with app:
            run_cases(app, cases)


if __name__ == "__main__":
    main()
