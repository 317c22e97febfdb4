"""Desktop backend for Windows 10 and 11."""

import os
import subprocess
from collections.abc import Callable, Hashable, Mapping, Sequence
from ctypes import c_void_p
from pathlib import Path, PureWindowsPath

from assistant.desktop import subprocesses
from assistant.desktop.base import (
    NO_BACKLIGHT_MESSAGE,
    NO_PLAYER_MESSAGE,
    SystemDesktop,
    create_not_open_error,
    get_login_command,
    wait_for_modifier_release,
)
from assistant.desktop.chord import Chord
from assistant.desktop.entities import App, MediaAction, PowerAction, Track
from assistant.desktop.system_clipboard import SystemClipboard
from assistant.desktop.window_manager import Window
from assistant.desktop.windows import accessibility, native, scripts, volume
from assistant.desktop.windows.clipboard import WindowsClipboard
from assistant.desktop.windows.window_manager import Win32WindowManager
from assistant.errors import HarkenError

_STORE_APP_HOST = "applicationframehost"
_INPUT_REFUSED_MESSAGE = "Windows doesn't let me type into that window."


class WindowsDesktop(SystemDesktop):
    windows = Win32WindowManager()

    def volume(self) -> int:
        with volume.open_endpoint_volume() as speakers:
            return round(float(speakers.GetMasterVolumeLevelScalar()) * 100)

    def set_volume(self, percent: int) -> None:
        with volume.open_endpoint_volume() as speakers:
            speakers.SetMasterVolumeLevelScalar(percent / 100, None)

    def muted(self) -> bool:
        with volume.open_endpoint_volume() as speakers:
            return bool(speakers.GetMute())

    def set_muted(self, muted: bool) -> None:
        with volume.open_endpoint_volume() as speakers:
            speakers.SetMute(muted, None)

    def brightness(self) -> int:
        if not (levels := scripts.run_script(scripts.BRIGHTNESS)):
            raise HarkenError(NO_BACKLIGHT_MESSAGE)
        return int(levels[0])

    def set_brightness(self, percent: int) -> None:
        scripts.run_script(scripts.SET_BRIGHTNESS, percent=percent)

    def now_playing(self) -> Track | None:
        return next((Track(**track) for track in scripts.run_script(scripts.NOW_PLAYING)), None)

    def control_media(self, action: MediaAction) -> None:
        if not (accepted := scripts.run_script(scripts.CONTROL_MEDIA, action=action)):
            raise HarkenError(NO_PLAYER_MESSAGE)
        if not accepted[0]:
            raise HarkenError("The player wouldn't do that.")

    def open_app(self, app: App) -> None:
        _shell_execute(f"shell:AppsFolder\\{app.id}", f"{app.name} wouldn't start.")

    def close_app(self, app: App) -> None:
        if not (windows := self._find_app_windows(app)):
            raise create_not_open_error(app)
        for window in windows:
            self.windows.close_window(window)

    def switch_to(self, app: App) -> bool:
        if windows := self._find_app_windows(app):
            self.windows.focus_window(windows[0])
        return bool(windows)

    def _find_app_windows(self, app: App) -> list[Window]:
        """Return the windows of `app`, matched by program name or else by title suffix."""
        windows = self.windows.list_windows()
        return [window for window in windows if window.belongs_to(app)] or [
            window
            for window in windows
            if window.title.endswith(f" - {app.name}")
            or (_STORE_APP_HOST in window.app_ids and window.title == app.name)
        ]

    def power(self, action: PowerAction) -> None:
        if action == "lock":
            succeeded = native.load_dll("user32").LockWorkStation()
        elif action == "suspend":
            succeeded = native.load_dll("powrprof").SetSuspendState(False, False, False) & 0xFF
        else:  # A timeout above zero would force applications to close.
            subprocesses.run_program(["shutdown.exe", "/s" if action == "shutdown" else "/r", "/t", "0"])
            return
        if not succeeded:
            raise HarkenError(f"Windows refused to {action}.")

    def clipboard(self) -> str:
        return "".join(scripts.run_script(scripts.CLIPBOARD))

    def notify(
        self,
        title: str,
        body: str = "",
        actions: Mapping[str, str] | None = None,
        on_action: Callable[[str], None] | None = None,
    ) -> Callable[[], None]:
        scripts.run_script(scripts.NOTIFY, title=title, body=body)
        return lambda: None  # The notification has no buttons and expires automatically.

    def starts_at_login(self) -> bool:
        return _get_startup_shortcut_path().exists()

    def set_start_at_login(self, enabled: bool) -> None:
        if enabled:
            program, *arguments = get_login_command()
            scripts.run_script(
                scripts.MAKE_SHORTCUT,
                path=str(_get_startup_shortcut_path()),
                program=program.replace("python.exe", "pythonw.exe"),  # Has no console window.
                arguments=subprocess.list2cmdline(arguments),
            )
        else:
            _get_startup_shortcut_path().unlink(missing_ok=True)

    def _list_apps(self) -> Sequence[App]:
        entries = scripts.run_script(scripts.APPS)
        return [
            _build_app(entry["AppID"], entry["Name"]) for entry in entries if "uninstall" not in entry["Name"].lower()
        ]

    def _open_target(self, target: Path | str) -> None:
        _shell_execute(
            str(target), f"No app is set up to open {target.name if isinstance(target, Path) else 'web pages'}."
        )

    def _open_clipboard(self) -> SystemClipboard:
        return WindowsClipboard()

    def _read_window_text(self, window: Window | None) -> str:
        return accessibility.read_accessible_text(window) if window else ""

    def _get_focus_id(self) -> Hashable:
        return int(native.load_dll("user32").GetForegroundWindow())

    def _send_keystrokes(self, text: str) -> None:
        _prepare_keyboard()
        if not native.type_text(text):
            raise HarkenError(_INPUT_REFUSED_MESSAGE)

    def _send_chords(self, chords: Sequence[Chord]) -> None:
        _prepare_keyboard()
        if not native.press_chords(chords):
            raise HarkenError(_INPUT_REFUSED_MESSAGE)


def _prepare_keyboard() -> None:
    wait_for_modifier_release(native.is_modifier_down)
    if not (window_id := native.load_dll("user32").GetForegroundWindow()):  # Also on the lock screen and a UAC prompt.
        raise HarkenError("No window has the keyboard focus.")
    native.check_not_elevated(c_void_p(window_id))


def _build_app(app_id: str, name: str) -> App:
    path = PureWindowsPath(app_id)
    program = path.stem if path.suffix.lower() == ".exe" else _extract_program_name(app_id)
    window_classes = frozenset(text.lower() for text in (program, name, name.replace(" ", "")) if text)
    return App(app_id, name, (program,), window_classes=window_classes)


def _shell_execute(target: str, error_message: str) -> None:
    try:
        native.shell_execute(target)
    except OSError as error:
        raise HarkenError(error_message) from error


def _extract_program_name(app_id: str) -> str:
    """Return the program in an `app_id` such as "Microsoft.Office.WINWORD.EXE.15" or "com.squirrel.slack.slack"."""
    return app_id.lower().partition(".exe")[0].partition("_")[0].rpartition(".")[2]


def _get_startup_shortcut_path() -> Path:
    return Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs", "Startup", "Harken.lnk")
