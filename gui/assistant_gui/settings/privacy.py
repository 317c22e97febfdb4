"""The privacy page: controls for the stored history and response feedback."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from assistant.feedback.records import FeedbackStore
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.history.controller import HistoryController
from assistant_gui.history.page import CLEAR_HISTORY_WARNING, confirm_clear_history, show_export_dialog
from assistant_gui.widgets.controls import Button, Switch, create_caption
from assistant_gui.widgets.dialogs import select_existing_path, show_confirmation
from assistant_gui.widgets.layouts import Card, FormRow, create_heading

_PRIVACY_NOTICE = (
    "Harken keeps no sound. Nothing leaves this computer but model downloads and what you switch on "
    "under Skills or Conversation, and the conversation shows a globe whenever something does."
)


def build_privacy_page(session: Session, history_controller: HistoryController) -> list[QWidget]:
    feedback_card = FeedbackCard(session)
    history_controller.changed.connect(feedback_card.load_count)
    return [
        create_caption(_PRIVACY_NOTICE),
        create_heading("History"),
        _create_history_card(session, history_controller),
        create_heading("Feedback"),
        feedback_card,
    ]


def _create_history_card(session: Session, history_controller: HistoryController) -> Card:
    def disable_history() -> None:
        history_switch.setChecked(False)
        session.update_settings("privacy", keep_history=False)
        history_controller.clear()

    def on_toggled(is_checked: bool) -> None:
        if is_checked:
            session.update_settings("privacy", keep_history=True)
        else:
            history_switch.setChecked(True)
            show_confirmation(
                history_switch,
                "Switch the history off?",
                CLEAR_HISTORY_WARNING,
                "Switch off and erase",
                disable_history,
            )

    history_switch = Switch("Keep history", session.settings.privacy.keep_history)
    history_switch.clicked.connect(on_toggled)
    export_button = Button(
        "Export…",
        lambda: show_export_dialog(history_switch, session, history_controller),
        accessible_name="Export the history",
    )
    clear_button = Button(
        "Clear…", lambda: confirm_clear_history(history_switch, history_controller), accessible_name="Clear the history"
    )
    return Card(
        FormRow("Keep history", "Text only, and only on this computer. Switching it off erases it.", history_switch),
        FormRow("Past turns", "They can be exported as text or JSON Lines.", export_button, clear_button),
    )


class FeedbackCard(Card):
    def __init__(self, session: Session) -> None:
        self._session, self._feedback = session, FeedbackStore(session.harken.store)
        select_directory = partial(select_existing_path, self, "A folder for the feedback", True, self._export_feedback)
        self._buttons = (
            Button("Export…", select_directory, accessible_name="Export feedback"),
            Button("Clear…", self._confirm_clear, accessible_name="Clear feedback"),
        )
        self._row = FormRow("Ratings and rewritten replies", "", *self._buttons)
        super().__init__(self._row)
        self.load_count()

    def load_count(self) -> None:
        run_in_background(self, lambda: len(self._feedback.get_records()), self._show_count, self._session.show_error)

    def _show_count(self, count: int) -> None:
        summary = (
            f"{formatting.format_count(count, 'entry', 'entries')}, from which Harken learns which replies you prefer."
        )
        self._row.detail.show_text(
            summary if count else "None yet. Rate or rewrite a reply, and Harken learns from it."
        )
        for button in self._buttons:
            button.setEnabled(bool(count))

    def _export_feedback(self, output_directory: str) -> None:
        def on_exported(row_counts: dict[str, int]) -> None:
            filenames = ", ".join(row_counts)
            self._session.show_notice(
                f"Exported {filenames} to {output_directory}." if row_counts else "There is nothing to export yet."
            )

        run_in_background(
            self._session,
            partial(self._feedback.export_datasets, Path(output_directory)),
            on_exported,
            self._session.show_error,
        )

    def _confirm_clear(self) -> None:
        clear_feedback = partial(
            run_in_background, self, self._feedback.clear, lambda _: self.load_count(), self._session.show_error
        )
        show_confirmation(
            self,
            "Clear your feedback?",
            "What Harken learned from it goes too. This cannot be undone.",
            "Clear",
            clear_feedback,
        )
