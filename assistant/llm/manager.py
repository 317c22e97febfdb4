"""Owns the local and remote language models and configures them from the settings."""

from collections.abc import Callable
from pathlib import Path

from assistant.events import EventCallback
from assistant.llm.base import LanguageModel
from assistant.llm.fallback import FallbackModel
from assistant.llm.llama_client import LocalModel
from assistant.llm.openai_client import RemoteModelClient
from assistant.settings.schema import Settings
from assistant_models.catalog import find_entry_by_file


class LanguageModelManager:
    """`model` is the local model, behind the remote one if that is configured. `on_ready` follows each local load."""

    def __init__(self, settings: Settings, emit: EventCallback, on_ready: Callable[[], object]) -> None:
        self.local = LocalModel(emit, on_ready)
        self._settings = settings
        self._emit = emit
        self.model = self._build_model()

    @property
    def is_remote(self) -> bool:
        """Whether a server answers. It is sent speech only once the turn is committed."""
        return self.model is not self.local

    @property
    def has_fast_prefill(self) -> bool:
        """Whether prompts are evaluated on a GPU or a server, where a long history adds little latency."""
        return self.local.uses_gpu or self.is_remote

    @property
    def needs_primer(self) -> bool:
        return self.local.path is not None and needs_primer(self.local.path)

    @property
    def context_tokens(self) -> int:
        return self._settings.chat.remote.context_tokens if self.is_remote else self.local.context_tokens

    def apply_settings(self, settings: Settings) -> None:
        previous, self._settings = self._settings.chat, settings
        if previous.remote != settings.chat.remote:
            self.model = self._build_model()
        if previous.threads != settings.chat.threads and self.local.is_enabled:
            self.load_model(self.local.path)

    def load_model(self, path: Path | None) -> None:
        """Start loading the local model from `path`, or switch it off if `path` is None."""
        self.local.load_model(path, self._settings.models.llm_device == "auto", self._settings.chat.threads)

    def close(self) -> None:
        self.local.close()

    def _build_model(self) -> LanguageModel:
        remote_settings = self._settings.chat.remote
        if not remote_settings.address:
            return self.local
        return FallbackModel(RemoteModelClient(remote_settings, self._emit), self.local, self._emit)


def needs_primer(model_path: Path) -> bool:
    """Return whether the catalogue says that the model needs example exchanges in its prompt."""
    entry = find_entry_by_file(model_path)
    return entry is not None and entry.needs_primer
