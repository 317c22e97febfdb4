"""Linux environment with real PulseAudio, mpv, X server and app. Only logind, notifications and xdg-open are fake."""

import os
import subprocess
import sys
import wave
from contextlib import ExitStack
from pathlib import Path

from assistant.desktop.linux import LinuxDesktop, logind
from assistant.desktop.linux.desktop_entries import join_exec
from assistant.desktop.linux.x11_windows import X11WindowManager
from tests.support.virtual_display import start_process
from tests.support.virtual_sound_card import VirtualSoundCard, wait_until

MPRIS_PLUGIN = "/usr/lib/mpv-mpris/mpris.so"
POWER_ACTIONS_BY_METHOD = {"Lock": "lock", "Suspend": "suspend", "PowerOff": "shutdown", "Reboot": "restart"}


class LinuxEnvironment:
    def __init__(self, home_directory, monkeypatch, bus, display):
        self.home_directory, self.monkeypatch, self.bus, self.display = home_directory, monkeypatch, bus, display
        assert os.environ["DBUS_SESSION_BUS_ADDRESS"] == os.environ["DBUS_SYSTEM_BUS_ADDRESS"] == bus.address
        self.exit_stack = ExitStack()
        self.document_path = home_directory / "page.txt"
        self.install_app(
            "scribble",
            "Scribble",
            [sys.executable, str(Path(__file__).with_name("text_editor_app.py")), str(self.document_path)],
        )
        self.install_fake_program("xdg-open", f'printf "%s\\n" "$@" >> {home_directory}/opened')
        monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
        monkeypatch.setattr(logind, "BACKLIGHT_DIRECTORY", home_directory / "backlight")
        self.logind = bus.add_service(
            "org.freedesktop.login1",
            **dict.fromkeys(POWER_ACTIONS_BY_METHOD, lambda *_: None),
            SetBrightness=lambda _, name, level: self._store_brightness(name, level),
        )
        self.notifier = bus.add_service(
            "org.freedesktop.Notifications",
            GetCapabilities=lambda: ("as", (["actions", "body-markup"],)),
            Notify=lambda *_: ("u", (7,)),
            CloseNotification=lambda _: None,
        )
        self.desktop = LinuxDesktop()

    def close(self):
        self.desktop.close()
        if self.is_app_open():
            for window in X11WindowManager().list_windows():
                X11WindowManager().close_window(window)
            assert wait_until(lambda: not self.is_app_open())
        self.exit_stack.close()

    def install_app(self, app_id, name, argv, extra_fields=""):
        path = self.home_directory / "data" / "applications" / f"{app_id}.desktop"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"[Desktop Entry]\nType=Application\nName={name}\nExec={join_exec(argv)} %U\n{extra_fields}")

    def install_fake_program(self, name, body):
        path = self.home_directory / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        self.monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)

    def add_audio_output(self):
        for name, value in self.exit_stack.enter_context(VirtualSoundCard()).env_overrides.items():
            self.monkeypatch.setenv(name, value)

    def add_backlight(self):
        panel = self.home_directory / "backlight" / "panel"
        panel.mkdir(parents=True)
        for name, value in {"type": "raw", "max_brightness": 960, "brightness": 480}.items():
            (panel / name).write_text(f"{value}\n")

    def start_player(self):
        tracks = [self.home_directory / f"{name}.wav" for name in ("first", "second")]
        for track in tracks:
            with wave.open(str(track), "wb") as file:
                file.setparams((1, 1, 8000, 0, "NONE", ""))
                file.writeframes(bytes(8000 * 120))
        self.exit_stack.enter_context(
            start_process("mpv", "--no-config", f"--script={MPRIS_PLUGIN}", "--ao=null", *tracks)
        )
        assert wait_until(lambda: (track := self.desktop.now_playing()) and track.playing and track.title)

    def is_app_open(self):
        return self.document_path.exists()

    def is_app_focused(self):
        return self.display.run_client("xdotool", "getwindowfocus", "getwindowname", check=False).strip() == "Scribble"

    def get_typed_text(self):
        return self.document_path.read_text("utf-8")

    def set_clipboard(self, text, target="UTF8_STRING"):
        command = ("xclip", "-quiet", "-selection", "clipboard", "-t", target)
        owner = self.exit_stack.enter_context(self.display.start_client(*command, stdin=subprocess.PIPE))
        owner.stdin.write(text.encode())
        owner.stdin.close()
        paste_command = ("xclip", "-o", "-selection", "clipboard", "-t", target)
        assert wait_until(lambda: self.display.run_client(*paste_command, check=False) == text)

    def get_opened_targets(self):
        log_path = self.home_directory / "opened"
        return log_path.read_text().splitlines() if log_path.exists() else []

    def get_power_actions(self):
        return [POWER_ACTIONS_BY_METHOD[member] for member, _ in self.logind.calls if member in POWER_ACTIONS_BY_METHOD]

    def get_notifications(self):
        return [body[3:5] for body in self.notifier.get_calls("Notify")]

    def _store_brightness(self, name, level):
        (self.home_directory / "backlight" / name / "brightness").write_text(str(level))
