import queue
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from Xlib import XK

from assistant.desktop import APP_ID, macos, windows
from assistant.desktop.chord import KEYS, MODIFIERS
from assistant.desktop.hotkeys import Chord, bind_hotkeys
from assistant.desktop.hotkeys.macos import MacHotkeys
from assistant.desktop.hotkeys.windows import WindowsHotkeys
from assistant.desktop.linux.virtual_keyboard import VirtualKeyboard
from assistant.errors import HarkenError
from tests.desktop.environments.fake_platforms import FakeLibrary
from tests.desktop.environments.portal import FakePortal
from tests.support.private_dbus import FakeMethodError
from tests.support.virtual_sound_card import wait_until

BINDINGS = {"talk": "Ctrl+Alt+Space", "dictation": "Ctrl+Alt+D"}
TAP_EVENTS = ["+talk", "-talk"]


@pytest.fixture
def events():
    return []


@pytest.fixture
def handlers(events):
    return (lambda name: events.append(f"+{name}")), (lambda name: events.append(f"-{name}"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" alt + CONTROL + space ", "Ctrl+Alt+Space"),
        ("Meta+d", "Super+D"),
        ("f9", "F9"),
        ("Ctrl+Page Up", "Ctrl+PageUp"),
    ],
)
def test_chord_parsing_normalizes_case_order_and_aliases(text, expected):
    assert str(Chord.parse(text)) == expected


@pytest.mark.parametrize("text", ["Ctrl+", "Ctrl+Alt", "Hyper+X", "A+B", "Space", "Shift+A"])
def test_invalid_chords_and_typing_keys_are_rejected(text):
    with pytest.raises(HarkenError):
        Chord.parse_hotkey(text)


@given(st.permutations(MODIFIERS), st.sampled_from(sorted(KEYS)))
def test_every_chord_round_trips_and_has_x11_keysym(modifiers, name):
    chord = Chord.parse("+".join([*modifiers[:2], name]))
    assert Chord.parse(str(chord)) == chord
    assert XK.string_to_keysym(chord.key.keysym)


def test_held_hotkey_emits_one_press_and_is_hidden_from_focused_app(linux, display, handlers, events):
    linux.desktop.open_app(*linux.desktop.apps())
    assert wait_until(linux.is_app_focused)
    with closing(bind_hotkeys({"talk": "Alt+K"}, *handlers)):
        display.run_client("xdotool", "keydown", "alt+k")
        assert wait_until(lambda: events)
        time.sleep(0.8)  # Longer than the auto-repeat delay.
        display.run_client("xdotool", "keyup", "alt")
        time.sleep(0.1)
        assert events == ["+talk"]
        display.run_client("xdotool", "keyup", "k", "key", "x")
        assert wait_until(linux.get_typed_text)
        assert wait_until(lambda: events == TAP_EVENTS)
    display.run_client("xdotool", "key", "k")
    assert wait_until(lambda: linux.get_typed_text() == "xk")


def test_text_is_typed_while_unblocked_hotkey_is_held(linux, display, events):
    linux.desktop.open_app(*linux.desktop.apps())
    assert wait_until(linux.is_app_focused)
    hotkeys = bind_hotkeys(
        {"dictation": "Ctrl+Alt+D"}, lambda _: events.append(hotkeys.unblock_typing()), events.append
    )
    with closing(hotkeys):
        display.run_client("xdotool", "keydown", "ctrl+alt+d")
        assert wait_until(lambda: events)
        time.sleep(0.8)  # Longer than the auto-repeat delay.
        linux.desktop.type_text("Dad added")
        assert wait_until(lambda: linux.get_typed_text() == "Dad added")
        assert events == [True]
        display.run_client("xdotool", "keyup", "ctrl+alt+d")
        assert wait_until(lambda: events == [True, "dictation"])


@pytest.mark.parametrize("user_input", [("key", "Left"), ("click", "1")])
def test_user_input_other_than_hotkey_prevents_erasing(linux, display, handlers, user_input):
    linux.desktop.open_app(*linux.desktop.apps())
    assert wait_until(linux.is_app_focused)
    display.run_client("xdotool", "getactivewindow", "mousemove", "--window", "%1", "50", "50")
    with closing(bind_hotkeys({"dictation": "Ctrl+Alt+D"}, *handlers)):
        linux.desktop.type_text("word")
        display.run_client("xdotool", "key", "ctrl+alt+d")
        assert linux.desktop.just_typed() == "word"
        display.run_client("xdotool", *user_input)
        assert linux.desktop.just_typed() == ""


def test_x11_hotkeys_work_with_the_lock_keys_on(display, handlers, events):
    with closing(bind_hotkeys(BINDINGS, *handlers)) as hotkeys:
        display.run_client(
            "xdotool", "key", "Num_Lock", "ctrl+alt+space", "Caps_Lock", "ctrl+alt+d", "Caps_Lock", "Num_Lock"
        )
        assert wait_until(lambda: events == [*TAP_EVENTS, "+dictation", "-dictation"])
        assert hotkeys.description == "Ctrl+Alt+Space (talk), Ctrl+Alt+D (dictation)"


def test_conflicting_hotkey_is_reported_and_available_after_close(display, handlers):
    with (
        closing(bind_hotkeys({"other": "Ctrl+Alt+Space"}, print, print)),
        closing(bind_hotkeys(BINDINGS, *handlers)) as hotkeys,
    ):
        assert hotkeys.binding_errors == [
            "Ctrl+Alt+Space is taken by another app. Choose another hotkey in the settings."
        ]
        assert list(hotkeys.active_bindings) == ["dictation"]
    with closing(bind_hotkeys(BINDINGS, *handlers)) as hotkeys:
        assert hotkeys.binding_errors == []


def test_invalid_hotkey_does_not_block_other_hotkeys(display, handlers):
    with closing(bind_hotkeys({"a": "Ctrl+Banana", "b": "F9", "c": "f9", "d": ""}, *handlers)) as hotkeys:
        assert (hotkeys.active_bindings, len(hotkeys.binding_errors)) == ({"b": "F9"}, 2)


def test_portal_reports_press_and_release(bus, monkeypatch, handlers, events):
    monkeypatch.setenv("WAYLAND_DISPLAY", "no-compositor")
    granted = [("talk", {"trigger_description": ("s", "Super+V")})]
    portal = FakePortal(bus, BindShortcuts={"shortcuts": ("a(sa{sv})", granted)})
    with closing(bind_hotkeys(BINDINGS, *handlers)) as hotkeys:
        portal.emit_shortcut_signal("Activated", "dictation", session="/another/app")
        for member in ("Activated", "Activated", "Deactivated", "Activated"):
            portal.emit_shortcut_signal(member, "talk")
        assert wait_until(lambda: events == [*TAP_EVENTS, "+talk"])
    assert events == TAP_EVENTS * 2  # `close` releases the held key.
    assert portal.service.calls[0] == ("Register", (APP_ID, {}))
    assert portal.service.get_calls("BindShortcuts")[0][1][0][1]["preferred_trigger"] == ("s", "CTRL+ALT+space")
    assert hotkeys.active_bindings == {"talk": "Super+V"}
    assert "Ctrl+Alt+D" in hotkeys.binding_errors[0]


@pytest.fixture
def portal_environment(monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "no-compositor")
    # Under CPU load, the gap between two activations can exceed the default and count as a release.
    monkeypatch.setattr("assistant.desktop.hotkeys.wayland._NEXT_REPEAT_TIMEOUT_SECONDS", 1.0)


@pytest.mark.parametrize(("activation_count", "was_tapped"), [(1, True), (5, False)])
def test_gnome_hotkey_is_released_without_deactivated_signal(
    bus, monkeypatch, portal_environment, handlers, events, activation_count, was_tapped
):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "GNOME")
    portal = FakePortal(bus, BindShortcuts={})
    with closing(bind_hotkeys(BINDINGS, *handlers)) as hotkeys:
        for _ in range(activation_count):
            portal.emit_shortcut_signal("Activated", "talk-ctrl-alt-space")
        assert wait_until(lambda: events == TAP_EVENTS)
        assert hotkeys.was_tapped == was_tapped


def test_shortcut_id_changes_with_chord_and_is_shown_if_desktop_reports_no_keys(bus, portal_environment, handlers):
    shortcuts = [("talk-super-v", {"trigger_description": ("s", "")})]
    portal = FakePortal(bus, BindShortcuts={"shortcuts": ("a(sa{sv})", shortcuts)})
    with closing(bind_hotkeys({"talk": "Super+V"}, *handlers)) as hotkeys:
        assert portal.service.get_calls("BindShortcuts")[0][1][0][0] == "talk-super-v"
        assert f"{APP_ID}:talk-super-v" in hotkeys.description
        assert hotkeys.binding_errors == []


def test_refused_registration_installs_desktop_entry_and_is_reported_if_it_persists(
    bus, portal_environment, isolated_home, handlers
):
    def refuse_registration(*_):
        raise FakeMethodError("org.freedesktop.portal.Error.Failed", "App info not found")

    portal = FakePortal(bus, register=refuse_registration, CreateSession=None)
    with pytest.raises(HarkenError, match="App info not found"):
        bind_hotkeys(BINDINGS, *handlers)
    assert len(portal.service.get_calls("Register")) == 2
    assert "NoDisplay=true" in (isolated_home / "data" / "applications" / f"{APP_ID}.desktop").read_text()


def test_sway_hotkey_survives_reload_and_never_replaces_configured_binding(sway, handlers, events):
    bindings = {"talk": "Ctrl+Alt+Space", "dictation": "Super+Enter"}
    with closing(bind_hotkeys(bindings, *handlers)) as hotkeys, closing(VirtualKeyboard()) as keyboard:
        assert "Super+Enter is taken" in hotkeys.binding_errors[0]
        assert keyboard.connect()
        keyboard.press_chords([Chord.parse(bindings["talk"])])
        assert wait_until(lambda: events == TAP_EVENTS)
        sway.run_client("swaymsg", "reload")
        assert wait_until(lambda: keyboard.press_chords([Chord.parse(bindings["talk"])]) or len(events) >= 4)


def test_wayland_without_portal_suggests_ptt_command(bus, monkeypatch, handlers):
    monkeypatch.setenv("WAYLAND_DISPLAY", "no-compositor")
    with pytest.raises(HarkenError, match="harken ptt"):
        bind_hotkeys(BINDINGS, *handlers)


def test_windows_polls_key_until_release(monkeypatch, handlers, events):
    messages, registered, pressed_keys = queue.Queue(), {}, {0x20}

    def get_message(message, *_):
        message.contents.message, message.contents.wParam = messages.get()
        return message.contents.message != 0x12

    user32 = FakeLibrary(
        PeekMessageW=lambda *_: 0,
        RegisterHotKey=lambda _, number, mask, key: key == 0x20 and registered.setdefault(number, mask),
        UnregisterHotKey=lambda _, number: registered.pop(number, None),
        GetMessageW=get_message,
        PostThreadMessageW=lambda _, kind, *__: messages.put((kind, 0)),
        GetAsyncKeyState=lambda key: -0x8000 if key in pressed_keys else 0,
    )
    monkeypatch.setattr(windows.native, "load_dll", lambda _: user32)
    with closing(WindowsHotkeys(BINDINGS, *handlers)) as hotkeys:
        assert registered == {1: 0x4003}
        assert "Ctrl+Alt+D is taken" in hotkeys.binding_errors[0]
        messages.put((0x312, 1))
        assert wait_until(lambda: events == ["+talk"])
        pressed_keys.clear()
        assert wait_until(lambda: events == TAP_EVENTS)
    assert wait_until(lambda: not registered)


def test_macos_reports_press_and_release_through_carbon(monkeypatch, handlers, events):
    callbacks, registered = [], {}

    def register_hotkey(key, mask, hotkey_id, *_):
        registered[key, mask] = hotkey_id
        return 0 if key == 49 else -9878

    carbon = FakeLibrary(
        GetApplicationEventTarget=lambda: 1,
        InstallEventHandler=lambda _, callback, *__: callbacks.append(callback),
        RegisterEventHotKey=register_hotkey,
        GetEventParameter=lambda *arguments: arguments[-1].__setitem__(0, registered[49, 0x1800]),
        GetEventKind=lambda event: event.value,
        UnregisterEventHotKey=lambda _: None,
        RemoveEventHandler=lambda _: callbacks.clear(),
    )
    monkeypatch.setattr(macos.native, "load_framework", lambda _: carbon)
    with closing(MacHotkeys(BINDINGS, *handlers)) as hotkeys:
        assert list(registered) == [(49, 0x1800), (2, 0x1800)]
        assert "Ctrl+Alt+D is taken" in hotkeys.binding_errors[0]
        for kind in (5, 6):
            callbacks[0](None, kind, None)
        assert events == TAP_EVENTS
    assert not callbacks
