"""The app's implementation of the controls that the assistant skill uses."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from assistant.app.run_state import RunState
from assistant.errors import HarkenError
from assistant.events import SettingsChanged
from assistant.runtime.control_socket import send_command
from assistant.runtime.threads import schedule_call
from assistant.settings import toml_file
from assistant.settings.languages import ENGLISH
from assistant.skills.controls import AssistantControls, Voice
from assistant_models import AUTO, CatalogEntry, ModelError, ModelStore

if TYPE_CHECKING:
    from assistant.app.assistant import Assistant


class AppControls(AssistantControls):
    """A script has no microphone or speaker, so it forwards each change to the running instance."""

    def __init__(self, assistant: Assistant, run_state: RunState) -> None:
        self._assistant = assistant
        self._run_state = run_state
        self.cancel_unmute_timer: Callable[[], None] = lambda: None

    def is_muted(self) -> bool:
        return self._assistant.muted

    def set_muted(self, muted: bool, duration_seconds: float | None = None) -> None:
        if self._is_script and duration_seconds:
            raise HarkenError("I can only stop listening for a set time when you ask in my window or by voice.")
        if self._is_script and not send_command("mute" if muted else "unmute"):
            raise HarkenError("Harken isn't running, so nothing is listening.")
        self._assistant.set_muted(muted)
        if duration_seconds:
            self.cancel_unmute_timer = schedule_call(duration_seconds, lambda: self._assistant.set_muted(False)).cancel

    def get_speed(self) -> float:
        return self._assistant.settings.models.speed

    def set_speed(self, speed: float) -> None:
        self._update_model_settings(speed=speed)

    def get_voice(self) -> str:
        settings = self._assistant.settings.models
        english_choice, _ = self._english_store.assign_voice(settings.voice, settings.language)
        return self._resolve_voice(english_choice)

    def list_voices(self) -> Sequence[Voice]:
        store = self._english_store
        return [
            Voice(entry.name, entry.title, entry.gender, 0 if store.get_installed_path(entry) else entry.size)
            for entry in store.list_entries("voice")
            if entry.language == ENGLISH
        ]

    def set_voice(self, name: str) -> None:
        if (services := self._assistant.services) and services.chat.voice:
            raise HarkenError("This persona has its own voice. You can change it in Settings, under Conversation.")
        previous_choice = self._assistant.settings.models.voice
        self._update_model_settings(voice=AUTO if name == self._resolve_voice(AUTO) else name)
        if self._run_state.is_interactive:
            try:
                self._assistant.models.load_engine("voice")
            except HarkenError:
                self._update_model_settings(voice=previous_choice)
                raise

    def reload_model_settings(self) -> None:
        """Apply the voice and the speed that a script has saved."""
        saved_models = toml_file.load()[0].models
        self._update_model_settings(voice=self._run_state.options.voice or saved_models.voice, speed=saved_models.speed)

    @property
    def _is_script(self) -> bool:
        return not (self._run_state.is_interactive or self._run_state.options.dry_run)

    @property
    def _english_store(self) -> ModelStore:
        return self._assistant.models.store.with_language(ENGLISH)

    def _resolve_voice(self, choice: str) -> str:
        try:
            voice = self._english_store.resolve_choice("voice", choice)
        except ModelError:
            return choice
        return voice.name if isinstance(voice, CatalogEntry) else choice

    def _update_model_settings(self, **values: object) -> None:
        settings = self._assistant.settings
        self._assistant.apply_settings(
            settings.model_copy(update={"models": settings.models.model_copy(update=values)})
        )
        self._assistant.emit_event(SettingsChanged())
        if self._is_script:
            send_command("reload-models")
