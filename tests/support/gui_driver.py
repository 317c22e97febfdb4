"""Helpers that find and operate Qt controls by accessible name, as a screen reader does."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMessageBox, QTextBrowser, QWidget

from assistant.events import ResponseUpdated, Route, TurnFinished, TurnResult, TurnStarted
from tests.support.virtual_sound_card import wait_until


def find_controls(root, name, widget_type=QWidget):
    return [
        widget for widget in root.findChildren(widget_type) if widget.isVisible() and widget.accessibleName() == name
    ]


def click_button(root, name, index=-1):
    def find_buttons():
        QApplication.processEvents()  # Show and lay out newly added widgets.
        return find_controls(root, name, QAbstractButton)

    QTest.mouseClick(wait_until(find_buttons)[index], Qt.MouseButton.LeftButton)


def answer_dialog(root, button_text):
    (dialog,) = (message_box for message_box in root.findChildren(QMessageBox) if message_box.isVisible())
    next(button for button in dialog.buttons() if button.text() == button_text).click()


def submit_text(text_input, text):
    text_input.selectAll()
    QTest.keyClick(text_input, Qt.Key.Key_Backspace)
    QTest.keyClicks(text_input, text)
    QTest.keyClick(text_input, Qt.Key.Key_Return)


def press_keys(window, *key_names):
    """Send each key, such as "Ctrl+Return", to the widget that then has the focus."""
    for key_name in key_names:
        combination = QKeySequence(key_name)[0]
        QTest.keyClick(window.shell.focusWidget(), combination.key(), combination.keyboardModifiers())


def get_visible_text(root):
    label_texts = [label.text() for label in root.findChildren(QLabel) if label.isVisible()]
    return "\n".join(
        label_texts + [browser.toPlainText() for browser in root.findChildren(QTextBrowser) if browser.isVisible()]
    )


def wait_for_condition(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)


def wait_for_text(qtbot, root, text):
    def assert_text_visible():
        assert text in get_visible_text(root), get_visible_text(root.window())

    qtbot.waitUntil(assert_text_visible, timeout=120_000)


def emit_events(window, *events):
    for event in events:
        window.session.harken.emit_event(event)
    QApplication.processEvents()  # Deliver the queued events.
    QApplication.processEvents()  # Show the widgets that they added.


def create_turn_events(turn_id, transcript, reply="Okay.", route=Route.COMMAND, replaced_turn=None, **result_fields):
    outcome = TurnResult(transcript, route, reply, **result_fields)
    return (
        TurnStarted(turn_id, transcript, replaced_turn),
        ResponseUpdated(turn_id, outcome),
        TurnFinished(turn_id, outcome),
    )


def get_saved_transcripts(qtbot, window):
    results = []
    window.history_controller.submit_query(lambda history: history.read(history.search_turns()), results.append)
    wait_for_condition(qtbot, lambda: results)
    return [record.outcome.heard for record in results[0].values()]
