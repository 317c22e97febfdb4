"""The desktop interface, as one small protocol per capability.

An unsupported or failed operation raises a HarkenError that names the cause.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Protocol

from assistant.desktop.chord import Chord
from assistant.desktop.entities import App, Battery, File, MediaAction, PowerAction, Space, Track
from assistant.desktop.key_actions import KeyAction
from assistant.desktop.selection import SelectionEditor
from assistant.desktop.window_manager import WindowManager


class VolumeControl(Protocol):
    def volume(self) -> int:
        """Return the output volume in percent."""

    def set_volume(self, percent: int) -> None: ...

    def muted(self) -> bool: ...

    def set_muted(self, muted: bool) -> None: ...


class Screen(Protocol):
    def brightness(self) -> int:
        """Return the screen brightness in percent."""

    def set_brightness(self, percent: int) -> None: ...

    def screenshot(self) -> Path: ...

    def read_window_text(self) -> str:
        """Return the text of the target window, without its password fields. Raise HarkenError if there is none."""


class MediaControl(Protocol):
    def now_playing(self) -> Track | None:
        """Return the current track, or None if no player is running."""

    def control_media(self, action: MediaAction) -> None: ...


class AppLauncher(Protocol):
    def apps(self) -> Sequence[App]:
        """Return the installed applications."""

    def open_app(self, app: App) -> None: ...

    def close_app(self, app: App) -> None:
        """Request that `app` quit, as its close button would. It may prompt to save first, or refuse."""

    def switch_to(self, app: App) -> bool:
        """Raise a window of `app`. Return False if it has no window."""


class FileOpener(Protocol):
    def find_files(self, description: str, now: datetime) -> Sequence[File]:
        """Return the files and directories for a `description` such as "the PDF I saved yesterday", best first."""

    def open_file(self, path: Path) -> None:
        """Open `path` in its default application. Raises HarkenError if that would execute the file."""

    def open_url(self, url: str) -> None:
        """Open `url`, which must be http or https, in the default browser."""


class SystemControl(Protocol):
    def power(self, action: PowerAction) -> None: ...

    def battery(self) -> Battery | None: ...

    def disk(self) -> Space: ...

    def memory(self) -> Space: ...

    def starts_at_login(self) -> bool: ...

    def set_start_at_login(self, enabled: bool) -> None: ...


class Keyboard(Protocol):
    def type_text(self, text: str) -> None:
        """Type `text` into the focused window without changing the clipboard."""

    def just_typed(self) -> str:
        """Return the text that Harken typed into the focused window, or "" once the cursor may have moved."""

    def erase(self, characters: int) -> None:
        """Delete the last `characters` characters of the recently typed text with Backspace.

        Raise HarkenError, without a change, unless that text is known to be directly before the cursor.
        """

    def press_keys(self, *chords: Chord) -> None:
        """Press `chords` in turn in the target window, which is never Harken's own: see `WindowManager`."""

    def press_action(self, action: KeyAction) -> None:
        """Press the chord that performs `action` in the target window, given its platform and kind of application."""


class Clipboard(Protocol):
    def clipboard(self) -> str:
        """Return the clipboard text, or "" if there is none or a password manager marked it as secret."""


class Notifier(Protocol):
    def notify(
        self,
        title: str,
        body: str = "",
        actions: Mapping[str, str] | None = None,
        on_action: Callable[[str], None] | None = None,
    ) -> Callable[[], None]:
        """Show a notification, and return a function that closes it.

        `actions` maps IDs to button labels, on platforms that support buttons. `on_action(id)` runs on another thread.
        """


class Desktop(
    VolumeControl, Screen, MediaControl, AppLauncher, FileOpener, SystemControl, Keyboard, Clipboard, Notifier, Protocol
):
    """All capabilities together. Code that needs only one of them depends on that protocol."""

    windows: WindowManager

    @property
    def selection(self) -> SelectionEditor: ...

    def warm_up(self) -> None:
        """Start indexing applications and files in the background, so that the first request does not block."""

    def close(self) -> None: ...
