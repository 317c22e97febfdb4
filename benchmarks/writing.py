"""Writes a message by voice in a real editor, with the overlay on, and checks the text after each step (Linux).

python -m benchmarks.writing x11|sway [--llm NAME] [--sound-server pulseaudio|pipewire]

Speech is synthesised into a virtual microphone while the hotkey is held. Exits with 1 at the first step that fails.
"""

import argparse
import sys
import time

from tests.support import models
from tests.support.virtual_display import start_private_display, start_private_sway
from tests.support.virtual_sound_card import DEFAULT_SERVER, VirtualSoundCard, wait_until
from tests.support.writing_session import start_writing_session

SETTINGS = '[listening]\nvocabulary = ["Chloë"]\n'
DICTATED_TEXT = "Tell Chloë we can't make it on Wednesday."
EDITED_TEXT = "Tell Chloë we can't make it on Friday."
STEP_TIMEOUT_SECONDS = 20


def run_steps(session, timeout_seconds):
    """Yield whether each step left the right text in the editor."""

    def run_step(speak, utterance, is_expected):
        turn_count = len(session.harken.turns)
        speak(utterance)
        has_passed = wait_until(
            lambda: len(session.harken.turns) > turn_count and is_expected(session.read_text()), timeout_seconds
        )
        print("ok    " if has_passed else "FAILED", f"{utterance!r} -> {session.read_text()!r}")
        if not has_passed:
            print(*session.harken.turns[turn_count:], sep="\n")
        session.harken.card.speaker.wait_for_silence(0.3)
        time.sleep(0.3)
        return has_passed

    def is_rewritten(text):
        return text != EDITED_TEXT and "Chloë" in text and "Friday" in text

    dictation = "Tell Chloë we can't make it on Tuesday, no wait, Wednesday."
    yield run_step(session.dictate_text, dictation, DICTATED_TEXT.__eq__)
    yield run_step(session.dictate_text, "Replace Wednesday with Friday.", EDITED_TEXT.__eq__)
    yield run_step(session.speak_request, "Select all.", EDITED_TEXT.__eq__)
    yield run_step(session.speak_request, "Make the selection more formal.", is_rewritten)
    yield run_step(session.speak_request, "Undo that.", EDITED_TEXT.__eq__)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("display", choices=["x11", "sway"])
    parser.add_argument("--llm", default=models.LLM)
    parser.add_argument("--sound-server", choices=["pulseaudio", "pipewire"], default=DEFAULT_SERVER)
    parser.add_argument("--timeout", type=float, default=STEP_TIMEOUT_SECONDS, help="seconds for each step")
    arguments = parser.parse_args()
    with (
        start_private_sway() if arguments.display == "sway" else start_private_display(window_manager=True) as display,
        VirtualSoundCard(arguments.sound_server) as card,
        start_writing_session(display, card, SETTINGS, ["--llm", arguments.llm]) as session,
    ):
        has_passed = all(run_steps(session, arguments.timeout))
        was_overlay_shown = bool(session.harken.count_output_lines("Overlay is visible"))
    print(f"The overlay was {'' if was_overlay_shown else 'not '}shown.")
    sys.exit(not (has_passed and was_overlay_shown))


if __name__ == "__main__":
    main()
