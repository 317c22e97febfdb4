"""Converts global hotkeys and `harken ptt` commands to turn-taking inputs."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from assistant.events import ComponentStatusChanged, EventCallback, ShowRequested
from assistant.runtime.control_socket import ControlCommand
from assistant.runtime.threads import SerialExecutor
from assistant.settings.schema import ListeningSettings
from assistant.turn_taking import inputs

if TYPE_CHECKING:
    from assistant.desktop.hotkeys import Hotkeys


class HotkeyController:
    def __init__(self, post_input: Callable[[inputs.TurnInput], None], emit: EventCallback) -> None:
        self._post_input = post_input
        self._emit = emit
        self._hotkeys: Hotkeys | None = None
        self._active_bindings: dict[str, str] = {}
        # Binding blocks while the desktop asks the user for consent.
        self._binding_executor = SerialExecutor(lambda reason: emit(ComponentStatusChanged("hotkey", "failed", reason)))
        self._is_pressed = False

    def bind_hotkeys(self, settings: ListeningSettings | None) -> None:
        """Bind the hotkeys in `settings` asynchronously. If `settings` is None, unbind them."""
        bindings = {"talk": settings.hotkey, "dictation": settings.dictation_hotkey} if settings else {}
        self._binding_executor.submit(lambda: self._apply_bindings(bindings))

    def handle_command(self, command: ControlCommand) -> None:
        if command == "show":
            self._emit(ShowRequested())
        elif command != "ping":
            order = command.removeprefix("dictation-")
            self._is_pressed = order == "start" or (order == "toggle" and not self._is_pressed)
            self._post_input(
                inputs.KeyPressed(is_dictation=order != command) if self._is_pressed else inputs.KeyReleased()
            )

    def close(self) -> None:
        self.bind_hotkeys(None)
        self._binding_executor.close()

    def _apply_bindings(self, requested_bindings: dict[str, str]) -> None:
        from assistant.desktop import hotkeys

        if requested_bindings == self._active_bindings:
            return
        if self._hotkeys:
            self._hotkeys.close()
        self._hotkeys, self._active_bindings = None, requested_bindings
        if requested_bindings:
            self._hotkeys = hotkeys.bind_hotkeys(requested_bindings, self._on_key_pressed, self._on_key_released)
            if self._hotkeys.binding_errors:
                self._emit(ComponentStatusChanged("hotkey", "failed", " ".join(self._hotkeys.binding_errors)))
            else:
                self._emit(ComponentStatusChanged("hotkey", "ready", self._hotkeys.description))

    def _on_key_pressed(self, binding_name: str) -> None:
        is_dictation, hotkeys = binding_name == "dictation", self._hotkeys
        blocks_typing = is_dictation and not (hotkeys and hotkeys.unblock_typing())
        self._post_input(inputs.KeyPressed(is_dictation, blocks_typing))

    def _on_key_released(self, _binding_name: str) -> None:
        self._post_input(inputs.KeyReleased(was_tapped=bool(self._hotkeys and self._hotkeys.was_tapped)))
