"""An in-memory desktop for dry runs and tests. It has no effects outside the process."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from assistant.desktop.chord import Chord
from assistant.desktop.entities import App, Battery, File, MediaAction, PowerAction, Space, Track
from assistant.desktop.files import FileTable, check_safe_to_open
from assistant.desktop.in_memory_selection import InMemorySelectionEditor
from assistant.desktop.in_memory_windows import InMemoryWindowManager
from assistant.desktop.key_actions import KeyAction, get_action_chord
from assistant.desktop.protocol import Desktop
from assistant.errors import HarkenError

_BYTES_PER_GB = 10**9
_HOME_DIRECTORY = Path("/home/you")
_DEFAULT_APPS = (
    App("firefox", "Firefox", roles=("web browser",), preferred=True),
    App("google-chrome", "Google Chrome", roles=("web browser",)),
    App("code", "Visual Studio Code", aliases=("code",), roles=("code editor",)),
    App("terminal", "Terminal", roles=("terminal",)),
    App("nautilus", "Files", roles=("file manager",)),
    App("calculator", "Calculator", roles=("calculator",)),
    App("calendar", "Calendar", roles=("calendar",)),
    App("text-editor", "Text Editor", roles=("text editor",)),
    App("settings", "Settings", roles=("settings",)),
    App("thunderbird", "Thunderbird", roles=("mail client",)),
    App("writer", "LibreOffice Writer", roles=("word processor",)),
    App("calc", "LibreOffice Calc", roles=("spreadsheet",)),
    App("spotify", "Spotify", roles=("music player",)),
    App("vlc", "VLC media player", aliases=("vlc",), roles=("video player",)),
    *(App(name.lower(), name) for name in ("Slack", "Zoom", "Discord", "Steam", "GIMP", "Obsidian", "Signal")),
)
_DEFAULT_DIRECTORIES = ("Desktop", "Documents", "Downloads", "Music", "Pictures", "Videos")
_FILE_AGES_DAYS = {
    "Pictures/Screenshot.png": 0,
    "Downloads/Invoice.pdf": 1,
    "Documents/Meeting notes.txt": 2,
    "Documents/Budget.xlsx": 3,
    "Documents/Quarterly report.docx": 8,
    "Documents/Presentation.pptx": 12,
    "Documents/Tax return.pdf": 40,
    "Documents/Resume.pdf": 90,
}
_PLAYLIST = (("Clair de Lune", "Claude Debussy"), ("So What", "Miles Davis"), ("The Entertainer", "Scott Joplin"))


@dataclass
class InMemoryDesktop(Desktop):
    """The fields hold all state: set them to arrange a test, and read them to inspect the effects."""

    volume_level: int = 50
    is_muted: bool = False
    brightness_level: int = 70
    is_playing: bool | None = True  # None if no player is running.
    track_index: int = 0
    installed_apps: Sequence[App] = _DEFAULT_APPS
    running_app_ids: set[str] = field(default_factory=lambda: {app.id for app in _DEFAULT_APPS})
    focused_app_id: str | None = None
    files: Sequence[File] | None = None  # None selects the default files.
    opened_targets: list[str] = field(default_factory=list)  # App IDs, paths and URLs.
    power_actions: list[PowerAction] = field(default_factory=list)
    battery_status: Battery | None = field(default=Battery(80, plugged_in=False, seconds_left=4 * 3600))
    typed_text: str = ""
    clipboard_text: str = "The meeting has moved to Thursday at ten. Please bring the new figures."
    selected_text: str = "hey, can u send me the report by friday? thx"
    window_text: str = "The update could not be installed, because the disk is full."
    notifications: list[tuple[str, str]] = field(default_factory=list)
    is_autostart_enabled: bool = False
    pressed_keys: list[str] = field(default_factory=list)  # Chords such as "Ctrl+C".
    windows: InMemoryWindowManager = field(init=False)

    def __post_init__(self) -> None:
        self.windows = InMemoryWindowManager(app for app in self.installed_apps if app.id in self.running_app_ids)

    @property
    def selection(self) -> InMemorySelectionEditor:
        return InMemorySelectionEditor(self)

    def read_window_text(self) -> str:
        return self.window_text

    def volume(self) -> int:
        return self.volume_level

    def set_volume(self, percent: int) -> None:
        self.volume_level = percent

    def muted(self) -> bool:
        return self.is_muted

    def set_muted(self, muted: bool) -> None:
        self.is_muted = muted

    def brightness(self) -> int:
        return self.brightness_level

    def set_brightness(self, percent: int) -> None:
        self.brightness_level = percent

    def now_playing(self) -> Track | None:
        return (
            None if self.is_playing is None else Track(*_PLAYLIST[self.track_index % len(_PLAYLIST)], self.is_playing)
        )

    def control_media(self, action: MediaAction) -> None:
        if self.is_playing is None:
            raise HarkenError("No music player is running.")
        if action in ("play", "pause"):
            self.is_playing = action == "play"
        else:
            self.track_index += 1 if action == "next" else -1

    def apps(self) -> Sequence[App]:
        return self.installed_apps

    def open_app(self, app: App) -> None:
        self.windows.show_app(app)
        self.running_app_ids.add(app.id)
        self.opened_targets.append(app.id)

    def close_app(self, app: App) -> None:
        if app.id not in self.running_app_ids:
            raise HarkenError(f"{app.name} isn't open.")
        self.windows.remove_app(app)
        self.running_app_ids.remove(app.id)

    def switch_to(self, app: App) -> bool:
        if app.id in self.running_app_ids:
            self.windows.show_app(app)
            self.focused_app_id = app.id
        return app.id in self.running_app_ids

    def find_files(self, description: str, now: datetime) -> Sequence[File]:
        default_files = [
            *(File(_HOME_DIRECTORY / name, now - timedelta(days=100), is_folder=True) for name in _DEFAULT_DIRECTORIES),
            *(File(_HOME_DIRECTORY / name, now - timedelta(days=days)) for name, days in _FILE_AGES_DAYS.items()),
        ]
        table = FileTable(_HOME_DIRECTORY)
        for file in default_files if self.files is None else self.files:
            table.add(str(file.path.parent), file.path.name, file.modified.timestamp(), file.is_folder)
        return table.search_files(description, now)

    def open_file(self, path: Path) -> None:
        check_safe_to_open(path)
        self.opened_targets.append(str(path))

    def open_url(self, url: str) -> None:
        self.opened_targets.append(url)

    def power(self, action: PowerAction) -> None:
        self.power_actions.append(action)

    def screenshot(self) -> Path:
        return _HOME_DIRECTORY / "Pictures" / "Screenshot.png"

    def battery(self) -> Battery | None:
        return self.battery_status

    def disk(self) -> Space:
        return Space(210 * _BYTES_PER_GB, 512 * _BYTES_PER_GB)

    def memory(self) -> Space:
        return Space(9 * _BYTES_PER_GB, 16 * _BYTES_PER_GB)

    def type_text(self, text: str) -> None:
        self.typed_text += text

    def just_typed(self) -> str:
        return self.typed_text

    def erase(self, characters: int) -> None:
        self.typed_text = self.typed_text[: max(0, len(self.typed_text) - characters)]

    def press_keys(self, *chords: Chord) -> None:
        self.windows.focus_target_window()
        self.pressed_keys += map(str, chords)

    def press_action(self, action: KeyAction) -> None:
        self.press_keys(get_action_chord(action))

    def clipboard(self) -> str:
        return self.clipboard_text

    def notify(
        self,
        title: str,
        body: str = "",
        actions: Mapping[str, str] | None = None,
        on_action: Callable[[str], None] | None = None,
    ) -> Callable[[], None]:
        self.notifications.append((title, body))
        return lambda: None

    def starts_at_login(self) -> bool:
        return self.is_autostart_enabled

    def set_start_at_login(self, enabled: bool) -> None:
        self.is_autostart_enabled = enabled

    def warm_up(self) -> None:
        """Do nothing: there is no index to build."""

    def close(self) -> None:
        """Do nothing: there are no resources to release."""
