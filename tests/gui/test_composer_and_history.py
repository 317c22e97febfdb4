"""Typed input, dropped files, copying, and past conversations."""

import pytest
import soundfile
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from assistant.audio.frames import SAMPLE_RATE
from assistant.events import Route
from tests.support.gui_driver import (
    answer_dialog,
    click_button,
    create_turn_events,
    emit_events,
    find_controls,
    get_saved_transcripts,
    get_visible_text,
    press_keys,
    submit_text,
    wait_for_condition,
    wait_for_text,
)
from tests.support.speech_fixtures import synthesize_speech


@pytest.fixture
def submitted_requests(window, monkeypatch):
    requests = []
    monkeypatch.setattr(window.session.harken, "_post_input", lambda event: requests.append(vars(event).get("request")))
    return requests


def drop_file(window, path):
    """Drop `path` on the message input, which must leave it to the window."""
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    for event_type in (QDragEnterEvent, QDropEvent):
        event = event_type(
            QPointF(5, 5), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        )
        QApplication.sendEvent(window.conversation.composer.text_input.viewport(), event)


def test_shift_enter_adds_line_and_enter_sends_silently_by_default(window, submitted_requests):
    text_input = window.conversation.composer.text_input
    single_line_height = text_input.height()
    press_keys(window, "a", "Shift+Return", "b")
    assert (submitted_requests, text_input.height() > single_line_height) == ([], True)
    press_keys(window, "Return")
    window.session.update_settings("window", speak_typed_replies=True)
    press_keys(window, "c", "Return")
    requests = [(request.transcript, request.is_silent) for request in submitted_requests if request]
    assert (requests, text_input.height()) == ([("a\nb", True), ("c", False)], single_line_height)


def test_reply_is_copied_as_markdown(window):
    emit_events(window, *create_turn_events(1, "Where?", "In **Lisbon**.", Route.CHAT))
    click_button(window, "Copy the reply")
    assert QApplication.clipboard().text() == "In **Lisbon**."


def test_question_waits_for_dropped_document(qtbot, window, tmp_path):
    text_input = window.conversation.composer.text_input
    drop_file(window, tmp_path / "setup.exe")
    submit_text(text_input, "How much is the rent?")
    wait_for_text(qtbot, window, "does not read .exe files")
    assert text_input.toPlainText() == "How much is the rent?"
    (tmp_path / "lease.txt").write_text("The monthly rent is 950 euros, and is due on the third.")
    drop_file(window, tmp_path / "lease.txt")
    qtbot.keyClick(text_input, Qt.Key.Key_Return)
    wait_for_text(qtbot, window, "950 euros")
    qtbot.waitUntil(lambda: bool(find_controls(window, "Open lease.txt")))


def test_dropped_recording_is_transcribed(qtbot, window, tmp_path):
    soundfile.write(tmp_path / "memo.wav", synthesize_speech("Set the volume to forty percent."), SAMPLE_RATE)
    drop_file(window, tmp_path / "memo.wav")
    wait_for_condition(qtbot, lambda: find_controls(window, "Transcribing memo.wav"))
    wait_for_condition(qtbot, lambda: find_controls(window, "Copy the transcript"))
    click_button(window, "Copy the transcript")
    assert "volume" in QApplication.clipboard().text()
    assert not window.conversation.transcript.turns  # The recording is never taken for a command.


def test_past_conversation_is_continued_and_erased(qtbot, window):
    emit_events(window, *create_turn_events(1, "An offsite in Lisbon"))
    window.conversation.start_new_conversation()
    emit_events(window, *create_turn_events(2, "A recipe"))
    page = window.open_page("History")
    wait_for_condition(qtbot, lambda: len(page.rows.matches) == 2)
    press_keys(window, "Down", "Down", "Return")
    wait_for_text(qtbot, page, "An offsite in Lisbon")
    press_keys(window, "Return")
    wait_for_text(qtbot, window.conversation, "An offsite in Lisbon")
    assert "recipe" not in get_visible_text(window)
    emit_events(window, *create_turn_events(3, "And hotels?"))
    window.open_page("History")
    wait_for_condition(qtbot, lambda: [match.turn_count for match in page.rows.matches] == [2, 1])
    press_keys(window, "Down", "Del")
    answer_dialog(page, "Erase")
    assert get_saved_transcripts(qtbot, window) == ["A recipe"]
    wait_for_condition(qtbot, lambda: not window.conversation.transcript.turns)
