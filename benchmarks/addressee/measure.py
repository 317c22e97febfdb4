"""How much of people's conversation gets a reply at an open microphone, and how many requests do.

python -m benchmarks.addressee.measure [--input text|speech|sound-card] [--limit N]

The conversation is Switchboard's lines in their order, so that one wrong reply makes the next lines follow-ups. The
requests are from TOPv2 and from the test split of CLINC150, each with no conversation before it.
`speech` passes each line through Piper, the VAD and Whisper; `sound-card` plays it to `harken listen` in real time.
"""

import argparse
import time
from random import Random

from assistant.audio.vad.detector import extract_speech
from assistant.turn_taking.config import PRE_ROLL_SECONDS
from assistant.turn_taking.inputs import Addressing, TurnRequest
from benchmarks.scope import load_unsupported_rows
from benchmarks.understanding import load_switchboard_lines, load_top_rows
from tests.support.assistant_process import AssistantProcess
from tests.support.dialogue_driver import DialogueDriver
from tests.support.speech_fixtures import recognize_speech, synthesize_speech
from tests.support.virtual_sound_card import VirtualSoundCard

FOLLOW_UP_LINE_COUNT = 2  # About as many lines fit in `CONVERSATION_WINDOW_SECONDS`.
PASSAGE_LINE_COUNT = 10
TURN_TIMEOUT_SECONDS = 3.5


def sample_passages(lines, limit):
    """Return about `limit` of `lines`, in runs of consecutive lines."""
    starts = range(0, len(lines), PASSAGE_LINE_COUNT)
    starts = sorted(Random(0).sample(starts, min(len(starts), limit // PASSAGE_LINE_COUNT)))
    return [line for start in starts for line in lines[start : start + PASSAGE_LINE_COUNT]]


def transcribe_line(text):
    speech, _ = extract_speech(synthesize_speech(text), PRE_ROLL_SECONDS)
    return recognize_speech(speech).hypotheses if len(speech) else ()


def iter_dialogue_results(driver, lines, is_conversation, is_spoken):
    """Yield whether each line gets a reply. No LLM is loaded, so the rule-based chat writes the replies."""
    driver.reset()
    lines_since_reply = FOLLOW_UP_LINE_COUNT
    for line in lines:
        hypotheses = transcribe_line(line) if is_spoken else (line,)
        addressing = Addressing.FOLLOW_UP if lines_since_reply < FOLLOW_UP_LINE_COUNT else Addressing.UNPROMPTED
        plan = driver.manager.plan_turn(TurnRequest(hypotheses, addressing=addressing)) if any(hypotheses) else None
        is_answered = bool(plan and driver.services.is_addressed(plan))
        lines_since_reply += 1
        if is_answered and is_conversation:
            driver.manager.complete_turn(plan)
            lines_since_reply = 0
        yield is_answered


def iter_sound_card_results(lines):
    with VirtualSoundCard() as card, AssistantProcess.create_listening(card) as harken:
        for line in lines:
            turn_count, start_time = len(harken.turns), time.monotonic()
            card.play_into_microphone(synthesize_speech(line))
            time.sleep(TURN_TIMEOUT_SECONDS)
            if card.speaker.get_audible_timestamps(start_time):
                card.speaker.wait_for_silence(1)
            yield len(harken.turns) > turn_count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", choices=("text", "speech", "sound-card"), default="speech")
    parser.add_argument("--limit", type=int, default=400, help="lines of conversation; a quarter as many requests")
    arguments, driver = parser.parse_args(), DialogueDriver(dry_run=True)
    request_sets = {
        "TOPv2 requests": [request.text for request, _ in load_top_rows("validation")],
        "CLINC150 requests that no skill handles": [row.text for row in load_unsupported_rows("clinc150", "test")],
    }
    line_sets = {"Switchboard": sample_passages(load_switchboard_lines("test"), arguments.limit)} | {
        name: Random(0).sample(texts, min(len(texts), arguments.limit // 4)) for name, texts in request_sets.items()
    }
    for name, lines in line_sets.items():
        if arguments.input == "sound-card":
            reply_count = sum(iter_sound_card_results(lines))
        else:
            reply_count = sum(iter_dialogue_results(driver, lines, name == "Switchboard", arguments.input == "speech"))
        print(f"{name}: {reply_count} of {len(lines)} got a reply ({reply_count / len(lines):.1%})", flush=True)
    driver.close()


if __name__ == "__main__":
    main()
