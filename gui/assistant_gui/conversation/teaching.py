"""The panel that teaches the intended meaning of a phrase."""

from functools import partial

from PySide6.QtWidgets import QWidget

from assistant.storage.lessons import Lesson
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.conversation.drawer import Drawer
from assistant_gui.preview import CommandPreview
from assistant_gui.widgets.controls import (
    Button,
    Icon,
    IconButton,
    Label,
    create_caption,
    create_text_input,
    notify_screen_reader,
)
from assistant_gui.widgets.layouts import clear_layout, create_column, create_row


def create_teach_button(session: Session, drawer: Drawer, phrase: str) -> IconButton:
    return drawer.create_toggle_button(
        "teach", "Teach what this should do", partial(TeachingPanel, session, drawer, phrase)
    )


class TeachingPanel(QWidget):
    """Stores the lesson without executing it; the user can then choose to run the command."""

    def __init__(self, session: Session, drawer: Drawer, phrase: str) -> None:
        super().__init__()
        self._session, self._drawer, self._phrase = session, drawer, phrase
        self._text_input = create_text_input(
            "What it should do", "In other words, such as “set a timer for five minutes”"
        )
        self._text_input.returnPressed.connect(self._submit_input)
        self._error_label = create_caption(tone="error")
        self._text_input.textChanged.connect(lambda: self._error_label.show_text(""))
        self._body = create_column(
            Label("What should this have done?", bold=True),
            self._text_input,
            CommandPreview(session, self._text_input, "Harken knows no command in these words."),
            self._error_label,
            create_row(
                Button("It was no command", lambda: self._save_lesson(None)),
                None,
                Button("Teach", self._submit_input, "primary"),
            ),
            parent=self,
        )
        self.setFocusProxy(self._text_input)

    def _submit_input(self) -> None:
        if meaning := self._text_input.text().strip():
            self._save_lesson(meaning)
        else:
            self._text_input.setFocus()

    def _save_lesson(self, meaning: str | None) -> None:
        run_in_background(
            self,
            partial(self._session.harken.teaching.teach_phrase, self._phrase, meaning),
            self._show_confirmation,
            self._show_error,
        )

    def _show_error(self, message: str) -> None:
        self._error_label.show_text(message)
        notify_screen_reader(self, message)

    def _show_confirmation(self, lesson: Lesson) -> None:
        harken = self._session.harken

        def run_command(meaning: str) -> None:
            self._drawer.close_panel()
            harken.send_text(meaning)

        def delete_lesson() -> None:
            delete_task = partial(harken.teaching.delete_lesson, lesson.id)
            run_in_background(self, delete_task, lambda _: self._drawer.close_panel(), self._session.show_error)

        buttons = [Button("Forget", delete_lesson, "link")]
        if lesson.meaning and not lesson.is_name_correction:
            buttons.insert(0, Button("Do it now", partial(run_command, lesson.meaning), "link"))
        confirmation = (
            f"Learned the name {lesson.meaning}."
            if lesson.is_name_correction
            else f"Learned. {formatting.format_meaning(lesson.meaning)}"
        )
        self._drawer.restore_focus()
        clear_layout(self._body)
        self._body.addLayout(create_row(Icon("check", "good"), Label(confirmation), *buttons))
        notify_screen_reader(self, confirmation)
