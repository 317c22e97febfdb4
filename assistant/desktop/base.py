"""Logic shared by the three platform backends, including all safety checks."""

import re
import shutil
import sys
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_pictures_path

from assistant.desktop.chord import Chord
from assistant.desktop.entities import App, Battery, File, Space
from assistant.desktop.files import FileIndex, check_safe_to_open
from assistant.desktop.key_actions import KeyAction, get_action_chord
from assistant.desktop.protocol import Desktop
from assistant.desktop.selection import DEFAULT_COPY_CHORD, ClipboardSelectionEditor
from assistant.desktop.system_clipboard import SystemClipboard
from assistant.desktop.window_manager import Window
from assistant.desktop.window_text import MAX_WINDOW_TEXT_CHARS, NO_TEXT_MESSAGE
from assistant.errors import HarkenError, NotFoundError
from assistant.runtime.threads import start_daemon_thread

NO_PLAYER_MESSAGE = "No music player is running."
NO_BACKLIGHT_MESSAGE = "This screen's brightness can't be set from the computer."
_APP_CACHE_TTL_SECONDS = 60.0
_TYPED_TEXT_TTL_SECONDS = 45.0
_DIRECT_SUCCESSION_SECONDS = 0.5  # Queued phrases follow each other this closely, and a spoken edit never does.
_MIN_VERIFIED_CHARS = 24  # A shorter text, such as a period, may also end the user's own text.
_MODIFIER_RELEASE_TIMEOUT_SECONDS = 3.0
# For terminals whose application entry is missing or, as on Windows, has no category.
_TERMINAL_APP_ID = re.compile(r"terminal|term$|rxvt|mintty|^(?:cmd|conhost|powershell|pwsh)$")


def create_not_open_error(app: App) -> HarkenError:
    return NotFoundError(f"{app.name} isn't open.")


def wait_for_modifier_release(is_modifier_down: Callable[[], bool]) -> None:
    """Block until no modifier key is down; while the hotkey's Ctrl is held, typed text would trigger shortcuts."""
    deadline = time.monotonic() + _MODIFIER_RELEASE_TIMEOUT_SECONDS
    while is_modifier_down():
        if time.monotonic() > deadline:
            raise HarkenError("I didn't type that, because a key such as Ctrl is held down.")
        time.sleep(0.02)


def get_login_command() -> list[str]:
    """Return the argv that starts this installation of Harken minimized to the tray."""
    module_arguments = [] if getattr(sys, "frozen", False) else ["-P", "-m", "assistant"]
    return [sys.executable, *module_arguments, "--hidden"]


class SystemDesktop(Desktop):
    _copy_chord = DEFAULT_COPY_CHORD

    def __init__(self) -> None:
        self._file_index = FileIndex(Path.home())
        self._apps: Sequence[App] | None = None
        self._apps_listed_at = 0.0
        self._apps_lock = threading.Lock()
        self._typed_text = ""
        self._typed_window_id: Hashable = None
        self._typed_at = 0.0

    @abstractmethod
    def _list_apps(self) -> Sequence[App]: ...

    @abstractmethod
    def _open_target(self, target: Path | str) -> None:
        """Open `target`, an absolute path or a URL, in its default application."""

    @abstractmethod
    def _get_focus_id(self) -> Hashable:
        """Return a value that identifies the focused window."""

    @abstractmethod
    def _send_keystrokes(self, text: str) -> None:
        """Type `text`, which contains only printable characters, newlines and backspaces."""

    @abstractmethod
    def _send_chords(self, chords: Sequence[Chord]) -> None: ...

    @abstractmethod
    def _open_clipboard(self) -> SystemClipboard: ...

    @abstractmethod
    def _read_window_text(self, window: Window | None) -> str: ...

    def _read_terminal_selection(self, window: Window) -> str:
        """Return the selection of the terminal `window` without sending it a key, or "" if that is impossible."""
        return ""

    @cached_property
    def selection(self) -> ClipboardSelectionEditor:
        return ClipboardSelectionEditor(
            self._open_clipboard(),
            self,
            self.windows,
            self._is_terminal,
            self._read_terminal_selection,
            self._copy_chord,
        )

    def read_window_text(self) -> str:
        if not (text := self._read_window_text(self.windows.focus_target_window()).strip()):
            raise NotFoundError(NO_TEXT_MESSAGE)
        return text[:MAX_WINDOW_TEXT_CHARS]

    def apps(self) -> Sequence[App]:
        with self._apps_lock:
            if self._apps is None:
                self._apps, self._apps_listed_at = self._list_apps(), time.monotonic()
            elif time.monotonic() - self._apps_listed_at > _APP_CACHE_TTL_SECONDS:
                self._apps_listed_at = time.monotonic()
                start_daemon_thread(self._refresh_apps, name="app-index")
            return self._apps

    def _refresh_apps(self) -> None:
        with suppress(HarkenError):  # Keep the cached list on failure.
            self._apps = self._list_apps()

    def find_files(self, description: str, now: datetime) -> Sequence[File]:
        return self._file_index.search_files(description, now)

    def open_file(self, path: Path) -> None:
        if not path.exists():
            raise HarkenError(f"{path.name} isn't there any more.")
        check_safe_to_open(path)
        self._open_target(path.absolute())

    def open_url(self, url: str) -> None:
        if not url.startswith(("http://", "https://")) or not urlsplit(url).hostname:
            raise HarkenError("I only open web addresses that start with http or https.")
        self._open_target(url)

    def screenshot(self) -> Path:
        output_directory = user_pictures_path() / "Screenshots"
        path = output_directory / f"Screenshot {datetime.now():%Y-%m-%d %H.%M.%S.%f}.png"
        try:
            output_directory.mkdir(parents=True, exist_ok=True)
            return self._capture_screen(path)
        except OSError as error:
            with suppress(OSError):
                path.unlink()  # Remove the partially written file.
            raise HarkenError(f"The screenshot could not be saved: {error.strerror}.") from error

    def _capture_screen(self, path: Path) -> Path:
        import mss

        try:
            with mss.MSS() as screen:
                screen.shot(mon=-1, output=str(path).replace("{", "{{").replace("}", "}}"))
        except mss.ScreenShotError as error:
            raise HarkenError("I can't see a screen to capture.") from error
        return path

    def battery(self) -> Battery | None:
        import psutil

        if (battery := psutil.sensors_battery()) is None:
            return None
        seconds_left = int(battery.secsleft) if battery.secsleft > 0 else None
        return Battery(round(battery.percent), bool(battery.power_plugged), seconds_left)

    def disk(self) -> Space:
        usage = shutil.disk_usage(Path.home())
        return Space(usage.free, usage.total)

    def memory(self) -> Space:
        import psutil

        memory = psutil.virtual_memory()
        return Space(memory.available, memory.total)

    def type_text(self, text: str) -> None:
        # A tab would move the focus.
        sanitized_text = "".join(
            character if character == "\n" or character.isprintable() else " " for character in text
        )
        previous_text, window_id = self.just_typed(), self._get_focus_id()
        self._send_keystrokes(sanitized_text)
        self._typed_text = previous_text + sanitized_text
        self._typed_window_id = window_id
        self._typed_at = time.monotonic()
        self._restart_input_monitor(_TYPED_TEXT_TTL_SECONDS)

    def just_typed(self) -> str:
        is_recent = self._typed_text and time.monotonic() - self._typed_at < _TYPED_TEXT_TTL_SECONDS
        is_cursor_unmoved = is_recent and self._get_focus_id() == self._typed_window_id and not self._has_user_input()
        return self._typed_text if is_cursor_unmoved else ""

    def erase(self, characters: int) -> None:
        typed_text = self.just_typed()
        if characters > len(typed_text) or not self._is_at_cursor(typed_text[-max(characters, _MIN_VERIFIED_CHARS) :]):
            raise HarkenError("The cursor may have moved since I typed that, so I left it there.")
        self._send_keystrokes("\b" * characters)
        self._typed_text = typed_text[: len(typed_text) - characters]
        self._restart_input_monitor(_TYPED_TEXT_TTL_SECONDS)

    def _is_at_cursor(self, typed_suffix: str) -> bool:
        """Return whether the cursor is still after `typed_suffix`, which ends `just_typed`."""
        if self._is_input_monitored() or time.monotonic() - self._typed_at < _DIRECT_SUCCESSION_SECONDS:
            return True
        return self.selection.is_before_cursor(typed_suffix)

    def _is_input_monitored(self) -> bool:
        return False

    def _restart_input_monitor(self, timeout_seconds: float) -> None:
        """Do nothing by default; a backend that can detect the user's clicks and key presses starts to."""

    def _has_user_input(self) -> bool:
        return False

    def press_keys(self, *chords: Chord) -> None:
        self.windows.focus_target_window()
        self._typed_text = ""  # Any key may move the cursor.
        self._send_chords(chords)

    def press_action(self, action: KeyAction) -> None:
        self.press_keys(self._get_action_chord(action, self.windows.focus_target_window()))

    def _get_action_chord(self, action: KeyAction, window: Window | None) -> Chord:
        return get_action_chord(action, is_terminal=window is not None and self._is_terminal(window))

    def _is_terminal(self, window: Window) -> bool:
        return any(map(_TERMINAL_APP_ID.search, window.app_ids))

    def warm_up(self) -> None:
        self._file_index.start_scan()
        start_daemon_thread(self._refresh_apps, name="app-index")

    def close(self) -> None:
        """Do nothing by default; a backend that holds connections overrides this to release them."""
