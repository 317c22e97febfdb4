"""The window's handling of the assistant's events."""

from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QAbstractButton, QApplication, QSystemTrayIcon, QWidget

from assistant.events import (
    Action,
    AssistantState,
    InterimTranscript,
    NetworkRequestSent,
    Notice,
    ResponseUpdated,
    Route,
    Scheduled,
    StateChanged,
    TurnFinished,
    TurnResult,
    TurnStarted,
    UtteranceIgnored,
)
from assistant.paths import get_data_directory
from assistant.settings import toml_file
from assistant.settings.schema import PrivacySettings
from assistant.text.limits import MAX_TEXT_CHARS
from assistant_gui import theme
from assistant_gui.conversation.transcript import MAX_VISIBLE_ENTRIES
from assistant_gui.main_window import Shell
from assistant_gui.settings.page import SettingsPage
from assistant_gui.widgets.layouts import CachedHeightWidget
from assistant_models import ModelStore
from tests.support import models
from tests.support.fake_model_hub import FakeModelHub
from tests.support.full_disk import simulate_full_disk
from tests.support.gui_driver import (
    answer_dialog,
    click_button,
    create_turn_events,
    emit_events,
    find_controls,
    get_saved_transcripts,
    get_visible_text,
    press_keys,
    wait_for_condition,
    wait_for_text,
)


def test_streamed_reply_stays_visible_after_interruption(window):
    emit_events(window, InterimTranscript("tell me"))
    assert "tell me" in get_visible_text(window)
    emit_events(
        window,
        TurnStarted(1, "Tell me more"),
        ResponseUpdated(1, TurnResult("Tell me more", Route.CHAT, "One. **Two.**")),
    )
    assert "One. Two." in get_visible_text(window)
    emit_events(
        window, TurnFinished(1, TurnResult("Tell me more", Route.CHAT, "One. **Two.**"), True, {"transcribe": 108})
    )
    assert "One. Two." in get_visible_text(window)
    assert "Interrupted" in get_visible_text(window)
    click_button(window, "Details")
    QApplication.processEvents()
    assert "108 ms" in get_visible_text(window)


def get_marked_text(root):
    document = find_controls(root, "Harken said")[-1].document()
    cursor, marked_text = QTextCursor(document), ""
    while cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor):
        if cursor.charFormat().foreground().color() == theme.get_color("muted"):
            marked_text += cursor.selectedText()
        cursor.clearSelection()
    return " ".join(marked_text.split())


@pytest.mark.parametrize(
    ("route", "spoken", "unspoken", "expected"),
    [
        (Route.COMMAND, "2 * 3 😀😀 ", "is * 6.", "is * 6."),
        (Route.CHAT, "One. **Two ", "three.** Four.", "three. Four."),
        (Route.CHAT, "Try:\n\n- **Tea.**\n", "- Milk.\n- Rice.", "Milk. Rice."),
        (Route.CHAT, "", "# All of it", "All of it"),
    ],
)
def test_unspoken_suffix_is_marked_in_either_theme(window, route, spoken, unspoken, expected):
    started, updated, finished = create_turn_events(1, "Tell me", spoken + unspoken, route)
    emit_events(window, started, updated, TurnFinished(1, finished.outcome, True, unspoken=unspoken))
    assert (get_marked_text(window), "not spoken" in get_visible_text(window)) == (expected, True)
    theme.apply_theme("dark")
    QApplication.processEvents()
    assert get_marked_text(window) == expected


def test_unspoken_suffix_is_marked_in_history_and_export(qtbot, window, tmp_path):
    started, _, finished = create_turn_events(1, "Count", "One. Two.", Route.CHAT)
    emit_events(window, started, TurnFinished(1, finished.outcome, True, unspoken="Two."))
    assert get_saved_transcripts(qtbot, window) == ["Count"]
    click_button(window, "History (Ctrl+H)")
    page = window.history
    wait_for_condition(qtbot, lambda: page.rows.matches)
    page.open_conversation(0)
    wait_for_text(qtbot, page, "One. Two.")
    assert get_marked_text(page) == "Two."
    export_counts = []
    window.history_controller.submit_query(
        lambda history: history.export_turns(tmp_path / "history.txt"), export_counts.append
    )
    wait_for_condition(qtbot, lambda: export_counts)
    assert "Harken: One. [not spoken: Two.] (interrupted)" in (tmp_path / "history.txt").read_text()


def test_markup_is_displayed_literally(window):
    text = "<b>2 * 3 * 4</b> & _more_"
    emit_events(
        window,
        *create_turn_events(1, text, text, actions=(Action("note.add", {"text": text}),)),
        Notice(text),
        UtteranceIgnored("No.", text),
    )
    assert get_visible_text(window).count(text) == 5


def test_option_buttons_are_hidden_on_next_turn(window, monkeypatch):
    sent_texts = []
    monkeypatch.setattr(window.session.harken, "send_text", sent_texts.append)
    emit_events(window, *create_turn_events(1, "Shut down", route=Route.ASK, options=("yes", "no")))
    click_button(window, "No")
    assert sent_texts == ["no"]
    emit_events(window, *create_turn_events(2, "no"))
    assert not find_controls(window, "Yes")


def test_spoken_undo_marks_latest_matching_action(window):
    for turn_id in (1, 2):
        emit_events(
            window, *create_turn_events(turn_id, "Mute", actions=(Action("volume.mute", {}),), undo_token=turn_id)
        )
    emit_events(window, *create_turn_events(3, "Undo that", undone=("volume.mute",)))
    assert [view.undone for view in window.conversation.transcript.turns.values()] == [False, True, False]


def test_amended_turn_replaces_original_in_transcript_and_history(qtbot, window):
    emit_events(
        window, *create_turn_events(1, "Add milk"), *create_turn_events(2, "Add cream and eggs", replaced_turn=1)
    )
    assert "milk" not in get_visible_text(window.conversation.transcript)
    assert get_saved_transcripts(qtbot, window) == ["Add cream and eggs"]


def test_sensitive_turn_is_recorded_without_its_text(qtbot, window):
    emit_events(window, *create_turn_events(1, "Forget that my code is zqxjkvw", sensitive=True))
    assert get_saved_transcripts(qtbot, window) == ["Private request"]
    assert b"qxjkvw" not in read_data_files()


def read_data_files():
    return b"".join(path.read_bytes() for path in get_data_directory().rglob("*") if path.is_file())


def test_disabling_history_erases_it_after_confirmation(qtbot, window):
    emit_events(window, *create_turn_events(1, "My code is zqxjkvw"))
    window.open_settings("Privacy")
    wait_for_condition(qtbot, lambda: find_controls(window, "Keep history"))
    click_button(window, "Keep history")
    answer_dialog(window, "Cancel")
    assert find_controls(window, "Keep history")[0].isChecked()
    assert get_saved_transcripts(qtbot, window) == ["My code is zqxjkvw"]
    assert b"qxjkvw" in read_data_files()
    click_button(window, "Keep history")
    answer_dialog(window, "Switch off and erase")
    emit_events(window, *create_turn_events(2, "It is still zqxjkvw"))
    assert get_saved_transcripts(qtbot, window) == []
    assert b"qxjkvw" not in read_data_files()
    assert not toml_file.load()[0].privacy.keep_history


def test_history_disabled_in_settings_file_is_erased_at_startup(qtbot, window, launch_window):
    emit_events(window, *create_turn_events(1, "My code is zqxjkvw"))
    settings = window.session.settings
    toml_file.save(settings, settings.model_copy(update={"privacy": PrivacySettings(keep_history=False)}))
    assert get_saved_transcripts(qtbot, launch_window()) == []
    assert b"qxjkvw" not in read_data_files()


def test_clearing_history_removes_turn_from_disk_and_page(qtbot, window):
    def get_first_row_transcript():
        window.show_page(window.history)
        wait_for_condition(qtbot, lambda: window.history.rows.matches and window.history.rows.describe_row(0))
        return window.history.rows.describe_row(0).title

    emit_events(window, *create_turn_events(1, "My code is zqxjkvw"))
    assert get_first_row_transcript() == "My code is zqxjkvw"
    window.open_settings("Privacy")
    wait_for_condition(qtbot, lambda: find_controls(window, "Clear the history"))
    click_button(window, "Clear the history")
    answer_dialog(window, "Clear")
    emit_events(window, *create_turn_events(2, "Hello"))
    assert get_first_row_transcript() == "Hello"
    assert b"qxjkvw" not in read_data_files()


def test_save_is_retried_after_disk_full_error(qtbot, window):
    assert get_saved_transcripts(qtbot, window) == []
    with simulate_full_disk():
        emit_events(window, *create_turn_events(1, "First"))
        wait_for_text(qtbot, window, "The history could not be saved")
    emit_events(window, *create_turn_events(2, "Second"))
    assert get_saved_transcripts(qtbot, window) == ["First", "Second"]


def test_corrupt_history_is_reported_and_turn_is_saved(qtbot, window):
    (get_data_directory() / "history.sqlite3").write_bytes(b"rubbish" * 1000)
    emit_events(window, *create_turn_events(1, "Hello"))
    wait_for_text(qtbot, window, "history.sqlite3.damaged-")
    assert get_saved_transcripts(qtbot, window) == ["Hello"]


def test_text_over_length_limit_is_not_sent(qtbot, window, monkeypatch):
    sent_texts, text_input = [], window.conversation.composer.text_input
    monkeypatch.setattr(window.session.harken, "send_text", lambda text, attachment: sent_texts.append(text))
    text_input.setPlainText("a" * 50_000)
    qtbot.keyClick(text_input, Qt.Key.Key_Return)
    assert (len(text_input.toPlainText()), sent_texts) == (50_000, [])
    assert "10,000 characters" in get_visible_text(window)
    text_input.setPlainText("a" * MAX_TEXT_CHARS)
    qtbot.keyClick(text_input, Qt.Key.Key_Return)
    assert (text_input.toPlainText(), sent_texts) == ("", ["a" * MAX_TEXT_CHARS])


@pytest.mark.parametrize("has_tray", [True, False])
def test_hidden_start_shows_window_only_without_tray(qtbot, monkeypatch, has_tray):
    tray_queries = []
    monkeypatch.setattr("assistant_gui.main_window.TRAY_TIMEOUT_MS", 0)
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: tray_queries.append(True) or has_tray)
    qtbot.addWidget(shell := Shell())
    shell.start_hidden()
    wait_for_condition(qtbot, lambda: tray_queries)
    assert shell.isVisible() is not has_tray


def test_long_conversation_caps_widgets_and_records_all_turns(qtbot, window):
    emit_events(
        window,
        *(
            event
            for turn_id in range(MAX_VISIBLE_ENTRIES + 5)
            for event in create_turn_events(turn_id, f"Turn {turn_id}")
        ),
    )
    assert len(window.conversation.transcript.turns) == MAX_VISIBLE_ENTRIES
    assert len(get_saved_transcripts(qtbot, window)) == MAX_VISIBLE_ENTRIES + 5
    click_button(window, "History (Ctrl+H)")
    wait_for_condition(qtbot, lambda: window.history.rows.matches)
    press_keys(window, "Down", "Return")
    wait_for_text(qtbot, window.history, f"Turn {MAX_VISIBLE_ENTRIES + 4}")
    click_button(window, "Earlier turns")
    wait_for_text(qtbot, window.history, f"Turn {MAX_VISIBLE_ENTRIES}")


def test_large_agenda_is_paginated_and_height_limited(qtbot, window, monkeypatch):
    now, agenda = datetime.now().astimezone(), window.conversation.agenda
    items = [Scheduled("timer", index, f"Errand {index}", now + timedelta(hours=index)) for index in range(1000)]
    services = SimpleNamespace(scheduler=SimpleNamespace(get_agenda=lambda: items))
    monkeypatch.setattr(type(window.session.harken), "services", services)
    emit_events(window, *create_turn_events(1, "What is coming up?"))
    wait_for_condition(qtbot, lambda: find_controls(window, "996 more"))
    find_controls(window, "996 more")[0].setFocus()
    qtbot.keyClick(window.shell.focusWidget(), Qt.Key.Key_Return)
    wait_for_condition(qtbot, lambda: window.shell.focusWidget().accessibleName() == "Pause Errand 4")
    assert len(agenda.chips) == 24
    assert 0 < agenda.height() <= window.height() / 5


def test_ignored_input_and_network_requests_are_displayed(window):
    emit_events(
        window,
        UtteranceIgnored("A cough."),
        UtteranceIgnored("That was not speech."),
        NetworkRequestSent("localhost:8123"),
    )
    assert "cough" not in get_visible_text(window)
    assert "That was not speech." in get_visible_text(window)
    assert "localhost:8123" in get_visible_text(window)


def test_overlay_shows_without_focus_when_window_is_inactive(qtbot, window):
    emit_events(window, StateChanged(AssistantState.LISTENING))
    assert not window.overlay.isVisible()
    other_window = QWidget()
    qtbot.addWidget(other_window)
    with qtbot.waitActive(other_window):
        other_window.show()
    with qtbot.waitExposed(window.overlay):
        emit_events(
            window, StateChanged(AssistantState.LISTENING), *create_turn_events(1, "What time is it?", "It's noon.")
        )
    assert "It's noon." in get_visible_text(window.overlay)
    assert QApplication.activeWindow() is other_window


def test_no_repeating_timer_runs_while_idle(window):
    def get_repeating_timers():
        timers = window.findChildren(QTimer)
        return [timer for timer in timers if timer.isActive() and not timer.isSingleShot()]

    emit_events(window, StateChanged(AssistantState.THINKING))
    assert get_repeating_timers()
    emit_events(window, StateChanged(AssistantState.IDLE))
    assert not get_repeating_timers()


def test_closing_window_quits_without_tray(qtbot, window):
    with qtbot.waitSignal(window.shell.quit_requested):
        window.shell.close()


def test_theme_change_applies_immediately(window):
    window.session.update_settings("window", theme="dark")
    assert window.shell.grab().toImage().pixelColor(2, 2).name() == theme.TONES["window"][1]


def test_controls_have_accessible_names_and_tab_stops(qtbot, window):
    window.shell.resize(400, 480)
    for name in [None, *window.settings.pages]:
        if name:
            window.open_settings(name)
        qtbot.wait(20)
        focused_widgets = set()
        for _ in range(60):
            qtbot.keyClick(window.shell.focusWidget(), Qt.Key.Key_Tab)
            focused_widgets.add(window.shell.focusWidget())
        buttons = {
            button for button in window.findChildren(QAbstractButton) if button.isVisible() and button.isEnabled()
        }
        assert buttons <= focused_widgets, name
        assert all(control.accessibleName() for control in focused_widgets), name
        assert all(button.mapTo(window, button.rect().topRight()).x() < 400 for button in buttons), name


def test_voice_can_be_downloaded_selected_and_removed(qtbot, window, tmp_path):
    voice_entry = models.STORE.get_entry("john-medium")
    with FakeModelHub() as hub:
        hub.files = {f"{voice_entry.source}/{name}": b"{}" for name in voice_entry.files}
        store = window.session.harken.models._store = ModelStore(tmp_path, endpoint=hub.endpoint)
        page = SettingsPage(window.session, window.history_controller)
        qtbot.addWidget(page)
        page.open_page("Voice")
        page.show()
        for name in (
            f"Download {voice_entry.title}",
            f"Use {voice_entry.title}",
            "Use Automatic",
            f"Remove {voice_entry.title}",
        ):
            wait_for_condition(qtbot, lambda name=name: find_controls(page, name))
            if name == "Use Automatic":
                assert toml_file.load()[0].models.voice == voice_entry.name
            click_button(page, name)
    assert store.get_installed_path(voice_entry)
    answer_dialog(page, "Remove")
    wait_for_condition(qtbot, lambda: find_controls(page, f"Download {voice_entry.title}"))
    assert not store.get_installed_path(voice_entry)


@pytest.mark.parametrize(
    "events", [[UtteranceIgnored("No speech was heard.")], create_turn_events(1, "Hello", "Hello. " * 40)]
)
def test_single_entry_is_not_clipped(qtbot, window, events):
    emit_events(window, *events)
    entry = window.conversation.transcript.findChildren(CachedHeightWidget)[-1]

    def assert_fully_visible():
        required_height = entry.layout().totalHeightForWidth(entry.width())
        assert entry.visibleRegion().boundingRect().height() == required_height
        assert entry.layout().geometry() == entry.rect()

    qtbot.waitUntil(assert_fully_visible, timeout=120_000)
