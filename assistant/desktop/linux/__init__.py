"""Desktop backend for Linux, on X11 and Wayland."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.desktop import subprocesses
from assistant.desktop.base import SystemDesktop, create_not_open_error
from assistant.desktop.chord import Chord
from assistant.desktop.entities import App, MediaAction, PowerAction, Track
from assistant.desktop.key_actions import KeyAction
from assistant.desktop.linux import desktop_entries, logind, wayland
from assistant.desktop.linux import volume as linux_volume
from assistant.desktop.linux.dbus import Bus, BusError, Endpoint
from assistant.desktop.linux.isolated_windows import IsolatedWindowManager
from assistant.desktop.linux.kwin import KWinWindowManager
from assistant.desktop.linux.mpris import MprisClient
from assistant.desktop.linux.notifications import NotificationClient
from assistant.desktop.linux.portal_keyboard import PortalKeyboard
from assistant.desktop.linux.sway import SwayWindowManager
from assistant.desktop.linux.sway_ipc import is_sway_session
from assistant.desktop.linux.virtual_keyboard import VirtualKeyboard
from assistant.desktop.system_clipboard import SystemClipboard
from assistant.desktop.window_manager import Window, WindowManager
from assistant.errors import HarkenError
from assistant.runtime.threads import start_daemon_thread

if TYPE_CHECKING:
    from assistant.desktop.linux.x11_input import InputMonitor


class LinuxDesktop(SystemDesktop):
    """Imports the X11 modules only where they are used, because Xlib is slow to load."""

    def __init__(self) -> None:
        super().__init__()
        self._session_bus, self._system_bus = Bus("SESSION"), Bus("SYSTEM")
        self._mpris_client = MprisClient(self._session_bus)
        self._notifications = NotificationClient(self._session_bus)
        self._virtual_keyboard, self._portal_keyboard = VirtualKeyboard(), PortalKeyboard(self._paste_text)
        self._input_monitor: InputMonitor | None = None
        self._entries: dict[str, desktop_entries.DesktopEntry] = {}

    volume = staticmethod(linux_volume.get_volume)
    set_volume = staticmethod(linux_volume.set_volume)
    muted = staticmethod(linux_volume.is_muted)
    set_muted = staticmethod(linux_volume.set_muted)
    brightness = staticmethod(logind.get_brightness)
    starts_at_login = staticmethod(desktop_entries.starts_at_login)
    set_start_at_login = staticmethod(desktop_entries.set_start_at_login)

    def set_brightness(self, percent: int) -> None:
        logind.set_brightness(self._system_bus, percent)

    def power(self, action: PowerAction) -> None:
        logind.run_power_action(self._system_bus, action)

    def now_playing(self) -> Track | None:
        return self._mpris_client.get_current_track()

    def control_media(self, action: MediaAction) -> None:
        self._mpris_client.control_media(action)

    def open_app(self, app: App) -> None:
        entry = self._get_entry(app)
        subprocesses.launch_program(entry.argv, f"{app.name} wouldn't start.", entry.working_directory or Path.home())

    def close_app(self, app: App) -> None:
        window_manager, windows = self._find_app_windows(app)
        for window in windows:
            window_manager.close_window(window)
        if windows:
            return
        if not isinstance(self.windows, IsolatedWindowManager):
            raise create_not_open_error(app)
        if not self._activate_quit_action(app):
            raise HarkenError(f"Either {app.name} isn't open, or Wayland doesn't let me close it.")

    def switch_to(self, app: App) -> bool:
        window_manager, windows = self._find_app_windows(app)
        if windows:
            window_manager.focus_window(windows[0])
        return bool(windows)

    def _find_app_windows(self, app: App) -> tuple[WindowManager, list[Window]]:
        """Return the windows of `app` and their manager. An isolating compositor still exposes XWayland's."""
        window_manager = self.windows
        if isinstance(window_manager, IsolatedWindowManager):
            if not os.environ.get("DISPLAY"):
                return window_manager, []
            window_manager = _create_x11_window_manager()
        return window_manager, [window for window in window_manager.list_windows() if window.belongs_to(app)]

    def clipboard(self) -> str:
        from assistant.desktop.linux import x11_clipboard

        return wayland.read_clipboard() if wayland.is_wayland_session() else x11_clipboard.read_clipboard_text()

    def notify(
        self,
        title: str,
        body: str = "",
        actions: Mapping[str, str] | None = None,
        on_action: Callable[[str], None] | None = None,
    ) -> Callable[[], None]:
        return self._notifications.show_notification(title, body, actions or {}, on_action)

    def warm_up(self) -> None:
        super().warm_up()
        if wayland.is_wayland_session():
            start_daemon_thread(self._virtual_keyboard.connect, name="keyboard")

    def close(self) -> None:
        if "selection" in vars(self):
            self.selection.clipboard.close()
        self._virtual_keyboard.close()
        self._portal_keyboard.close()
        self._session_bus.close()
        self._system_bus.close()

    def _list_apps(self) -> Sequence[App]:
        self._entries = desktop_entries.load_installed_entries()
        return [entry.app for entry in self._entries.values()]

    def _get_entry(self, app: App) -> desktop_entries.DesktopEntry:
        if app.id not in self._entries:
            raise HarkenError(f"{app.name} isn't installed any more.")
        return self._entries[app.id]

    def _activate_quit_action(self, app: App) -> bool:
        """Activate the "quit" action that GTK applications export on the session bus under their ID."""
        actions = Endpoint(app.id, "/" + app.id.replace(".", "/").replace("-", "_"), "org.gtk.Actions")
        with suppress(BusError):
            if app.id in self._session_bus.list_names() and "quit" in self._session_bus.call_method(actions, "List")[0]:
                self._session_bus.call_method(actions, "Activate", "sava{sv}", "quit", [], {})
                return True
        return False

    def _open_target(self, target: Path | str) -> None:
        target_name = target.name if isinstance(target, Path) else "web pages"
        subprocesses.launch_program(
            ["xdg-open", str(target)], f"No app is set up to open {target_name}.", startup_seconds=0.6
        )

    def _capture_screen(self, path: Path) -> Path:
        return wayland.take_screenshot(path) if wayland.is_wayland_session() else super()._capture_screen(path)

    def _open_clipboard(self) -> SystemClipboard:
        from assistant.desktop.linux.wayland_clipboard import WaylandClipboard, has_data_control
        from assistant.desktop.linux.x11_clipboard import X11Clipboard

        # GNOME has no data control protocol, but keeps XWayland's clipboard in sync with its own.
        return WaylandClipboard() if wayland.is_wayland_session() and has_data_control() else X11Clipboard()

    def _read_terminal_selection(self, window: Window) -> str:
        from assistant.desktop.linux import x11_clipboard

        # Wayland does not tell which client owns the primary selection.
        return "" if wayland.is_wayland_session() else x11_clipboard.read_primary_selection(int(window.id))

    def _read_window_text(self, window: Window | None) -> str:
        from assistant.desktop.linux.accessibility import read_accessible_text
        from assistant.desktop.linux.ocr import recognize_window_text

        return read_accessible_text(self._session_bus, window) or recognize_window_text(self.windows, window)

    def _get_focus_id(self) -> Hashable:
        from assistant.desktop.linux import x11

        if not wayland.is_wayland_session():
            return x11.get_focused_window_id()
        return window.id if (window := self.windows.get_focused_window()) else None

    def _restart_input_monitor(self, timeout_seconds: float) -> None:
        if self._input_monitor:
            self._input_monitor.close()
        if not wayland.is_wayland_session():
            from assistant.desktop.linux.x11_input import InputMonitor

            self._input_monitor = InputMonitor(timeout_seconds)

    def _is_input_monitored(self) -> bool:
        return self._input_monitor is not None

    def _has_user_input(self) -> bool:
        return self._input_monitor is not None and self._input_monitor.has_user_input()

    def _send_keystrokes(self, text: str) -> None:
        from assistant.desktop.linux import x11_typing

        (self._get_wayland_keyboard() if wayland.is_wayland_session() else x11_typing).type_text(text)

    def _send_chords(self, chords: Sequence[Chord]) -> None:
        from assistant.desktop.linux import x11_typing

        (self._get_wayland_keyboard() if wayland.is_wayland_session() else x11_typing).press_chords(chords)

    def _paste_text(self, text: str) -> None:
        chord = self._get_action_chord(KeyAction.PASTE, self.windows.get_focused_window())
        self.selection.insert_through_clipboard(text, lambda: self._send_chords([chord]))

    def _is_terminal(self, window: Window) -> bool:
        return super()._is_terminal(window) or any(
            window.belongs_to(app) for app in self.apps() if "terminal" in app.roles
        )

    def _get_wayland_keyboard(self) -> VirtualKeyboard | PortalKeyboard:
        return self._virtual_keyboard if self._virtual_keyboard.connect() else self._portal_keyboard

    @cached_property
    def windows(self) -> WindowManager:  # type: ignore[override]
        if not wayland.is_wayland_session():
            return _create_x11_window_manager()
        if is_sway_session():
            return SwayWindowManager()
        return KWinWindowManager(self._session_bus) if wayland.is_desktop("KDE") else IsolatedWindowManager()


def _create_x11_window_manager() -> WindowManager:
    from assistant.desktop.linux.x11_windows import X11WindowManager

    return X11WindowManager()
