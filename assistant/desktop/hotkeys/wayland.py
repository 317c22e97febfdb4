"""Hotkeys on Wayland through the GlobalShortcuts portal. The desktop and the user may override the requested keys."""

import math
import threading
import time
from collections.abc import Mapping
from typing import Any

from assistant.desktop.chord import Chord
from assistant.desktop.entities import APP_ID
from assistant.desktop.hotkeys.base import Hotkeys
from assistant.desktop.linux.dbus import translate_missing_service_error, unwrap_variants
from assistant.desktop.linux.portal import Portal
from assistant.desktop.linux.wayland import is_desktop
from assistant.errors import HarkenError
from assistant.runtime.threads import start_daemon_thread

_NO_PORTAL_MESSAGE = (
    "This desktop gives apps no global hotkeys. In its own shortcut settings, bind a key to: harken ptt toggle"
)
_MODIFIER_NAMES = {"Ctrl": "CTRL", "Alt": "ALT", "Shift": "SHIFT", "Super": "LOGO"}
# GNOME sends no Deactivated if a modifier is released before the key, but repeats Activated while the chord is held.
_FIRST_REPEAT_TIMEOUT_SECONDS = 1.0  # Its default repeat delay is 0.5 s.
_NEXT_REPEAT_TIMEOUT_SECONDS = 0.25  # Its default repeat interval is 0.03 s.


class PortalHotkeys(Hotkeys):
    def _register_chords(self, chords: Mapping[str, Chord]) -> None:
        self._expects_repeats = is_desktop("GNOME")
        self._activation_changed = threading.Condition()
        self._last_activation_times: dict[str, float] = {}  # By name, for the hotkeys that are held.
        self._repeated_names: set[str] = set()
        self._portal = Portal("GlobalShortcuts", "use global hotkeys")
        shortcuts = [
            (
                _format_shortcut_id(name, chord),
                {"description": ("s", name.capitalize()), "preferred_trigger": ("s", _format_trigger(chord))},
            )
            for name, chord in chords.items()
        ]
        try:
            with translate_missing_service_error(_NO_PORTAL_MESSAGE):
                self._session = self._portal.create_session()
            self._portal.bus.start_signal_listener(self._portal.endpoint, self._on_signal)
            response = self._portal.send_request(
                "BindShortcuts", "oa(sa{sv})s", self._session, shortcuts, "", timeout=300
            )
        except HarkenError:
            self._portal.close()
            raise
        self._update_active_bindings(response.get("shortcuts", []))
        self.binding_errors += [
            f"The desktop didn't give Harken {chord}. Choose a key in the desktop's shortcut settings."
            for name, chord in chords.items()
            if name not in self.active_bindings
        ]

    def _unregister_chords(self) -> None:
        self._portal.close()

    def _update_active_bindings(self, shortcuts: list[tuple[str, dict[str, Any]]]) -> None:
        triggers = {
            shortcut_id: unwrap_variants(fields).get("trigger_description") for shortcut_id, fields in shortcuts
        }
        if not any(triggers.values()):  # Hyprland assigns keys only in its own configuration, and never reports them.
            triggers = {shortcut_id: f"The key that you bind to {APP_ID}:{shortcut_id}" for shortcut_id in triggers}
        self.active_bindings = {_get_name(shortcut_id): trigger for shortcut_id, trigger in triggers.items() if trigger}

    def _on_signal(self, member: str, body: tuple[Any, ...]) -> None:
        if body[0] != self._session:
            return
        if member == "ShortcutsChanged":
            self._update_active_bindings(body[1])
            return
        with self._activation_changed:
            if member == "Activated":
                self._on_activated(_get_name(body[1]))
            elif member == "Deactivated":
                self._end_activation(_get_name(body[1]))
            self._activation_changed.notify_all()

    def _on_activated(self, name: str) -> None:
        now = time.monotonic()
        if now - self._last_activation_times.get(name, now) > _FIRST_REPEAT_TIMEOUT_SECONDS:
            self._end_activation(name)  # This is a new press, so the release was lost.
        if name in self._last_activation_times:
            self._repeated_names.add(name)
        else:
            self.was_tapped = False
            self._handle_press(name)
            start_daemon_thread(self._release_after_timeout, name, name="hotkey-release")
        self._last_activation_times[name] = now

    def _release_after_timeout(self, name: str) -> None:
        with self._activation_changed:
            while (remaining_seconds := self._get_release_deadline(name) - time.monotonic()) > 0:
                self._activation_changed.wait(min(remaining_seconds, threading.TIMEOUT_MAX))
            if name in self._last_activation_times:
                self.was_tapped = name not in self._repeated_names
                self._end_activation(name)

    def _get_release_deadline(self, name: str) -> float:
        if name not in self._last_activation_times:
            return -math.inf
        if name in self._repeated_names:
            return self._last_activation_times[name] + _NEXT_REPEAT_TIMEOUT_SECONDS
        return self._last_activation_times[name] + _FIRST_REPEAT_TIMEOUT_SECONDS if self._expects_repeats else math.inf

    def _end_activation(self, name: str) -> None:
        self._last_activation_times.pop(name, None)
        self._repeated_names.discard(name)
        self._handle_release(name)


def _format_shortcut_id(name: str, chord: Chord) -> str:
    """Include `chord`: a desktop ignores the preferred trigger of an ID for which it has stored a key."""
    return "-".join((name, *chord.modifiers, chord.key.keysym)).lower()


def _get_name(shortcut_id: str) -> str:
    return shortcut_id.partition("-")[0]


def _format_trigger(chord: Chord) -> str:
    return "+".join((*(_MODIFIER_NAMES[modifier] for modifier in chord.modifiers), chord.key.keysym))
