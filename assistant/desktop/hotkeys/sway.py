"""Hotkeys on sway, which has no GlobalShortcuts portal: bindings to `nop` commands, reported as IPC events."""

import re
from collections.abc import Mapping
from contextlib import closing, suppress

from assistant.desktop.chord import Chord
from assistant.desktop.hotkeys.base import Hotkeys
from assistant.desktop.linux.sway_ipc import GET_CONFIG, SwayConnection, run_command, send_request
from assistant.errors import HarkenError
from assistant.runtime.threads import start_daemon_thread

_MODIFIER_NAMES = {"Ctrl": "Control", "Alt": "Mod1", "Shift": "Shift", "Super": "Mod4"}
_MODIFIER_ALIASES = {"ctrl": "control", "alt": "mod1", "super": "mod4"}
_BINDING_OPTIONS = {"press": "--no-repeat", "release": "--release"}
_COMMAND = re.compile(r"nop harken (press|release) (\w+)")
_VARIABLE = re.compile(r"^\s*set\s+(\$\S+)\s+(\S+)", re.MULTILINE)
_BINDING = re.compile(r"^\s*bindsym\s+(?:--\S+\s+)*(\S+)", re.MULTILINE)


class SwayHotkeys(Hotkeys):
    def unblock_typing(self) -> bool:
        """A virtual keyboard has its own modifier state."""
        return True

    def _register_chords(self, chords: Mapping[str, Chord]) -> None:
        # sway would silently replace the user's binding.
        configured_keys = _list_configured_keys(send_request(GET_CONFIG)["config"])
        self._key_names: dict[str, str] = {}
        for name, chord in chords.items():
            keys = "+".join((*(_MODIFIER_NAMES[modifier] for modifier in chord.modifiers), chord.key.keysym))
            self._record_registration(name, chord, _normalize_keys(keys) not in configured_keys)
            if name in self.active_bindings:
                self._key_names[name] = keys
        self._connection = SwayConnection()
        self._connection.subscribe_to_events("binding", "workspace")
        self._add_bindings()
        self._thread = start_daemon_thread(self._run_event_loop, name="hotkeys")

    def _unregister_chords(self) -> None:
        self._connection.interrupt()
        self._thread.join()
        with suppress(HarkenError):  # sway may have exited.
            for keys in self._key_names.values():
                for option in _BINDING_OPTIONS.values():
                    run_command(f"unbindsym {option} {keys}")

    def _add_bindings(self) -> None:
        for name, keys in self._key_names.items():
            for transition, option in _BINDING_OPTIONS.items():
                run_command(f"bindsym --no-warn {option} {keys} nop harken {transition} {name}")

    def _run_event_loop(self) -> None:
        with closing(self._connection), suppress(HarkenError):
            while True:
                event = self._connection.receive_message()
                if event["change"] == "reload":  # Reloading the configuration removes the bindings.
                    self._add_bindings()
                elif "binding" in event and (match := _COMMAND.fullmatch(event["binding"]["command"])):
                    (self._handle_press if match[1] == "press" else self._handle_release)(match[2])


def _list_configured_keys(config: str) -> list[frozenset[str]]:
    variables = dict(_VARIABLE.findall(config))
    return [
        _normalize_keys("+".join(variables.get(key, key) for key in keys.split("+")))
        for keys in _BINDING.findall(config)
    ]


def _normalize_keys(keys: str) -> frozenset[str]:
    return frozenset(_MODIFIER_ALIASES.get(key, key) for key in keys.lower().split("+"))
