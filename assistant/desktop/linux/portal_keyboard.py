"""Key presses through the RemoteDesktop portal, which GNOME and KDE offer."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from assistant.desktop.chord import Chord
from assistant.desktop.linux.dbus import BusError, translate_missing_service_error
from assistant.desktop.linux.keysyms import get_keysym, get_named_keysym
from assistant.desktop.linux.portal import Portal
from assistant.errors import HarkenError
from assistant.paths import get_data_directory

_KEYBOARD_DEVICE_TYPE, _PERSIST_UNTIL_REVOKED = 1, 2
# From the first to the last non-ASCII character of a line. The compositor drops a keysym that the layout lacks.
_NON_ASCII_SPAN = re.compile(r"([^\0-\x7f](?:[^\n\b]*[^\0-\x7f])?)")


class PortalKeyboard:
    """The desktop asks the user for consent once, at the first key press."""

    def __init__(self, paste_text: Callable[[str], None]) -> None:
        self._paste_text = paste_text
        self._session: tuple[Portal, str] | None = None

    def type_text(self, text: str) -> None:
        for part in _NON_ASCII_SPAN.split(text):
            if part.isascii():
                self._send_keysyms([get_keysym(character)] for character in part)
            else:
                self._paste_text(part)

    def press_chords(self, chords: Sequence[Chord]) -> None:
        self._send_keysyms(map(_get_chord_keysyms, chords))

    def _send_keysyms(self, keystrokes: Iterable[Sequence[int]]) -> None:
        """For each of `keystrokes`, press its keysyms in order and release them in reverse."""
        with translate_missing_service_error("This desktop doesn't let apps press keys."):
            portal, session = self._session = self._session or _start_session()
        try:
            for keysyms in keystrokes:
                for key_state, ordered_keysyms in ((1, keysyms), (0, keysyms[::-1])):
                    for keysym in ordered_keysyms:
                        arguments: tuple[object, ...] = (session, {}, keysym, key_state)
                        portal.bus.call_method(portal.endpoint, "NotifyKeyboardKeysym", "oa{sv}iu", *arguments)
        except BusError:
            self.close()  # The user ended the session; the next call starts a new one.
            raise

    def close(self) -> None:
        if self._session:
            self._session[0].close()
            self._session = None


def _start_session() -> tuple[Portal, str]:
    portal = Portal("RemoteDesktop", "type into other apps")
    token_path = get_data_directory() / "keyboard-permission"
    options: dict[str, tuple[str, object]] = {
        "types": ("u", _KEYBOARD_DEVICE_TYPE),
        "persist_mode": ("u", _PERSIST_UNTIL_REVOKED),
    }
    if token_path.exists():
        options["restore_token"] = ("s", token_path.read_text())
        token_path.unlink()  # A restore token is single-use.
    try:
        session = portal.create_session()
        portal.send_request("SelectDevices", "o", session, timeout=60, **options)
        response = portal.send_request("Start", "os", session, "")
    except HarkenError:
        portal.close()
        raise
    if token := response.get("restore_token"):
        with suppress(OSError):  # Without a stored token, the desktop only prompts again.
            token_path.touch(0o600)
            token_path.write_text(token)
    return portal, session


def _get_chord_keysyms(chord: Chord) -> list[int]:
    return [get_named_keysym(key.keysym) for key in (*chord.modifier_keys, chord.key)]
