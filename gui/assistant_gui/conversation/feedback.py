"""Controls to rate, regenerate and rewrite a chat response."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from assistant.chat.feedback_service import FeedbackService
from assistant.events import TurnResult
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.conversation.drawer import TOOL_BUTTON_SIZE, Drawer
from assistant_gui.widgets.controls import Button, IconButton, Label, create_caption
from assistant_gui.widgets.layouts import create_column, create_row


class FeedbackBar(QWidget):
    def __init__(self, session: Session, feedback: FeedbackService, drawer: Drawer, outcome: TurnResult) -> None:
        super().__init__()
        self._session, self._feedback, self._drawer, self._outcome = session, feedback, drawer, outcome
        self._executor = session.feedback_executor
        self._rating_buttons = {
            True: self._create_rating_button("good", "Good reply", True),
            False: self._create_rating_button("bad", "Bad reply", False),
        }
        self.regenerate_button = IconButton(
            "again", "Regenerate the reply", session.harken.regenerate_response, TOOL_BUTTON_SIZE
        )
        rewrite_button = drawer.create_toggle_button("rewrite", "Rewrite the reply", self._create_rewrite_panel)
        create_row(*self._rating_buttons.values(), rewrite_button, self.regenerate_button, parent=self, spacing=0)

    def load_rating(self) -> None:
        """Load the stored rating in the background and display it."""
        get_rating = partial(self._feedback.get_rating, self._outcome)
        run_in_background(self, get_rating, self._show_rating, self._session.show_error, self._executor)

    def _create_rating_button(self, icon_name: str, name: str, is_positive: bool) -> IconButton:
        button = IconButton(
            icon_name, name, lambda: self._save_rating(is_positive if button.isChecked() else None), TOOL_BUTTON_SIZE
        )
        button.setCheckable(True)
        return button

    def _save_rating(self, is_positive: bool | None) -> None:
        def on_error(message: str) -> None:
            self._session.show_error(message)
            self.load_rating()

        self._show_rating(is_positive)
        run_in_background(
            self,
            partial(self._feedback.set_rating, self._outcome, is_positive),
            lambda _: None,
            on_error,
            self._executor,
        )

    def _show_rating(self, rating: bool | None) -> None:
        for is_positive, button in self._rating_buttons.items():
            button.setChecked(is_positive is rating)

    def _create_rewrite_panel(self) -> QWidget:
        def save_rewrite() -> None:
            rewrite_response = partial(self._feedback.save_rewrite, self._outcome, text_edit.toPlainText())
            run_in_background(panel, rewrite_response, on_saved, error_label.show_text, self._executor)

        def on_saved(message: str) -> None:
            self._drawer.close_panel()
            self._session.show_notice(message)
            self.load_rating()

        panel, error_label = QWidget(), create_caption(tone="error")
        text_edit = QPlainTextEdit(self._outcome.reply, tabChangesFocus=True)
        text_edit.setAccessibleName("A better reply")
        text_edit.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 26)
        text_edit.selectAll()
        buttons = create_row(Button("Cancel", self._drawer.close_panel), None, Button("Save", save_rewrite, "primary"))
        create_column(Label("What should Harken have said?", bold=True), text_edit, error_label, buttons, parent=panel)
        panel.setFocusProxy(text_edit)
        return panel
