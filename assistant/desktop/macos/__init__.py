"""Desktop backend for macOS 12 and later."""

import plistlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from assistant.desktop import subprocesses
from assistant.desktop.base import NO_PLAYER_MESSAGE, SystemDesktop, create_not_open_error, get_login_command
from assistant.desktop.chord import Chord
from assistant.desktop.entities import APP_ID, App, MediaAction, PowerAction, Track
from assistant.desktop.key_actions import KeyAction, get_action_chord
from assistant.desktop.macos import accessibility, native, scripts
from assistant.desktop.macos.clipboard import MacClipboard
from assistant.desktop.macos.window_manager import MacWindowManager
from assistant.desktop.system_clipboard import SystemClipboard
from assistant.desktop.window_manager import Window
from assistant.errors import HarkenError

_APP_DIRECTORIES = ("/Applications", "/System/Applications", "~/Applications")
_FINDER_BUNDLE = Path("/System/Library/CoreServices/Finder.app")


class MacDesktop(SystemDesktop):
    windows = MacWindowManager()
    _copy_chord = get_action_chord(KeyAction.COPY, is_mac=True)

    def volume(self) -> int:
        if (level := scripts.run_script(scripts.VOLUME).get("outputVolume")) is None:
            raise HarkenError("This sound output's volume can't be set from the computer.")
        return int(level)

    def set_volume(self, percent: int) -> None:
        scripts.run_script(scripts.SET_VOLUME, outputVolume=percent)

    def muted(self) -> bool:
        return bool(scripts.run_script(scripts.VOLUME).get("outputMuted"))

    def set_muted(self, muted: bool) -> None:
        scripts.run_script(scripts.SET_VOLUME, outputMuted=muted)

    def brightness(self) -> int:
        return round(native.get_brightness() * 100)

    def set_brightness(self, percent: int) -> None:
        native.set_brightness(percent / 100)

    def now_playing(self) -> Track | None:
        track = scripts.run_script(scripts.NOW_PLAYING)
        return Track(**track) if track else None

    def control_media(self, action: MediaAction) -> None:
        if not scripts.run_script(scripts.CONTROL_MEDIA, action=action):
            raise HarkenError(NO_PLAYER_MESSAGE)

    def open_app(self, app: App) -> None:
        subprocesses.run_program(["open", "-b", app.id])

    def close_app(self, app: App) -> None:
        if not scripts.run_script(scripts.QUIT, id=app.id):
            raise create_not_open_error(app)

    def switch_to(self, app: App) -> bool:
        if is_running := bool(scripts.run_script(scripts.IS_RUNNING, id=app.id)):
            self.open_app(app)
        return is_running

    def power(self, action: PowerAction) -> None:
        if action == "lock":
            native.lock_screen()
        else:
            scripts.run_script(scripts.POWER, action=action)

    def clipboard(self) -> str:
        return str(scripts.run_script(scripts.CLIPBOARD))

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
        return _get_launch_agent_path().exists()

    def set_start_at_login(self, enabled: bool) -> None:
        agent_path = _get_launch_agent_path()
        if enabled:
            agent_path.parent.mkdir(parents=True, exist_ok=True)
            agent_path.write_bytes(
                plistlib.dumps({"Label": APP_ID, "ProgramArguments": get_login_command(), "RunAtLoad": True})
            )
        else:
            agent_path.unlink(missing_ok=True)

    def _list_apps(self) -> Sequence[App]:
        directories = [Path(directory).expanduser() for directory in _APP_DIRECTORIES]
        bundles = [
            bundle
            for directory in directories
            for pattern in ("*.app", "*/*.app")
            for bundle in directory.glob(pattern)
        ]
        apps = []
        for bundle in (_FINDER_BUNDLE, *bundles):
            with suppress(OSError, KeyError, ValueError, ExpatError):  # Skip a corrupt bundle and list the others.
                info = plistlib.loads((bundle / "Contents" / "Info.plist").read_bytes())
                apps.append(App(info["CFBundleIdentifier"], bundle.stem, (info.get("CFBundleName", bundle.stem),)))
        return apps

    def _open_target(self, target: Path | str) -> None:
        subprocesses.run_program(["open", str(target)])

    def _capture_screen(self, path: Path) -> Path:
        if (
            not native.request_screen_capture_access()
        ):  # Without permission, the screenshot would contain only the wallpaper.
            raise HarkenError("Harken needs Screen Recording permission, under Privacy & Security in System Settings.")
        subprocesses.run_program(["screencapture", "-x", str(path)])
        return path

    def _open_clipboard(self) -> SystemClipboard:
        return MacClipboard()

    def _read_window_text(self, window: Window | None) -> str:
        return accessibility.read_accessible_text()

    def _get_focus_id(self) -> Hashable:
        return int(scripts.run_script(scripts.FRONT_APP))

    def _send_keystrokes(self, text: str) -> None:
        native.type_text(text)

    def _send_chords(self, chords: Sequence[Chord]) -> None:
        native.press_chords(chords)

    def _get_action_chord(self, action: KeyAction, window: Window | None) -> Chord:
        return get_action_chord(action, is_mac=True)


def _get_launch_agent_path() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{APP_ID}.plist"
