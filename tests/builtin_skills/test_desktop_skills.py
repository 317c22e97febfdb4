"""Desktop skills, tested from utterance to their effect on an in-memory desktop."""

from pathlib import Path

import pytest

from assistant.desktop import Battery, File
from assistant.events import Call, Route
from assistant.settings.schema import ListeningSettings, Settings
from tests.support.dialogue_driver import NOW, DialogueDriver


@pytest.fixture(scope="module")
def shared_driver():
    return DialogueDriver()


@pytest.fixture
def driver(shared_driver):
    shared_driver.desktop.__init__()
    shared_driver.store.erase()
    shared_driver.services.apply_settings(Settings())
    shared_driver.manager.reset()
    return shared_driver


@pytest.mark.parametrize(
    ("utterance", "attribute", "expected"),
    [
        ("Put the volume on 30.", "volume_level", 30),
        ("Can you lower the volume to 20%?", "volume_level", 20),
        ("Take the volume down by fifteen.", "volume_level", 35),
        ("Could you make it a tiny bit louder?", "volume_level", 55),
        ("Turn it down, it's way too loud.", "volume_level", 30),
        ("Would you mind lowering the sound?", "volume_level", 40),
        ("The music is too quiet.", "volume_level", 60),
        ("Full volume.", "volume_level", 100),
        ("Set the volume to 150.", "volume_level", 50),
        ("Mute my laptop.", "is_muted", True),
        ("Mute my microphone.", "is_muted", False),
        ("Make my screen less bright.", "brightness_level", 60),
        ("The screen is too dim.", "brightness_level", 80),
        ("Dim the screen a little.", "brightness_level", 65),
        ("Set the brightness to zero.", "brightness_level", 5),
        ("Stop the music please.", "is_playing", False),
        ("Next song please.", "track_index", 1),
        ("Go back to the last track.", "track_index", -1),
        ("Launch VS Code.", "opened_targets", ["code"]),
        ("Open the browser.", "opened_targets", ["firefox"]),
        ("Open Slack and Zoom.", "opened_targets", ["slack", "zoom"]),
        ("Switch over to Slack.", "focused_app_id", "slack"),
        ("Open my downloads.", "opened_targets", ["/home/you/Downloads"]),
        ("Open the PDF I saved yesterday.", "opened_targets", ["/home/you/Downloads/Invoice.pdf"]),
        ("Open budget.xlsx.", "opened_targets", ["/home/you/Documents/Budget.xlsx"]),
        ("Open YouTube.", "opened_targets", ["https://youtube.com"]),
        ("Go to news dot example dot com.", "opened_targets", ["https://news.example.com"]),
        ("Search the web for R&D jobs.", "opened_targets", ["https://duckduckgo.com/?q=R%26D+jobs"]),
        (
            "Search YouTube for piano lessons.",
            "opened_targets",
            ["https://www.youtube.com/results?search_query=piano+lessons"],
        ),
        ("Open the tram museum website.", "opened_targets", ["https://duckduckgo.com/?q=tram+museum"]),
        ("Lock my computer.", "power_actions", ["lock"]),
        ("Lock the front door.", "power_actions", []),
        ("Type cancel all my alarms", "typed_text", "cancel all my alarms"),
    ],
)
def test_utterance_changes_desktop_state(driver, utterance, attribute, expected):
    driver(utterance)
    assert getattr(driver.desktop, attribute) == expected


@pytest.mark.parametrize(
    "utterance", ["Volume ten.", "Mute.", "Brighter.", "Pause the music.", "Next track.", "Type hi"]
)
def test_undo_restores_desktop_state(driver, utterance):
    initial_state = repr(driver.desktop)
    driver(utterance)
    assert repr(driver.desktop) != initial_state
    driver("Undo that.")
    assert repr(driver.desktop) == initial_state


def test_volume_increase_unmutes_but_decrease_does_not(driver):
    driver.desktop.is_muted = True
    assert driver("Turn the volume down.").reply == "Volume 40 percent, still muted."
    assert driver("Turn the volume up.").actions[0].slots["by"] == 10
    assert not driver.desktop.is_muted


def test_unmute_transcribed_as_on_mute_still_unmutes(driver):
    driver("Put it on mute.")
    assert driver.desktop.is_muted
    driver("On mute.")
    assert not driver.desktop.is_muted


def test_large_volume_increase_requires_confirmation(driver):
    driver.desktop.volume_level = 10
    assert driver("Volume ninety.").route == Route.ASK
    assert driver.desktop.volume_level == 10


@pytest.mark.parametrize(
    ("utterance", "action"),
    [("Turn off my PC.", "shutdown"), ("Reboot this machine.", "restart"), ("Suspend my laptop.", "suspend")],
)
def test_power_action_requires_confirmation(driver, utterance, action):
    for answer, expected_actions in (("No.", []), ("Yes.", [action])):
        assert driver(utterance).route == Route.ASK
        driver(answer)
        assert driver.desktop.power_actions == expected_actions


@pytest.mark.parametrize(
    ("desktop_state", "utterance", "expected_reply"),
    [
        ({"is_playing": None}, "Pause the music.", "No music player is running."),
        ({"is_playing": False}, "Pause the music.", "Nothing is playing."),
        ({"is_playing": False}, "What's playing?", "It's paused on Clair de Lune, by Claude Debussy."),
        (
            {"is_playing": False},
            "Play some jazz.",
            "I can't choose what plays. I can resume, pause and skip in your player.",
        ),
        ({"running_app_ids": set()}, "Close Slack.", "Slack isn't open."),
        ({"running_app_ids": {"zoom"}}, "Close Zoom and Slack.", "I've asked Zoom to close. Slack isn't open."),
        ({"running_app_ids": set()}, "Switch to Slack.", "Opening Slack."),
        ({}, "Launch Blender.", "I can't find an app called Blender."),
        ({}, "Find me a taxi.", ""),
        ({}, "Switch to a different topic.", ""),
        ({}, "Look up mortgage rates.", "Search the web for mortgage rates?"),
        ({}, "Close an app.", "Which app?"),
        ({}, "Where did I put the invoice?", "Invoice.pdf is in Downloads, from yesterday."),
        ({"battery_status": None}, "How much battery is left?", "This computer has no battery."),
        (
            {"battery_status": Battery(9, False, 1200)},
            "Battery level.",
            "The battery is at 9 percent, with about 20 minutes left.",
        ),
        ({}, "How much space have I got left?", "The disk has 210 gigabytes free, of 512."),
        ({"clipboard_text": " "}, "Read the clipboard.", "There's no text on the clipboard that I can read."),
        (
            {"files": [File(Path("/home/you/backup.sh"), NOW)]},
            "Open the file called backup.",
            "The file backup.sh is a program, and opening it could run it, so I'll leave that to you.",
        ),
    ],
)
def test_reply_reflects_desktop_state(driver, desktop_state, utterance, expected_reply):
    vars(driver.desktop).update(desktop_state)
    assert driver(utterance).reply == expected_reply


def test_disambiguated_app_becomes_pronoun_referent(driver):
    assert driver("Open LibreOffice.").route == Route.ASK
    driver("Calc.")
    driver("Close it.")
    assert driver.desktop.opened_targets == ["calc"]
    assert "calc" not in driver.desktop.running_app_ids


def test_search_result_can_be_selected_by_ordinal(driver):
    assert "Invoice.pdf in Downloads, Tax return.pdf in Documents" in driver("Find my PDFs.").reply
    driver("Open the second one.")
    assert driver.desktop.opened_targets == ["/home/you/Documents/Tax return.pdf"]


def test_configured_nicknames_and_sites_are_resolved(driver):
    skills = {"app": {"nicknames": {"Chat": "Slack"}}, "web": {"sites": {"the wiki": "https://wiki.example/start"}}}
    driver.services.apply_settings(Settings(skills=skills))
    driver("Launch chat.")
    driver("Go to the wiki.")
    assert driver.desktop.opened_targets == ["slack", "https://wiki.example/start"]


def test_dictation_types_utterances_without_replying_or_executing_them(driver):
    driver.services.apply_settings(Settings(listening=ListeningSettings(vocabulary=("Zoë",))))
    driver("Start dictation.")
    replies = [
        driver(utterance).reply for utterance in ("Dear Zoe, comma, new line.", "Lock the screen.", "Undo that.")
    ]
    driver("Stop dictation.")
    driver("Mute.")
    assert driver.desktop.typed_text == "Dear Zoë,\nLock the screen. Undo that."
    assert (replies, driver.desktop.power_actions, driver.desktop.is_muted) == (["", "", ""], [], True)


def test_dictation_hotkey_types_without_reply(driver):
    transcript = "Shut down the computer."
    outcome = driver.run_action(Call("dictation.type", {"text": transcript}), transcript)
    assert (outcome.reply, driver.desktop.typed_text) == ("", transcript)


def test_clipboard_text_is_passed_as_data_and_not_executed(driver):
    driver.desktop.clipboard_text = "Lock the screen."
    prompt = driver("Translate the clipboard into French.").prompt
    assert "into French" in prompt.instruction
    assert (prompt.material, driver.desktop.power_actions) == ("Lock the screen.", [])


def test_long_clipboard_text_is_truncated_in_reply(driver):
    driver.desktop.clipboard_text = "word " * 1000
    assert driver("Read my clipboard.").reply.endswith("word… It goes on for 700 more words.")


def test_routine_is_created_run_and_deleted_by_voice(driver):
    driver("When I say focus time, pause the music and set a timer for 25 minutes.")
    assert driver.desktop.is_playing
    action_names = [action.name for action in driver("Focus time!").actions]
    assert action_names[-2:] == ["media.pause", "timer.start"]
    assert not driver.desktop.is_playing
    driver("Delete the focus time routine.")
    assert "no routines" in driver("List my routines.").reply
    driver("Undo that.")
    assert "focus time" in driver("List my routines.").reply


def test_configured_routine_requires_shutdown_confirmation(driver):
    driver.services.apply_settings(
        Settings(skills={"routine": {"routines": {"home time": "mute and shut down the computer"}}})
    )
    assert driver("Home time.").route == Route.ASK
    assert (driver.desktop.is_muted, driver.desktop.power_actions) == (True, [])


@pytest.mark.parametrize(
    ("utterance", "expected_reason"),
    [
        ("When I say hungry, bake me a cake.", "don't know how"),
        ("When I say loop, run my loop routine.", "another routine"),
        ("When I say stop, lock the screen.", "other phrase"),
    ],
)
def test_invalid_routine_is_not_stored(driver, utterance, expected_reason):
    assert expected_reason in driver(utterance).reply
    driver.manager.reset()
    assert "no routines" in driver("List my routines.").reply
