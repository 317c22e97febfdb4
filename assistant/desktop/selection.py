"""Read and replace the text that is selected in another application, through its copy and paste shortcuts."""

import re
import threading
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

from assistant.desktop.chord import Chord
from assistant.desktop.key_actions import KeyAction
from assistant.desktop.system_clipboard import ClipboardContents, SystemClipboard, poll_until
from assistant.desktop.window_manager import Window, WindowManager
from assistant.errors import HarkenError

if TYPE_CHECKING:
    from assistant.desktop.protocol import Keyboard

# Ctrl+C would interrupt the program in a terminal, also in one that is embedded in an editor and cannot be detected.
DEFAULT_COPY_CHORD = Chord(("Ctrl",), "Insert")
COPY_TIMEOUT_SECONDS = 1.5  # An application that has not copied by then has no selection.
_PASTE_TIMEOUT_SECONDS = 1.5
_PASTE_SETTLE_SECONDS = 0.15  # Between an application's first read of the clipboard and the end of its paste.
_PROBE_TIMEOUT_SECONDS = 0.3
_INSERTION_TTL_SECONDS = 120.0
# With no selection, editors that are based on VS Code copy the current line, and say so in a format of their own.
_LINE_COPY_MARKERS = tuple('"isFromEmptySelection":true'.encode(encoding) for encoding in ("utf-8", "utf-16-le"))
_ZERO_WIDTH_CATEGORIES = ("Mn", "Me", "Cf")

FOCUS_CHANGED_MESSAGE = "Another window has the focus now, so I left the text as it was."
SELECTION_CHANGED_MESSAGE = "The text or the selection has changed, so I left it as it was."
_TERMINAL_SELECTION_MESSAGE = "I can't get a selection from this terminal. Copy it, then ask about what you copied."


class ReadOnlyTextError(HarkenError):
    def __init__(self) -> None:
        super().__init__("I can't edit the text there.")


@dataclass(frozen=True)
class Selection:
    """A range of text in a window."""

    text: str = field(repr=False)
    window_id: int | str | None = None  # None if the platform does not report the focused window.
    is_selected: bool = True  # False for text that Harken inserted, which ends at the cursor.
    contents: ClipboardContents = field(default_factory=dict, repr=False)  # With its formatting, if that is known.


class SelectionEditor(Protocol):
    """Acts on the target window of `WindowManager`. Only `copy_selection` and `copy_text` change the clipboard."""

    def read_selection(self, allow_insertion: bool = False) -> Selection | None:
        """Return the selected text. If there is none and `allow_insertion`, return what Harken has just inserted."""

    def replace_selection(self, selection: Selection, text: str) -> Callable[[], None]:
        """Replace `selection` with `text`, and return a function that reverses this.

        Either raises HarkenError, without a change, unless the focus and the text that it replaces are as they were.
        """

    def paste_text(self, text: str) -> Callable[[], None]:
        """Insert `text` at the cursor without pressing Enter for its newlines. Return a function that removes it."""

    def copy_selection(self) -> Callable[[], None] | None:
        """Copy the selection. Return a function that restores the clipboard, or None if nothing is selected."""

    def copy_text(self, text: str) -> Callable[[], None]:
        """Put `text` on the clipboard, and return a function that restores the previous contents."""


@dataclass
class ClipboardSelectionEditor(SelectionEditor):
    """No key is sent to a terminal: `read_terminal_selection` returns its selection, or "" if that is unknown."""

    clipboard: SystemClipboard
    keyboard: Keyboard
    windows: WindowManager
    is_terminal: Callable[[Window], bool]
    read_terminal_selection: Callable[[Window], str]
    copy_chord: Chord = DEFAULT_COPY_CHORD
    _last_insertion: tuple[Selection, float] | None = field(default=None, init=False)  # With its monotonic time.
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def read_selection(self, allow_insertion: bool = False) -> Selection | None:
        window = self.windows.focus_target_window()
        if window and self.is_terminal(window):
            if not (text := self.read_terminal_selection(window)):
                raise HarkenError(_TERMINAL_SELECTION_MESSAGE)
            return Selection(text, window.id)
        insertion = self._get_insertion(window) if allow_insertion else None  # A key press resets `just_typed`.
        with self._preserve_clipboard():
            contents = self._copy_contents(COPY_TIMEOUT_SECONDS)
        text = self.clipboard.decode_text(contents)
        return Selection(text, _get_id(window), contents=contents) if text else insertion

    def replace_selection(self, selection: Selection, text: str) -> Callable[[], None]:
        return self._replace_range(selection, Selection(text, selection.window_id))

    def paste_text(self, text: str) -> Callable[[], None]:
        window = self.windows.focus_target_window()
        if window and self.is_terminal(window):
            raise HarkenError("I don't paste several lines into a terminal, because it may run them.")
        return self._replace_range(Selection("", _get_id(window)), Selection(text, _get_id(window)))

    def insert_through_clipboard(self, text: str, press_paste: Callable[[], None]) -> None:
        """Insert `text` into the focused window, for a keyboard that cannot type it."""
        with self._preserve_clipboard():
            was_read = self.clipboard.write_contents(self.clipboard.mark_private(self.clipboard.encode_text(text)))
            press_paste()
            if not poll_until(was_read, _PASTE_TIMEOUT_SECONDS):
                raise HarkenError("That app didn't accept the accented characters, so I stopped typing.")
            time.sleep(_PASTE_SETTLE_SECONDS)

    def is_before_cursor(self, typed_text: str) -> bool:
        """Select and copy the text before the cursor to compare it, then deselect it.

        Return False, with no key sent, unless the focused window is known not to be a terminal.
        """
        if not (window := self.windows.get_focused_window()) or self.is_terminal(window):
            return False
        with self._preserve_clipboard():
            contents = self._copy_preceding_contents(_count_cursor_steps(typed_text))
            self.keyboard.press_keys(Chord((), "Right"))
        return _mask_autocorrections(self.clipboard.decode_text(contents)) == _mask_autocorrections(typed_text)

    def copy_selection(self) -> Callable[[], None] | None:
        if not (selection := self.read_selection()):
            return None
        return self._set_clipboard(selection.contents or self.clipboard.encode_text(selection.text))

    def copy_text(self, text: str) -> Callable[[], None]:
        return self._set_clipboard(self.clipboard.encode_text(text))

    def _set_clipboard(self, contents: ClipboardContents) -> Callable[[], None]:
        with self._lock:
            previous_contents = self.clipboard.read_contents()
            self.clipboard.write_contents(contents)

        def restore_clipboard() -> None:
            with self._lock:
                if self.clipboard.decode_text(self.clipboard.read_contents()) != self.clipboard.decode_text(contents):
                    raise HarkenError("You've copied something else since, so I left the clipboard as it is.")
                self.clipboard.write_contents(previous_contents)

        return restore_clipboard

    def _replace_range(self, old: Selection, new: Selection) -> Callable[[], None]:
        with self._preserve_clipboard():
            self._check_focus(old)
            if old.text:
                old = replace(old, contents=self._verify_range(old))
                self._check_focus(old)
            if new.text:
                self._paste_contents(new.contents or self.clipboard.encode_text(new.text), old.text)
            else:
                self.keyboard.press_keys(Chord((), "Backspace"))
        insertion = replace(new, is_selected=False)
        self._last_insertion = insertion, time.monotonic()

        def undo_replacement() -> None:
            self.windows.focus_target_window()
            self._replace_range(insertion, old)

        return undo_replacement

    def _check_focus(self, selection: Selection) -> None:
        window = self.windows.get_focused_window()
        if _get_id(window) != selection.window_id:
            raise HarkenError(FOCUS_CHANGED_MESSAGE)
        if window and self.is_terminal(window):
            raise ReadOnlyTextError

    def _verify_range(self, expected: Selection) -> ClipboardContents:
        """Make sure that exactly `expected.text` is selected, and return it in every format."""
        if not expected.is_selected:
            step_count = _count_cursor_steps(expected.text)
            contents = self._copy_preceding_contents(step_count)
            if (text := self.clipboard.decode_text(contents)) == expected.text:
                return contents
            if text:
                self.keyboard.press_keys(Chord((), "Right"))  # Otherwise the next keystroke would overwrite it.
                raise HarkenError(SELECTION_CHANGED_MESSAGE)
            # Nothing is selected now, so the user may have selected this very text again.
            self.keyboard.press_keys(*[Chord(("Shift",), "Right")] * step_count)
        contents = self._copy_contents(COPY_TIMEOUT_SECONDS)
        if (text := self.clipboard.decode_text(contents)) == expected.text:
            return contents
        if text and not expected.is_selected:
            self.keyboard.press_keys(Chord((), "Left"))
        raise HarkenError(SELECTION_CHANGED_MESSAGE)

    def _paste_contents(self, contents: ClipboardContents, selected_text: str) -> None:
        """Paste over `selected_text`. Raise ReadOnlyTextError if that is still selected afterwards."""
        was_read = self.clipboard.write_contents(self.clipboard.mark_private(contents))
        self.keyboard.press_action(KeyAction.PASTE)
        poll_until(was_read, _PASTE_TIMEOUT_SECONDS)
        time.sleep(_PASTE_SETTLE_SECONDS)
        remaining_contents = self._copy_contents(_PROBE_TIMEOUT_SECONDS if was_read() else COPY_TIMEOUT_SECONDS)
        if not was_read() or (selected_text and self.clipboard.decode_text(remaining_contents) == selected_text):
            raise ReadOnlyTextError

    def _copy_preceding_contents(self, step_count: int) -> ClipboardContents:
        self.keyboard.press_keys(*[Chord(("Shift",), "Left")] * step_count)
        return self._copy_contents(COPY_TIMEOUT_SECONDS + step_count / 500)

    def _copy_contents(self, timeout_seconds: float) -> ClipboardContents:
        with self.clipboard.watch_changes() as has_changed:
            self.keyboard.press_keys(self.copy_chord)
            contents = self.clipboard.read_contents() if poll_until(has_changed, timeout_seconds) else {}
        is_line_copy = any(marker in data for data in contents.values() for marker in _LINE_COPY_MARKERS)
        return {} if is_line_copy else contents

    def _get_insertion(self, window: Window | None) -> Selection | None:
        if typed_text := self.keyboard.just_typed():
            return Selection(typed_text, _get_id(window), is_selected=False)
        insertion, inserted_at = self._last_insertion or (None, 0)
        is_recent = time.monotonic() - inserted_at < _INSERTION_TTL_SECONDS
        return insertion if insertion and is_recent and insertion.window_id == _get_id(window) else None

    @contextmanager
    def _preserve_clipboard(self) -> Iterator[None]:
        with self._lock, self.clipboard.watch_changes() as has_changed:
            contents = self.clipboard.read_contents()
            try:
                yield
            finally:
                if has_changed():
                    self.clipboard.write_contents(contents)


def _get_id(window: Window | None) -> int | str | None:
    return window.id if window else None


def _mask_autocorrections(text: str) -> str:
    """Hide the changes that editors make as text is typed: capitals, curly quotes and non-breaking spaces."""
    return re.sub(r"\W", " ", text.lower())


def _count_cursor_steps(text: str) -> int:
    return sum(unicodedata.category(character) not in _ZERO_WIDTH_CATEGORIES for character in text)
