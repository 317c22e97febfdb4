"""Teaching and feedback in the real window, with the real assistant."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog

from assistant.app import Assistant
from assistant.events import Route, TurnFinished, TurnResult, TurnStarted, UtteranceIgnored
from assistant.feedback.records import FeedbackStore
from assistant.paths import get_data_directory
from assistant_gui.conversation.turn_view import TurnView
from tests.support.gui_driver import (
    answer_dialog,
    click_button,
    find_controls,
    get_visible_text,
    submit_text,
    wait_for_condition,
    wait_for_text,
)

TEACH_BUTTON_NAME = "Teach what this should do"
MOCK_PARAPHRASES = [  # Mock LLM output; NLU already recognizes some of these.
    "How late has it got?",
    "Where are we in the day?",
    "Time is a thing I wish I knew",
    "I have lost track of time",
    "Today's date escapes me",
    "My watch has stopped telling the time",
]


@pytest.fixture
def window(qtbot, launch_window, monkeypatch):
    """A window with NLU and skills loaded, and no audio."""
    monkeypatch.setattr(Assistant, "start", lambda assistant: assistant.teaching.list_lessons())
    return launch_window()


def run_turn(qtbot, window, trigger):
    def is_turn_finished(event):
        return isinstance(event, TurnFinished)

    with qtbot.waitSignal(
        window.session.event_received, check_params_cb=is_turn_finished, timeout=120_000
    ) as signal_blocker:
        trigger()
    return signal_blocker.args[0].outcome


def send_text(qtbot, window, text):
    window.show_home_page()
    return run_turn(qtbot, window, lambda: submit_text(window.conversation.composer.text_input, text))


def click_when_enabled(qtbot, window, name):
    wait_for_condition(qtbot, lambda: [button for button in find_controls(window, name) if button.isEnabled()])
    click_button(window, name)


def test_lesson_can_be_taught_by_keyboard_listed_and_deleted(qtbot, window):
    assert send_text(qtbot, window, "<b>brew</b> o'clock").intents != ("timer.start",)
    qtbot.keyClick(find_controls(window, TEACH_BUTTON_NAME)[0], Qt.Key.Key_Return)
    text_input = window.shell.focusWidget()
    submit_text(text_input, "wibble the wobble")
    wait_for_text(qtbot, window, "I don't know how to do this")
    text_input.setText("set a tea timer for three minutes")
    wait_for_text(qtbot, window, "Duration: 3 min")
    assert window.session.harken.services.scheduler.get_agenda() == []
    qtbot.keyClick(text_input, Qt.Key.Key_Return)
    wait_for_text(qtbot, window, "Learned.")
    assert run_turn(qtbot, window, lambda: click_button(window, "Do it now")).intents == ("timer.start",)
    assert send_text(qtbot, window, "<b>brew</b> o'clock").intents == ("timer.start",)

    window.open_settings("Lessons")
    wait_for_text(qtbot, window, "<b>brew</b> o'clock")
    click_button(window, "Forget “<b>brew</b> o'clock”")
    wait_for_condition(qtbot, lambda: "brew" not in get_visible_text(window))
    assert window.session.harken.teaching.list_lessons() == []


def test_teaching_panel_handles_false_commands_and_ignored_phrases(qtbot, window):
    assert send_text(qtbot, window, "what time is it in Tokyo").route is Route.COMMAND
    click_button(window, TEACH_BUTTON_NAME)
    click_button(window, "It was no command")
    wait_for_text(qtbot, window, "It is no command.")
    assert send_text(qtbot, window, "what time is it in Tokyo").route is Route.CHAT

    window.session.harken.emit_event(UtteranceIgnored("It was unclear.", "tick tock"))
    wait_for_condition(qtbot, lambda: len(find_controls(window, TEACH_BUTTON_NAME)) == 3)
    click_button(window, TEACH_BUTTON_NAME)
    window.session.harken.emit_event(UtteranceIgnored("A cough."))  # Must not close the open panel.
    QApplication.processEvents()
    submit_text(window.shell.focusWidget(), "what time is it")
    wait_for_text(qtbot, window, "It means “what time is it”.")
    assert send_text(qtbot, window, "tick tock").intents == ("clock.time",)

    click_button(window, TEACH_BUTTON_NAME)
    qtbot.keyClick(window.shell.focusWidget(), Qt.Key.Key_Escape)
    assert not find_controls(window, "What it should do")
    assert window.shell.focusWidget() is window.conversation.composer.text_input


def test_suggestion_is_stored_only_when_accepted(qtbot, window, monkeypatch):
    harken = window.session.harken
    window.open_settings("Skills")
    click_when_enabled(qtbot, window, "Clock settings")
    click_when_enabled(qtbot, window, "Suggest")
    wait_for_condition(qtbot, lambda: find_controls(window, "Suggest"))
    assert "found nothing" not in get_visible_text(window)
    assert get_visible_text(window).count("language model") == 2  # The second is the "no language model" error.
    monkeypatch.setattr("assistant.app.teaching.generate_paraphrases", lambda model, phrases, count: MOCK_PARAPHRASES)
    click_button(window, "Suggest")
    wait_for_text(qtbot, window, "It means")
    assert harken.teaching.list_lessons() == []
    phrase = next(text for text in MOCK_PARAPHRASES if find_controls(window, f"Accept “{text}”"))
    click_button(window, f"Accept “{phrase}”")
    wait_for_condition(qtbot, lambda: find_controls(window, "Learned"))
    assert [lesson.phrase for lesson in harken.teaching.list_lessons()] == [phrase]


def test_response_feedback_is_recorded_exported_and_cleared(qtbot, window, tmp_path):
    def get_feedback_labels():
        return sorted(record.verdict for record in FeedbackStore(window.session.harken.store).get_records().values())

    first_result = send_text(qtbot, window, "Hello")
    click_button(window, "Good reply")
    click_button(window, "Bad reply")
    wait_for_condition(qtbot, lambda: get_feedback_labels() == ["bad"])
    assert not find_controls(window, "Good reply")[0].isChecked()
    second_result = run_turn(qtbot, window, lambda: click_button(window, "Regenerate the reply"))
    assert second_result.reply not in ("", first_result.reply)
    wait_for_condition(qtbot, lambda: len(find_controls(window, "Good reply")) == 2)
    assert len(find_controls(window, "Regenerate the reply")) == 1
    click_button(window, "Rewrite the reply")
    qtbot.keyClicks(window.shell.focusWidget(), "A zqxjkvw walks into a bar.")
    click_button(window, "Save")
    wait_for_condition(qtbot, lambda: "written" in get_feedback_labels())

    window.open_settings("Privacy")
    click_when_enabled(qtbot, window, "Export feedback")
    file_dialog = window.findChild(QFileDialog)
    file_dialog.setDirectory(str(tmp_path))
    file_dialog.accept()
    wait_for_text(qtbot, window, "Exported")
    pairs = [json.loads(line) for line in (tmp_path / "preferences.jsonl").read_text().splitlines()]
    preference_pairs = {(pair["chosen"][0]["content"], pair["rejected"][0]["content"]) for pair in pairs}
    assert ("A zqxjkvw walks into a bar.", first_result.reply) in preference_pairs
    click_button(window, "Clear feedback")
    answer_dialog(window, "Clear")
    wait_for_text(qtbot, window, "None yet.")
    assert get_feedback_labels() == []
    assert not any(b"qxjkvw" in path.read_bytes() for path in get_data_directory().glob("*.db*"))


@pytest.mark.parametrize("is_sensitive", [False, True])
def test_history_turn_offers_text_actions_only_if_not_redacted(qtbot, window, is_sensitive):
    wait_for_condition(qtbot, lambda: window.session.harken.services)
    outcome = TurnResult("My code is 4410", Route.CHAT, "Noted.", sensitive=is_sensitive)
    window.session.harken.emit_event(TurnStarted(1, outcome.heard))
    window.session.harken.emit_event(TurnFinished(1, outcome))
    text_actions = {TEACH_BUTTON_NAME, "Good reply"}
    wait_for_condition(qtbot, lambda: text_actions <= get_button_names(window))  # The live turn is not redacted.
    window.show_page(window.history)
    wait_for_condition(qtbot, lambda: window.history.rows.matches)
    window.history.open_conversation(0)
    wait_for_text(qtbot, window.history, "Private request" if is_sensitive else outcome.heard)
    button_names = get_button_names(window.history.findChild(TurnView))
    assert button_names == {"Details", "Erase this turn"} if is_sensitive else button_names > text_actions


def get_button_names(root):
    return {button.accessibleName() for button in root.findChildren(QAbstractButton) if button.isVisible()}


def test_clearing_history_also_clears_feedback(qtbot, window):
    send_text(qtbot, window, "I feel zqxjkvw today")
    click_button(window, "Good reply")
    feedback = FeedbackStore(window.session.harken.store)
    wait_for_condition(qtbot, feedback.get_records)
    window.show_page(window.history)
    click_button(window, "Clear the history")
    answer_dialog(window, "Clear")
    wait_for_condition(qtbot, lambda: not feedback.get_records())
    wait_for_text(qtbot, window, "will be kept here")
    send_text(qtbot, window, "Hello")
    click_button(window, "Good reply")
    wait_for_condition(qtbot, feedback.get_records)
    assert not any(
        b"qxjkvw" in path.read_bytes() for path in get_data_directory().iterdir() if path.suffix in (".db", ".sqlite3")
    )
