import queue
import subprocess
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from Xlib import XK

from assistant.desktop import App, KeyAction, open_desktop, subprocesses
from assistant.desktop.app_search import find_apps
from assistant.desktop.linux import desktop_entries, x11_typing
from assistant.desktop.window_manager import own_window_focused
from assistant.errors import HarkenError
from tests.desktop.environments.portal import FakePortal
from tests.support.private_dbus import FakeMethodError
from tests.support.virtual_sound_card import wait_until

NOTIFICATIONS = ("/org/freedesktop/Notifications", "org.freedesktop.Notifications")


@pytest.mark.parametrize(
    ("operation", "expected_message"),
    [
        (lambda desktop: desktop.volume(), "sound system"),
        (lambda desktop: desktop.control_media("pause"), "No music player"),
        (lambda desktop: desktop.power("lock"), "logind"),
        (lambda desktop: desktop.type_text("hello"), "no X display"),
        (lambda desktop: desktop.clipboard(), "no X display"),
        (lambda desktop: desktop.screenshot(), "screen"),
        (lambda desktop: desktop.notify("Tea"), "doesn't show notifications"),
        (lambda desktop: desktop.open_app(App("gone", "Gone")), "isn't installed"),
    ],
)
def test_missing_service_is_named_in_error(operation, expected_message):
    with closing(open_desktop()) as desktop, pytest.raises(HarkenError, match=expected_message):
        operation(desktop)


def test_set_volume_updates_sound_server(linux):
    linux.add_audio_output()
    linux.desktop.set_volume(42)
    assert " 42%" in subprocess.check_output(["pactl", "get-sink-volume", "speaker"], text=True)


def test_denied_shutdown_is_reported(bus):
    def raise_access_denied(_):
        raise FakeMethodError("org.freedesktop.DBus.Error.AccessDenied", "Another user is logged in.")

    bus.add_service("org.freedesktop.login1", PowerOff=raise_access_denied)
    with closing(open_desktop()) as desktop, pytest.raises(HarkenError, match="Another user is logged in"):
        desktop.power("shutdown")


def test_pause_affects_all_players_and_play_resumes_one(linux):
    status = {"a": "Paused", "b": "Playing", "c": "Playing"}
    for name in status:
        linux.bus.add_service(
            f"org.mpris.MediaPlayer2.{name}",
            GetAll=lambda _, name=name: (
                "a{sv}",
                ({"PlaybackStatus": ("s", status[name]), "CanGoNext": ("b", False)},),
            ),
            Pause=lambda name=name: status.update({name: "Paused"}),
            Play=lambda name=name: status.update({name: "Playing"}),
        )
    linux.desktop.control_media("pause")
    linux.desktop.control_media("play")
    assert status == {"a": "Paused", "b": "Playing", "c": "Paused"}
    with pytest.raises(HarkenError, match="no next track"):
        linux.desktop.control_media("next")


def test_typing_is_independent_of_layout_and_caps_lock(linux, display):
    linux.desktop.open_app(*linux.desktop.apps())
    assert wait_until(linux.is_app_focused)
    line, expected = "Quiz: 42 @ Yay, é.\n", ""
    try:
        for layout, key in [("fr", None), ("de", "Caps_Lock"), ("us,ru", "ISO_Next_Group")]:
            display.run_client("setxkbmap", "-layout", layout, "-option", "", "-option", "grp:menu_toggle")
            if key:
                display.run_client("xdotool", "key", key)
            linux.desktop.type_text(line)
            expected += line
            assert wait_until(lambda: linux.get_typed_text().count("\n") == expected.count("\n"))  # noqa: B023
            assert linux.get_typed_text() == expected
            if key:
                display.run_client("xdotool", "key", key)
    finally:
        display.run_client("setxkbmap", "-layout", "us", "-option", "")


def test_unmapped_keysyms_are_batched_by_unused_keycode_count():
    layout = {0: (10, False)}
    assert list(x11_typing._split_into_batches([1, 0, 2, 1, 3, 0, 4, 5], layout, max_unmapped=2)) == [
        [1, 0, 2, 1],
        [3, 0, 4],
        [5],
    ]


def test_typing_is_rejected_while_ctrl_is_held(linux, display, monkeypatch):
    monkeypatch.setattr("assistant.desktop.base._MODIFIER_RELEASE_TIMEOUT_SECONDS", 0)
    display.run_client("xdotool", "keydown", "ctrl")
    try:
        with pytest.raises(HarkenError, match="held down"):
            linux.desktop.type_text("q")
    finally:
        display.run_client("xdotool", "keyup", "ctrl")


def test_clipboard_is_empty_for_password_or_image(linux):
    for target in ("x-kde-passwordManagerHint", "image/png"):
        linux.set_clipboard(f"secret {target}", target)
        assert linux.desktop.clipboard() == ""


def test_notification_escapes_body_and_invokes_action_callback(linux):
    clicks = queue.Queue()
    close_notification = linux.desktop.notify("Alarm", "<b>Tom & Jo</b>", {"snooze": "Snooze"}, clicks.put)
    assert linux.notifier.get_calls("Notify")[0][4:6] == ("&lt;b&gt;Tom &amp; Jo&lt;/b&gt;", ["snooze", "Snooze"])
    linux.notifier.emit_signal(*NOTIFICATIONS, "ActionInvoked", "us", (6, "another app's"))
    linux.notifier.emit_signal(*NOTIFICATIONS, "ActionInvoked", "us", (7, "snooze"))
    assert clicks.get(timeout=30) == "snooze"
    close_notification()
    assert linux.notifier.get_calls("CloseNotification") == [(7,)]


def test_hidden_and_corrupt_entries_are_excluded(linux, isolated_home):
    for index, extra_fields in enumerate(
        ["NoDisplay=true", "Hidden=true", "OnlyShowIn=KDE;", "TryExec=no-such-program"]
    ):
        linux.install_app(f"hidden{index}", "Hidden", ["true"], extra_fields)
    (isolated_home / "data" / "applications" / "damaged.desktop").write_bytes(b"\xff\x00 nonsense")
    assert [app.name for app in linux.desktop.apps()] == ["Scribble"]


def test_browser_role_resolves_to_default_browser(linux, isolated_home):
    for name in ("Alpha", "Beta"):
        linux.install_app(name.lower(), name, ["true"], "Categories=Network;WebBrowser;")
    (isolated_home / "config").mkdir(exist_ok=True)
    (isolated_home / "config" / "mimeapps.list").write_text(
        "[Default Applications]\nx-scheme-handler/https=beta.desktop;\n"
    )
    assert [app.name for app in find_apps(linux.desktop.apps(), "the browser")] == ["Beta"]


def test_file_without_handler_is_reported(linux, isolated_home):
    linux.install_fake_program("xdg-open", "exit 3")
    (isolated_home / "data.xyz").touch()
    with pytest.raises(HarkenError, match="No app is set up to open data"):
        linux.desktop.open_file(isolated_home / "data.xyz")


def test_app_launch_failure_is_reported(linux):
    linux.install_app("broken", "Broken", ["no-such-program"])
    with pytest.raises(HarkenError, match="Broken wouldn't start"):
        linux.desktop.open_app(*find_apps(linux.desktop.apps(), "broken"))


def test_child_environment_has_no_trace_of_bundle(monkeypatch):
    monkeypatch.setattr("sys._MEIPASS", "/opt/harken/_internal", raising=False)
    monkeypatch.setattr(
        "os.environ",
        {
            "QT_PLUGIN_PATH": "/opt/harken/_internal/PySide6/Qt/plugins",
            "LD_LIBRARY_PATH": "/opt/harken/_internal:/opt/cuda/lib",
            "_PYI_ARCHIVE_FILE": "/opt/harken/harken",
            "DISPLAY": ":0",
        },
    )
    assert subprocesses.build_child_environment() == {"LD_LIBRARY_PATH": "/opt/cuda/lib", "DISPLAY": ":0"}


def test_split_exec_removes_field_codes():
    line = 'flatpak run --command=x "my app" --file-forwarding @@u %U @@ 100%% #1'
    assert desktop_entries.split_exec(line) == [
        "flatpak",
        "run",
        "--command=x",
        "my app",
        "--file-forwarding",
        "100%",
        "#1",
    ]


@given(st.lists(st.text("ab \"'$`%;é", min_size=1), min_size=1))
def test_exec_line_round_trips_arguments(argv):
    assert desktop_entries.split_exec(desktop_entries.join_exec(argv)) == argv


class TestOnWayland:
    @pytest.fixture(autouse=True)
    def wayland(self, linux, monkeypatch):
        monkeypatch.setenv("WAYLAND_DISPLAY", "no-compositor")

    def test_typing_requests_consent_once_and_reuses_restore_token(self, linux, bus):
        portal = FakePortal(bus, SelectDevices={}, Start={"restore_token": ("s", "again")})
        linux.desktop.type_text("e")
        linux.desktop.type_text("\n")
        strokes = [body[2:] for body in portal.service.get_calls("NotifyKeyboardKeysym")]
        assert strokes == [(XK.XK_e, 1), (XK.XK_e, 0), (XK.XK_Return, 1), (XK.XK_Return, 0)]
        assert len(portal.service.get_calls("Start")) == 1
        with closing(open_desktop()) as second_desktop:
            second_desktop.type_text("a")
        assert portal.service.get_calls("SelectDevices")[1][-1]["restore_token"] == ("s", "again")

    def test_typing_fails_if_consent_is_denied(self, linux, bus):
        portal = FakePortal(bus, SelectDevices={}, Start=None)
        with pytest.raises(HarkenError, match="permission to type"):
            linux.desktop.type_text("a")
        assert not portal.service.get_calls("NotifyKeyboardKeysym")

    def test_non_ascii_text_is_pasted_and_clipboard_is_restored(self, linux, bus, monkeypatch):
        monkeypatch.setattr("assistant.desktop.linux.wayland_clipboard.has_data_control", lambda: False)
        linux.set_clipboard("kept")
        events = []

        def read_clipboard():
            return linux.display.run_client("xclip", "-o", "-selection", "clipboard")

        def record_key(_session, _options, keysym, is_pressed):
            if is_pressed and keysym != XK.XK_Control_L:
                events.append(read_clipboard() if keysym == XK.XK_v else chr(keysym))

        FakePortal(bus, notify_keysym=record_key, SelectDevices={}, Start={})
        linux.desktop.type_text("Zoë and Ærø!")
        assert (events, read_clipboard()) == (["Z", "o", "ë and Ærø", "!"], "kept")

    def test_keys_are_not_sent_to_own_window(self, linux, bus):
        portal = FakePortal(bus, SelectDevices={}, Start={})
        own_window_focused.set()
        try:
            with pytest.raises(HarkenError, match="Click the other one"):
                linux.desktop.press_action(KeyAction.CLOSE_TAB)
        finally:
            own_window_focused.clear()
        assert not portal.service.get_calls("NotifyKeyboardKeysym")
        with pytest.raises(HarkenError, match="doesn't let apps see"):
            linux.desktop.windows.list_windows()

    def test_screenshot_is_retried_interactively_and_moved_out_of_temporary_file(self, linux, bus, isolated_home):
        temporary_path = isolated_home / "My shot.png"
        temporary_path.write_bytes(b"image")
        result = {"uri": ("s", temporary_path.as_uri())}
        FakePortal(bus, Screenshot=lambda options: result if "interactive" in options else FakePortal.FAILED)
        path = linux.desktop.screenshot()
        assert (path.parent, path.read_bytes()) == (isolated_home / "Pictures" / "Screenshots", b"image")

    def test_close_app_requires_quit_action(self, linux, bus):
        linux.install_app("org.example.Jotter", "Jotter", ["true"])
        (app,) = find_apps(linux.desktop.apps(), "jotter")
        with pytest.raises(HarkenError, match="Wayland doesn't let me"):
            linux.desktop.close_app(app)
        jotter = bus.add_service(app.id, List=lambda: ("as", (["about", "quit"],)), Activate=lambda *_: None)
        linux.desktop.close_app(app)
        assert jotter.get_calls("Activate") == [("quit", [], {})]
