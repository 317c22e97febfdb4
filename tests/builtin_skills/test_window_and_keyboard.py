"""The window and keyboard skills, tested from utterance to their effect on an in-memory desktop."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.desktop import Chord, KeyAction, Window
from assistant.events import Call, Route
from assistant.language.en.keyboard_grammar import ACTION_PATTERNS, parse_chords
from tests.support.dialogue_driver import get_shared_driver

OWN_WINDOW = Window("own", "Harken", ("python",), os.getpid())


@pytest.fixture
def driver():
    return get_shared_driver()


def get_window_ids(driver):
    return [window.id for window in driver.desktop.windows.list_windows()]


@pytest.mark.parametrize(
    ("utterance", "expected_keys"),
    [
        ("Press Control-Shift-T.", ["Ctrl+Shift+T"]),
        ("Ctrl+S", ["Ctrl+S"]),
        ("Do a control shift Z.", ["Ctrl+Shift+Z"]),
        ("Hit the down arrow three times.", ["Down"] * 3),
        ("Press control A and then delete.", ["Ctrl+A", "Delete"]),
        ("Could you press the Windows key?", ["Super"]),
        ("Next tab.", ["Ctrl+PageDown"]),
        ("Skip to the next tab.", ["Ctrl+PageDown"]),
        ("Go back one tab.", ["Ctrl+PageUp"]),
        ("Close this tab, please.", ["Ctrl+W"]),
        ("Reopen the tab I just closed.", ["Ctrl+Shift+T"]),
        ("Copy the selected text.", ["Ctrl+C"]),
        ("Paste it here.", ["Ctrl+V"]),
        ("Save this file.", ["Ctrl+S"]),
        ("Scroll down a bit.", ["PageDown"]),
        ("Press tab 500 times.", []),
        ("Don't press enter.", []),
        ("She pressed enter.", []),
        ("Press on regardless.", []),
        ("Save the whales.", []),
        ("Print my shopping list.", []),
        ("Enter.", []),
    ],
)
def test_request_presses_keys(driver, utterance, expected_keys):
    driver(utterance)
    assert (driver.desktop.pressed_keys, driver.desktop.track_index) == (expected_keys, 0)


def test_action_reports_its_name_and_is_undone_only_in_same_window(driver):
    assert driver("Close the tab.").actions[0].slots["keys"] == "close_tab"
    driver("Undo that.")
    driver("Next tab.")
    driver.desktop.windows.focus_window(driver.desktop.windows.list_windows()[1])
    assert "Another window" in driver("Undo that.").reply
    assert driver.desktop.pressed_keys == ["Ctrl+W", "Ctrl+Shift+T", "Ctrl+PageDown"]


def test_call_accepts_chord_or_action_name(driver):
    for keys in ("Alt+F4", "previous_tab"):
        driver.run_action(Call("keyboard.press", {"keys": keys}))
    assert driver.desktop.pressed_keys == ["Alt+F4", "Ctrl+PageUp"]


@pytest.mark.parametrize(
    "utterance",
    ["Press shift delete.", "Close all the other tabs.", "Close all my windows.", "Close the window, it's freezing."],
)
def test_inexact_or_dangerous_request_has_no_effect(driver, utterance):
    window_ids = get_window_ids(driver)
    assert not driver(utterance).actions
    assert (driver.desktop.pressed_keys, get_window_ids(driver)) == ([], window_ids)


@pytest.mark.parametrize(
    ("utterance", "attribute", "expected"),
    [
        ("Maximize this window.", "layouts", {"firefox": "maximized"}),
        ("Make the terminal full screen.", "layouts", {"terminal": "maximized"}),
        ("Snap Slack to the right.", "layouts", {"slack": "right"}),
        ("Put the budget window in the top left corner.", "layouts", {"calc": "top_left"}),
        ("Send this to the third workspace.", "workspaces", {"firefox": 3}),
        ("Move Spotify to the next desktop.", "workspaces", {"spotify": 2}),
        ("Go to workspace four.", "current_workspace", 4),
        ("Maximize your profits.", "layouts", {}),
    ],
)
def test_request_arranges_window(driver, utterance, attribute, expected):
    driver(utterance)
    assert getattr(driver.desktop.windows, attribute) == expected


def test_windows_are_listed_focused_minimized_and_restored(driver):
    assert driver("What windows are open?").reply.startswith("You have 21 windows open: Firefox, Google Chrome")
    driver("Switch to the quarterly report window.")
    assert driver("Which window is this?").reply == "This is Quarterly report.docx, in LibreOffice Writer."
    assert driver("Minimise it.").reply == "Minimised LibreOffice Writer."
    assert get_window_ids(driver)[0] == "firefox"
    driver("Bring it back.")
    assert get_window_ids(driver)[0] == "writer"


def test_request_typed_in_own_window_acts_on_previous_window(driver):
    windows = driver.desktop.windows
    windows.open_windows.insert(0, OWN_WINDOW)
    assert driver("Close this window.").reply == "I've asked the Firefox window to close."
    assert get_window_ids(driver)[:2] == ["own", "google-chrome"]
    driver("Press enter.")
    assert (windows.get_focused_window().id, driver.desktop.pressed_keys) == ("google-chrome", ["Enter"])
    windows.open_windows[:] = [OWN_WINDOW]
    assert driver("Paste.").reply == "No other window is open."


def test_closing_one_of_several_windows_of_an_app_asks_which(driver):
    driver.desktop.windows.open_windows.append(Window("second", "build log - Terminal", ("terminal",)))
    assert driver("Close the terminal window.").route is Route.ASK
    driver("The build log.")
    assert {"terminal", "second"} & set(get_window_ids(driver)) == {"terminal"}


def test_relative_clause_does_not_refer_to_earlier_window(driver):
    driver("Minimise Slack.")
    assert driver("Close the window that's in front.").reply == "I've asked the Firefox window to close."


def test_every_action_has_a_pattern():
    assert set(ACTION_PATTERNS) == set(KeyAction)


@given(
    st.lists(
        st.sampled_from(
            [
                "control",
                "alt",
                "+",
                "plus",
                "f",
                "4",
                "five",
                "page",
                "up",
                "the",
                "key",
                "and",
                "then",
                "see",
                "é",
                "²",
                "99",
                "-",
            ]
        )
    )
)
def test_parsed_chords_are_valid(words):
    assert all(Chord.parse(chord) for chord in parse_chords(" ".join(words)) or ())
