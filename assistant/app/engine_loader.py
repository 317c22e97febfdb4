"""Load the NLU and the engines in the background, in dependency order."""

import contextlib
from collections.abc import Sequence

from assistant.app.dialogue_host import DialogueHost
from assistant.app.model_manager import ModelManager
from assistant.errors import HarkenError
from assistant.pipeline.dialogue_services import DialogueServices
from assistant.pipeline.speech import SpeechService
from assistant.runtime.engines import EngineKind
from assistant.runtime.resources import release_memory
from assistant.runtime.threads import start_daemon_thread

_LOADED_AFTER_NLU: tuple[EngineKind, ...] = ("voice", "llm")  # They need the persona and the LLM manager.


class EngineLoader:
    """No method blocks. A failure is reported as the status of its component."""

    def __init__(self, models: ModelManager, dialogue: DialogueHost, speech: SpeechService) -> None:
        self._models = models
        self._dialogue = dialogue
        self._speech = speech

    def start_loading_all(self) -> None:
        """Load everything. The downloads overlap with NLU training."""
        self._dialogue.executor.submit(self._load_nlu)
        self.start_loading(["stt"])
        for kind in _LOADED_AFTER_NLU:
            start_daemon_thread(self._models.prefetch_model, kind)

    def start_loading(self, kinds: Sequence[EngineKind]) -> None:
        for kind in kinds:
            start_daemon_thread(self._load_engine, kind)

    def _load_nlu(self) -> None:
        with contextlib.suppress(HarkenError):
            services = self._dialogue.load_services()
            self.start_loading(_LOADED_AFTER_NLU)
            start_daemon_thread(services.memory.precompute_embeddings)

    def _load_engine(self, kind: EngineKind) -> None:
        with contextlib.suppress(HarkenError):
            self._models.load_engine(kind)
            if kind == "voice":
                self._speech.prefill_cache(self._dialogue.call_and_wait(DialogueServices.get_fixed_replies))
        release_memory()
