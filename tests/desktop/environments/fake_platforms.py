"""Windows and macOS environments, with system calls simulated by an InMemoryDesktop."""

import json
import os
import plistlib
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

from assistant.desktop import App, InMemoryDesktop, base, macos, subprocesses, windows

TEST_APP = App("scribble", "Scribble")
CONTROL_CHARACTERS = {0x0D: "\n", 0x08: "\b", 36: "\n", 51: "\b"}


class FakeLibrary:
    """A fake C library whose functions, like ctypes functions, accept attributes such as `restype`."""

    def __init__(self, **functions):
        for name, function in functions.items():
            setattr(self, name, lambda *arguments, function=function: function(*arguments))


class FakeEnvironment:
    def __init__(self):
        self.machine = InMemoryDesktop(is_playing=None, running_app_ids=set(), clipboard_text="")
        self.has_backlight = False

    def add_audio_output(self):
        self.machine.volume_level = 100

    def add_backlight(self):
        self.has_backlight = True

    def start_player(self):
        self.machine.is_playing = True

    def is_app_open(self):
        return TEST_APP.id in self.machine.running_app_ids

    is_app_focused = is_app_open

    def get_typed_text(self):
        return self.machine.typed_text

    def set_clipboard(self, text):
        self.machine.clipboard_text = text

    def get_opened_targets(self):
        return self.machine.opened_targets

    def get_power_actions(self):
        return self.machine.power_actions

    def get_notifications(self):
        return self.machine.notifications

    def _apply_keystrokes(self, text):
        for character in text:
            self.machine.erase(1) if character == "\b" else self.machine.type_text(character)

    def _run_script(self, module, handlers, source, env):
        """Look up the handler by the full `source`, so that a script with an interpolated value raises KeyError."""
        handlers_by_source = {
            module._SCRIPT_TEMPLATE.format(script=script): handler for script, handler in handlers.items()
        }
        return json.dumps(handlers_by_source[source](**json.loads(env["HARKEN_INPUT"])))

    def _get_track(self):
        return (track := self.machine.now_playing()) and asdict(track)

    def _control_media(self, action):
        return None if self.machine.is_playing is None else self.machine.control_media(action) or True


class WindowsEnvironment(FakeEnvironment):
    WINDOW_HANDLE = 42
    is_app_elevated = False

    def __init__(self, home_directory, monkeypatch):
        super().__init__()
        machine = self.machine
        library = FakeLibrary(
            GetTopWindow=lambda _: self.WINDOW_HANDLE if self.is_app_open() else 0,
            GetForegroundWindow=lambda: self.WINDOW_HANDLE if self.is_app_open() else 0,
            GetWindow=lambda *_: 0,
            IsWindowVisible=lambda _: 1,
            IsWindow=lambda _: self.is_app_open(),
            DwmGetWindowAttribute=lambda *_: 0,
            MapVirtualKeyW=lambda *_: 0,
            OpenProcess=lambda _, __, process_id: 1 + (process_id != os.getpid()),
            OpenProcessToken=lambda process, _, token: not token.__setitem__(0, process.value),
            GetTokenInformation=self._get_token_elevation,
            QueryFullProcessImageNameW=lambda *_: 0,
            CloseHandle=lambda _: 1,
            IsIconic=lambda _: 0,
            GetWindowTextW=lambda _, buffer, __: setattr(buffer, "value", "Untitled - Scribble"),
            GetClassNameW=lambda *_: 0,
            GetWindowThreadProcessId=lambda *_: 0,
            SetForegroundWindow=lambda _: 1,
            PostMessageW=lambda _, message, *__: message == 0x10 and not machine.close_app(TEST_APP),
            GetAsyncKeyState=lambda _: 0,
            SendInput=self._send_input,
            LockWorkStation=lambda: not machine.power("lock"),
            SetSuspendState=lambda *_: not machine.power("suspend"),
        )
        speakers = SimpleNamespace(
            GetMasterVolumeLevelScalar=lambda: machine.volume() / 100,
            SetMasterVolumeLevelScalar=lambda level, _: machine.set_volume(round(level * 100)),
            GetMute=machine.muted,
            SetMute=lambda muted, _: machine.set_muted(muted),
        )
        monkeypatch.setattr(windows.native, "load_dll", lambda _: library)
        monkeypatch.setattr(windows.native, "shell_execute", self._shell_execute)
        monkeypatch.setattr(windows.volume, "open_endpoint_volume", lambda: nullcontext(speakers))
        monkeypatch.setattr(subprocesses, "run_program", self._run_program)
        monkeypatch.setattr(
            base.SystemDesktop, "_capture_screen", lambda _, path: path.write_bytes(b"\x89PNG") and path
        )
        self.desktop = windows.WindowsDesktop()

    def _get_token_elevation(self, token, _, is_elevated, *__):
        is_elevated[0] = self.is_app_elevated and token.value == 2

    def _shell_execute(self, target):
        if target == "shell:AppsFolder\\scribble":
            self.machine.running_app_ids.add(TEST_APP.id)
        else:
            self.machine.opened_targets.append(target)

    def _send_input(self, count, inputs, size):
        assert size == 40  # sizeof(INPUT) on 64-bit Windows.
        key_presses = [input_event.stroke for input_event in inputs if not input_event.stroke.flags & 2]
        code_units = "".join(
            chr(key.scan) if key.flags & 4 else CONTROL_CHARACTERS.get(key.key, "") for key in key_presses
        )
        self._apply_keystrokes(code_units.encode("utf-16", "surrogatepass").decode("utf-16"))
        return count

    def _run_program(self, argv, env=None, **_):
        if argv[0] == "shutdown.exe":
            return self.machine.power({"/s /t 0": "shutdown", "/r /t 0": "restart"}[" ".join(argv[1:])])
        scripts, machine = windows.scripts, self.machine
        handlers = {
            scripts.APPS: lambda: [{"Name": "Scribble", "AppID": "scribble"}],
            scripts.BRIGHTNESS: lambda: [machine.brightness() if self.has_backlight else None],
            scripts.SET_BRIGHTNESS: lambda percent: [machine.set_brightness(percent)],
            scripts.CLIPBOARD: lambda: [machine.clipboard()],
            scripts.NOW_PLAYING: lambda: [self._get_track()],
            scripts.CONTROL_MEDIA: lambda action: [self._control_media(action)],
            scripts.NOTIFY: lambda title, body: [machine.notify(title, body)()],
            scripts.MAKE_SHORTCUT: lambda path, **_: [Path(path).parent.mkdir(parents=True), Path(path).touch()],
        }
        return self._run_script(scripts, handlers, argv[-1], env)


class MacEnvironment(FakeEnvironment):
    def __init__(self, home_directory, monkeypatch):
        super().__init__()
        contents = home_directory / "Applications" / "Scribble.app" / "Contents"
        contents.mkdir(parents=True)
        (contents / "Info.plist").write_bytes(plistlib.dumps({"CFBundleIdentifier": TEST_APP.id}))
        self.event = {}
        library = FakeLibrary(
            CGMainDisplayID=lambda: 1,
            DisplayServicesGetBrightness=self._get_brightness,
            DisplayServicesSetBrightness=lambda _, level: self.machine.set_brightness(round(level.value * 100)),
            SACLockScreenImmediate=lambda: self.machine.power("lock"),
            CGRequestScreenCaptureAccess=lambda: True,
            AXIsProcessTrusted=lambda: True,
            CGEventSourceFlagsState=lambda _: 0,
            CGEventCreateKeyboardEvent=lambda _, key, down: self.event.update(
                text=CONTROL_CHARACTERS.get(key), down=down
            ),
            CGEventSetFlags=lambda *_: None,
            CGEventKeyboardSetUnicodeString=lambda _, length, code_units: self.event.update(
                text=code_units[: 2 * length.value].decode("utf-16-le")
            ),
            CGEventPost=lambda *_: self.event["down"] and self._apply_keystrokes(self.event["text"]),
            CFRelease=lambda _: None,
        )
        monkeypatch.setattr(macos.native, "load_framework", lambda *_, **__: library)
        monkeypatch.setattr(subprocesses, "run_program", self._run_program)
        self.desktop = macos.MacDesktop()

    def _get_brightness(self, _, level):
        level.contents.value = self.machine.brightness() / 100
        return 0 if self.has_backlight else 1000

    def _set_volume(self, outputVolume=None, outputMuted=None):
        self.machine.set_muted(outputMuted) if outputVolume is None else self.machine.set_volume(outputVolume)

    def _run_program(self, argv, env=None, **_):
        scripts, machine = macos.scripts, self.machine
        match argv:
            case ["open", "-b", app_id]:
                return machine.running_app_ids.add(app_id)
            case ["open", target]:
                return machine.opened_targets.append(target)
            case ["screencapture", "-x", path]:
                return Path(path).write_bytes(b"\x89PNG")
        handlers = {
            scripts.VOLUME: lambda: {"outputVolume": machine.volume(), "outputMuted": machine.muted()},
            scripts.SET_VOLUME: self._set_volume,
            scripts.NOW_PLAYING: self._get_track,
            scripts.CONTROL_MEDIA: self._control_media,
            scripts.QUIT: lambda id: id in machine.running_app_ids and not machine.running_app_ids.remove(id),
            scripts.IS_RUNNING: lambda id: id in machine.running_app_ids,
            scripts.FRONT_APP: lambda: len(machine.running_app_ids),
            scripts.POWER: machine.power,
            scripts.CLIPBOARD: machine.clipboard,
            scripts.NOTIFY: lambda title, body: machine.notify(title, body)(),
        }
        return self._run_script(scripts, handlers, argv[-1], env)
