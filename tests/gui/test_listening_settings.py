import contextlib

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from assistant.app import Assistant
from assistant.app.voice_enrollment import get_profile_path
from assistant.listening.voice_profile import SpeechTimer, VoiceProfile
from tests.support.gui_driver import click_button, find_controls, wait_for_condition, wait_for_text


def test_wake_word_can_be_chosen_or_typed(qtbot, window):
    window.open_settings("Listening")
    wait_for_condition(qtbot, lambda: find_controls(window, "Wake word", QComboBox))
    (combo_box,) = find_controls(window, "Wake word", QComboBox)
    for text, expected in (("Okay Jeeves", "Okay Jeeves"), ("Alexa", "alexa")):
        combo_box.lineEdit().selectAll()
        qtbot.keyClicks(combo_box, text)
        qtbot.keyClick(combo_box, Qt.Key.Key_Return)
        wait_for_condition(qtbot, lambda expected=expected: window.session.settings.listening.wake_word == expected)


def test_voice_is_enrolled_unless_cancelled_and_can_be_erased(qtbot, window, monkeypatch):
    speech_seconds = 0
    monkeypatch.setattr(Assistant, "record_microphone", lambda _: contextlib.nullcontext(list))
    monkeypatch.setattr(SpeechTimer, "update", lambda *_: speech_seconds)
    monkeypatch.setattr(VoiceProfile, "enroll", lambda *_: VoiceProfile([0.0]))
    window.open_settings("Listening")
    wait_for_text(qtbot, window, "Read a short text")
    click_button(window, "Enrol your voice")
    wait_for_text(qtbot, window, "Read this aloud")
    click_button(window, "Cancel the enrolment")
    wait_for_text(qtbot, window, "Read a short text")
    assert not get_profile_path().exists()
    speech_seconds = 20
    click_button(window, "Enrol your voice")
    wait_for_text(qtbot, window, "Your voice is enrolled")
    click_button(window, "Erase your voice")
    wait_for_text(qtbot, window, "Read a short text")
    assert not get_profile_path().exists()
