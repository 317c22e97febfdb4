"""Harken's window and a real editor on a private display, operated by hotkey and voice."""

import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from assistant.desktop import Chord
from assistant.settings.schema import ListeningSettings
from tests.support import models
from tests.support.assistant_process import AssistantProcess, get_small_model_options
from tests.support.speech_fixtures import synthesize_speech
from tests.support.virtual_sound_card import wait_until

EDITOR_PATH = Path(__file__).parents[1] / "desktop" / "environments" / "text_editor_app.py"
DEFAULT_SETTINGS = ListeningSettings()
KEY_SETTLE_SECONDS = 0.5  # Longer than a tap, and than the microphone takes to open.


def synthesize_user_speech(text):
    return synthesize_speech(text, models.fetch_voice("john-medium"))


class WritingSession:
    def __init__(self, display, harken, document_path):
        self.display, self.harken, self._document_path = display, harken, document_path

    def read_text(self):
        return self._document_path.read_text("utf-8")

    def dictate_text(self, text):
        self._speak_with_hotkey(text, DEFAULT_SETTINGS.dictation_hotkey)

    def speak_request(self, text):
        self._speak_with_hotkey(text, DEFAULT_SETTINGS.hotkey)

    def speak_without_hotkey(self, text):
        self.harken.card.play_into_microphone(synthesize_user_speech(text))

    def _speak_with_hotkey(self, text, hotkey):
        speech = synthesize_user_speech(text)
        with self._hold_chord(Chord.parse(hotkey)):
            time.sleep(KEY_SETTLE_SECONDS)
            self.harken.card.play_into_microphone(speech)
            time.sleep(KEY_SETTLE_SECONDS)

    @contextmanager
    def _hold_chord(self, chord):
        modifiers, key = [modifier.lower() for modifier in chord.modifiers], chord.key.keysym
        if self.display.name:
            self.display.run_client("xdotool", "keydown", "+".join([*modifiers, key]))
            yield
            self.display.run_client("xdotool", "keyup", "+".join([*modifiers, key]))
            return
        options = [word for modifier in modifiers for word in ("-M", modifier)]
        # Between the press and the release, wtype waits for the end of its standard input.
        with self.display.start_client("wtype", *options, "-P", key, "-", "-p", key, stdin=subprocess.PIPE) as wtype:
            yield
            wtype.communicate()


@contextmanager
def start_writing_session(display, card, settings="", llm_options=()):
    """Yield a `WritingSession` once Harken is ready and the editor has the focus."""
    command = [sys.executable, "-m", "tests.support.instrumented_window", *get_small_model_options(), *llm_options]
    with ExitStack() as stack:
        harken = stack.enter_context(AssistantProcess(card, command, settings, display.env))
        document_path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "page.txt")
        stack.enter_context(display.start_client(sys.executable, EDITOR_PATH, document_path))
        assert wait_until(document_path.exists)
        yield WritingSession(display, harken, document_path)
