"""The second voice, which speaks the user's language beside the English voice of the commands."""

import threading
from collections.abc import Callable
from pathlib import Path

from assistant.errors import HarkenError
from assistant.events import EventCallback, Notice
from assistant.runtime.engines import EngineOptions, start_engine
from assistant.runtime.worker import Worker
from assistant.settings.languages import ENGLISH, LANGUAGE_NAMES
from assistant.tts.base import SpeechSynthesizer
from assistant.tts.cache import CachingSynthesizer
from assistant.tts.client import SynthesizerClient


class ForeignVoice:
    """Harken works without this voice, so its failure is a notice and not the status of a component."""

    def __init__(self, fetch_voice: Callable[[str], Path], emit: EventCallback) -> None:
        self.synthesizer: SpeechSynthesizer | None = None
        self.failure_reason = ""
        self._fetch_voice = fetch_voice
        self._emit = emit
        self._lock = threading.Lock()
        self._worker: Worker | None = None
        self._attempted_config = (ENGLISH, "")

    def load_voice(self, language: str, choice: str) -> None:
        """Block until the voice `choice` is ready or has failed. For English, unload any voice."""
        with self._lock:
            if self._attempted_config == (language, choice):
                return
            self.close()
            self._attempted_config, self.failure_reason = (language, choice), ""
            if language == ENGLISH:
                return
            try:
                voice_path = self._fetch_voice(choice)
                self._worker = start_engine("voice", voice_path, EngineOptions(), lambda _: None)
                if not self._worker.wait():
                    raise HarkenError(self._worker.failure_reason)
                self.synthesizer = CachingSynthesizer(SynthesizerClient(self._worker), voice_path)
            except HarkenError as error:
                name = LANGUAGE_NAMES[language]
                self.failure_reason = (
                    f"Harken has no {name} voice, so replies in {name} are shown but not spoken. {error} "
                    "You can choose a Piper voice file of your own in the settings."
                )
                self._emit(Notice(self.failure_reason, "warning"))

    def close(self) -> None:
        self.synthesizer = None
        if self._worker:
            self._worker.close()
