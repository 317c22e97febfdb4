"""Fetches the chosen models, and loads or reloads their engines to match the settings."""

import contextlib
import threading
from collections.abc import Callable
from pathlib import Path

from assistant import paths
from assistant.app.foreign_voice import ForeignVoice
from assistant.asr.client import RecognizerClient
from assistant.errors import HarkenError, format_user_error
from assistant.events import ComponentName, ComponentStatusChanged, DownloadProgress, Event, EventCallback, Notice
from assistant.runtime.engines import ENGINE_KINDS, EngineKind, EngineOptions, start_engine
from assistant.runtime.worker import Worker
from assistant.settings.languages import ENGLISH
from assistant.settings.schema import ModelSettings
from assistant.tts.cache import CachingSynthesizer
from assistant.tts.client import SynthesizerClient
from assistant_models import AUTO, CatalogEntry, ModelError, ModelKind, ModelStore

NO_LLM = "none"


class ModelManager:
    """Owns the ASR and TTS workers. The LLM's owner supplies `load_llm`.

    `load_llm` takes a model path, or None to unload, and blocks until it can return whether loading succeeded.
    `get_persona_voice` returns a voice that overrides the one in the settings, or None.
    """

    def __init__(
        self,
        get_settings: Callable[[], ModelSettings],
        load_llm: Callable[[Path | None], bool],
        get_persona_voice: Callable[[], str | None],
        emit: EventCallback,
    ) -> None:
        self._store = ModelStore(paths.get_models_directory())
        self.recognizer: RecognizerClient | None = None
        self.synthesizer: CachingSynthesizer | None = None
        self.foreign_voice = ForeignVoice(lambda choice: self._fetch_model("voice", choice, self.store), emit)
        self._get_settings = get_settings
        self._load_llm = load_llm
        self._get_persona_voice = get_persona_voice
        self._emit = emit
        self._locks = {kind: threading.Lock() for kind in ENGINE_KINDS}
        self._workers: dict[EngineKind, Worker] = {}
        self._loaded_configs: dict[EngineKind, tuple[str, EngineOptions, str]] = {}  # (choice, options, language)
        self._failure_reasons: dict[ComponentName, str] = {}
        self._attempted_engines: set[EngineKind] = set()
        self._prefetched_paths: dict[tuple[EngineKind, str], Path] = {}  # By kind and choice; consumed on load.
        self._is_closed = False

    @property
    def store(self) -> ModelStore:
        return self._store.with_language(self._get_settings().language)

    @property
    def all_loads_attempted(self) -> bool:
        return len(self._attempted_engines) == len(ENGINE_KINDS)

    def validate_model_choices(self) -> None:
        for kind in ENGINE_KINDS:
            if (choice := self._get_choice(kind)) not in (AUTO, NO_LLM):
                self.store.resolve_choice(kind, choice)

    def get_missing_models(self) -> list[CatalogEntry]:
        kinds: tuple[ModelKind, ...] = ("encoder", *ENGINE_KINDS)
        return [entry for kind in kinds if (entry := self._get_missing_entry(kind, self._get_choice(kind)))]

    def fetch_encoder(self, verify: bool) -> Path:
        if verify:
            self._invalidate_if_corrupt("encoder", AUTO)
        return self._fetch_model("encoder", AUTO)

    def prefetch_model(self, kind: EngineKind) -> None:
        """Download the model of `kind` if it is missing. Unlike `load_engine`, this does not need a trained NLU."""
        with self._locks[kind], contextlib.suppress(HarkenError):  # `load_engine` retries and reports the error.
            choice = self._get_choice(kind)
            if kind not in self._loaded_configs and self._get_missing_entry(kind, choice):
                self._prefetched_paths[kind, choice] = self._fetch_model(kind, choice)

    def load_engine(self, kind: EngineKind) -> None:
        """Block until the engine of `kind` is ready with the chosen model, or raise `HarkenError`."""
        choice = (kind == "voice" and self._get_persona_voice()) or self._get_choice(kind)
        if kind != "voice":
            self._load_choice(kind, choice)
            return
        language = self._get_settings().language
        english_choice, foreign_choice = self._store.assign_voice(choice, language)
        self._load_choice(kind, english_choice)
        self.foreign_voice.load_voice(language, foreign_choice)

    def load_recognizer(self) -> RecognizerClient:
        self.load_engine("stt")
        if self.recognizer is None:
            raise HarkenError("Speech recognition is switched off.")
        return self.recognizer

    def close(self) -> None:
        self._is_closed = True
        self.foreign_voice.close()
        for worker in list(self._workers.values()):
            worker.close()

    def _load_choice(self, kind: EngineKind, choice: str) -> None:
        with self._locks[kind]:
            options = EngineOptions(getattr(self._get_settings(), f"{kind}_device", AUTO))
            worker = self._workers.get(kind)
            config = (choice, options, self._get_settings().language if kind == "stt" else ENGLISH)
            if self._loaded_configs.get(kind) == config and not (worker and worker.failure_reason):
                return
            self._loaded_configs.pop(kind, None)
            try:
                is_ready = self._restart_engine(kind, choice, options)
                if not is_ready and self._invalidate_if_corrupt(kind, choice):
                    is_ready = self._restart_engine(kind, choice, options)
                if not is_ready:
                    cause = self._failure_reasons.get(kind, "")
                    raise HarkenError(f"The {kind} model {choice} could not be loaded. {cause}")
            except Exception as error:
                self._emit(ComponentStatusChanged(kind, "failed", reason := format_user_error(error)))
                raise HarkenError(reason) from error
            finally:
                self._attempted_engines.add(kind)
            self._loaded_configs[kind] = config

    def _get_store(self, kind: ModelKind) -> ModelStore:
        """The engine of the kind "voice" speaks English in any language, because commands reply in English."""
        return self._store if kind == "voice" else self.store

    def _get_choice(self, kind: ModelKind) -> str:
        return getattr(self._get_settings(), kind, AUTO)  # The encoder has no setting.

    def _get_missing_entry(self, kind: ModelKind, choice: str) -> CatalogEntry | None:
        try:
            return None if choice == NO_LLM else self._get_store(kind).get_missing_entry(kind, choice)
        except ModelError:  # `load_engine` reports an invalid choice.
            return None

    def _fetch_model(self, kind: ModelKind, choice: str, store: ModelStore | None = None) -> Path:
        def report_progress(model_name: str, downloaded_bytes: int, total_bytes: int) -> None:
            if self._is_closed:
                raise HarkenError("The download was stopped.")
            self._emit(DownloadProgress(model_name, downloaded_bytes, total_bytes))

        def report_notice(text: str) -> None:
            self._emit(Notice(text, "warning"))

        try:
            return (store or self._get_store(kind)).fetch_model(kind, choice, report_progress, report_notice)
        except ModelError as error:
            raise HarkenError(str(error)) from error

    def _restart_engine(self, kind: EngineKind, choice: str, options: EngineOptions) -> bool:
        """Replace the engine of `kind`, and return whether the new one loaded."""
        if kind == "llm" and choice == NO_LLM:
            return self._load_llm(None)
        self._emit(ComponentStatusChanged(kind, "loading"))
        model_path = self._prefetched_paths.pop((kind, choice), None) or self._fetch_model(kind, choice)
        if self._is_closed:
            return True
        if kind == "llm":
            return self._load_llm(model_path)
        if previous_worker := self._workers.get(kind):
            previous_worker.close()
        worker = self._workers[kind] = start_engine(kind, model_path, options, self._on_worker_event)
        if kind == "stt":
            self.recognizer = RecognizerClient(worker, lambda: self._get_settings().language)
        else:
            self.synthesizer = CachingSynthesizer(SynthesizerClient(worker), model_path)
        return worker.wait()

    def _on_worker_event(self, event: Event) -> None:
        if isinstance(event, ComponentStatusChanged) and event.status == "failed":
            self._failure_reasons[event.component] = event.detail
        self._emit(event)

    def _invalidate_if_corrupt(self, kind: ModelKind, choice: str) -> bool:
        """Return whether the model was corrupt, in which case the next fetch replaces it."""
        entry = self._get_store(kind).resolve_choice(kind, choice)
        return isinstance(entry, CatalogEntry) and self.store.invalidate_if_corrupt(entry)
