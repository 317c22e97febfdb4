"""The time from the release of the dictation hotkey to the last character in a real editor, under Xvfb."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import REPOSITORY_ROOT
from tests.support import models
from tests.support.assistant_process import HARKEN_COMMAND, AssistantProcess
from tests.support.speech_fixtures import synthesize_speech
from tests.support.virtual_display import VirtualDisplay, start_private_display
from tests.support.virtual_sound_card import VirtualSoundCard, wait_until

_SETTINGS = '[listening]\ndictation_hotkey = "Ctrl+Alt+D"\n'
_EDITOR_SCRIPT = REPOSITORY_ROOT / "tests" / "desktop" / "environments" / "text_editor_app.py"
_PAUSE_SECONDS = 0.6
_LAST_PHRASE = "Please send me the report by Friday."
_EARLIER_PHRASES = (
    "Thank you for your message about the new office.",
    "We looked at the building on Monday, and everyone liked the garden.",
    "The rent is higher than we had planned, but the station is very close.",
    "I would like to see the numbers before we decide.",
    "If they look good, we can move in the spring.",
)


def report_release_latency() -> None:
    for phrase in (*_EARLIER_PHRASES, _LAST_PHRASE):
        synthesize_speech(phrase)
    model_options = ["--stt", str(models.fetch_stt()), "--voice", str(models.fetch_voice()), "--llm", "none"]
    with (
        tempfile.TemporaryDirectory() as directory,
        start_private_display(window_manager=True) as display,
        display.start_client(sys.executable, _EDITOR_SCRIPT, document_path := Path(directory, "document.txt")),
        VirtualSoundCard() as card,
        AssistantProcess(card, [*HARKEN_COMMAND, "listen", "--json", *model_options], _SETTINGS, display.env) as harken,
    ):
        display.run_client("xdotool", "search", "--sync", "--name", "Scribble", "windowactivate", "--sync")
        for label, phrases, run_count in (("short", (), 3), ("long", _EARLIER_PHRASES, 1)):
            latencies = [
                _measure_dictation(harken, display, document_path, (*phrases, _LAST_PHRASE)) for _ in range(run_count)
            ]
            print(f"{label}: median {statistics.median(latencies) * 1000:.0f} ms after the release")
        print(repr(document_path.read_text("utf-8")))


def _measure_dictation(
    harken: AssistantProcess, display: VirtualDisplay, document_path: Path, phrases: tuple[str, ...]
) -> float:
    """Dictate `phrases`, release the hotkey as soon as the audio has played, and return the seconds to the last key."""
    initial_text = document_path.read_text("utf-8")
    display.run_client("xdotool", "keydown", "ctrl+alt+d")
    for phrase in phrases:
        time.sleep(_PAUSE_SECONDS)
        _, speech_end_time = harken.card.play_into_microphone(synthesize_speech(phrase))
    typed_length = len(document_path.read_text("utf-8")) - len(initial_text)
    release_time = time.monotonic()
    display.run_client("xdotool", "keyup", "--delay", "0", "ctrl+alt+d")

    def is_complete() -> bool:
        return document_path.read_text("utf-8").removeprefix(initial_text).endswith("Friday.")

    wait_until(is_complete)
    latency = time.monotonic() - release_time
    if not is_complete():
        raise SystemExit(f"The editor has {document_path.read_text('utf-8')!r}.\n{''.join(harken.output_lines)}")
    print(
        f"  {len(phrases)} phrases: released {(release_time - speech_end_time) * 1000:.0f} ms after the speech with "
        f"{typed_length} characters typed; complete {latency * 1000:.0f} ms later"
    )
    return latency
