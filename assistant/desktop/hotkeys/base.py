"""The base class of the platform hotkey backends."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from assistant.desktop.chord import Chord
from assistant.errors import HarkenError

type HotkeyHandler = Callable[[str], None]


class Hotkeys(ABC):
    """Hotkeys registered until `close()`. Press and release events alternate, regardless of key auto-repeat."""

    def __init__(self, bindings: Mapping[str, str], on_press: HotkeyHandler, on_release: HotkeyHandler) -> None:
        self.active_bindings: dict[str, str] = {}  # Display label of each registered hotkey, by ID.
        self.binding_errors: list[str] = []  # One user-facing message per hotkey that could not be registered.
        self.was_tapped = False  # True during `on_release` for a short press whose release is reported late.
        self._on_press, self._on_release = on_press, on_release
        self._held_names: set[str] = set()
        self._is_closed = False
        chords: dict[str, Chord] = {}
        for name, text in bindings.items():
            try:
                chord = Chord.parse_hotkey(text) if text.strip() else None
            except HarkenError as error:
                self.binding_errors.append(str(error))
                continue
            if chord in chords.values():
                self.binding_errors.append(f"{chord} is set as two of Harken's hotkeys.")
            elif chord:
                chords[name] = chord
        self._register_chords(chords)

    @property
    def description(self) -> str:
        return ", ".join(f"{label} ({name})" for name, label in self.active_bindings.items())

    def unblock_typing(self) -> bool:
        """Let typed keys reach the focused window unmodified while a hotkey is held, and return whether they can.

        Call this only from `on_press`.
        """
        return False

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._unregister_chords()
            for name in list(self._held_names):  # Otherwise the microphone would stay open.
                self._handle_release(name)

    @abstractmethod
    def _register_chords(self, chords: Mapping[str, Chord]) -> None: ...

    @abstractmethod
    def _unregister_chords(self) -> None: ...

    def _record_registration(self, name: str, chord: Chord, is_granted: bool) -> None:
        if is_granted:
            self.active_bindings[name] = str(chord)
        else:
            self.binding_errors.append(f"{chord} is taken by another app. Choose another hotkey in the settings.")

    def _handle_press(self, name: str) -> None:
        if name not in self._held_names:
            self._held_names.add(name)
            self._on_press(name)

    def _handle_release(self, name: str) -> None:
        if name in self._held_names:
            self._held_names.discard(name)
            self._on_release(name)
