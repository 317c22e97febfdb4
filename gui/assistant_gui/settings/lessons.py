"""The list of taught lessons, and suggested phrases to teach."""

from functools import partial

from PySide6.QtWidgets import QWidget

from assistant.events import Event, TurnFinished
from assistant.storage.lessons import Lesson
from assistant.teaching.paraphrases import Suggestion
from assistant_gui import formatting
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.widgets.controls import Button, IconButton, create_caption, notify_screen_reader
from assistant_gui.widgets.focus import preserve_focus
from assistant_gui.widgets.layouts import Card, FormRow, create_column, create_heading
from assistant_gui.widgets.list_view import PagedList


def _get_search_text(lesson: Lesson) -> str:
    return f"{lesson.phrase} {lesson.meaning or ''}"


class LessonsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._displayed_lessons: list[Lesson] | None = None
        self.phrases = PagedList("phrases", "None yet.", _get_search_text, self._create_phrase_row)
        self.names = PagedList(
            "names",
            "None yet. Correct a misheard name, and it is listed here.",
            _get_search_text,
            self._create_name_row,
        )
        description = create_caption(
            "When Harken takes you wrongly, say “no, I meant…”, or press the graduation cap by its reply."
        )
        create_column(
            description,
            create_heading("Phrases"),
            self.phrases,
            create_heading("Names"),
            self.names,
            parent=self,
            spacing=10,
        )
        session.event_received.connect(self._on_event)
        self._load_lessons()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, TurnFinished):  # The turn may have added a lesson.
            self._load_lessons()

    def _load_lessons(self) -> None:
        run_in_background(
            self, self._session.harken.teaching.list_lessons, self._show_results, self._session.show_error
        )

    def _show_results(self, lessons: list[Lesson]) -> None:
        if lessons != self._displayed_lessons:
            self._displayed_lessons = lessons
            self.phrases.show_items([lesson for lesson in lessons if not lesson.is_name_correction])
            self.names.show_items([lesson for lesson in lessons if lesson.name])

    def _create_phrase_row(self, lesson: Lesson) -> FormRow:
        return FormRow(
            lesson.phrase, formatting.format_meaning(lesson.meaning), self._create_delete_button(lesson, lesson.phrase)
        )

    def _create_name_row(self, lesson: Lesson) -> FormRow:
        source = "Was heard as" if lesson.is_name_correction else "Part of the lesson"
        return FormRow(lesson.name, f"{source} “{lesson.phrase}”.", self._create_delete_button(lesson, lesson.name))

    def _create_delete_button(self, lesson: Lesson, title: str) -> IconButton:
        def delete_lesson() -> None:
            delete_task = partial(self._session.harken.teaching.delete_lesson, lesson.id)
            run_in_background(self, delete_task, lambda _: self._load_lessons(), self._session.show_error)

        return IconButton("trash", f"Forget “{title}”", delete_lesson, size=30)


class SuggestionsCard(Card):
    """LLM paraphrases of a skill's commands. An accepted suggestion is stored as a lesson."""

    def __init__(self, session: Session, skill: str) -> None:
        super().__init__()
        self._session, self._skill = session, skill
        self._is_loading = False
        self._show_results([])

    def _show_results(self, suggestions: list[Suggestion]) -> None:
        self._is_loading = False
        self._suggest_button = Button("Suggest", self._request_suggestions)
        description = "The language model proposes other words, for you to accept."
        self._header_row = FormRow("More ways to say it", description, self._suggest_button)
        with preserve_focus(self):
            self.clear()
            self.add(self._header_row, *map(self._create_suggestion_row, suggestions))

    def _request_suggestions(self) -> None:
        def on_success(suggestions: list[Suggestion]) -> None:
            self._show_results(suggestions)
            self._header_row.error_label.show_text(
                "" if suggestions else "It found nothing that Harken does not know.", "muted"
            )
            notify_screen_reader(self, formatting.format_count(len(suggestions), "suggestion"))

        def on_error(message: str) -> None:
            self._show_results([])
            self._header_row.error_label.show_text(message)

        if not self._is_loading:
            self._is_loading = True
            self._suggest_button.set_title("Thinking…")
            run_in_background(
                self, partial(self._session.harken.teaching.suggest_phrases, self._skill), on_success, on_error
            )

    def _create_suggestion_row(self, suggestion: Suggestion) -> FormRow:
        def on_saved(_: Lesson) -> None:
            accept_button.set_title("Learned")
            with preserve_focus(self):
                accept_button.setEnabled(False)

        teach_task = partial(self._session.harken.teaching.teach_phrase, suggestion.phrase, suggestion.meaning)
        accept_button = Button(
            "Accept",
            lambda: run_in_background(suggestion_row, teach_task, on_saved, suggestion_row.error_label.show_text),
            accessible_name=f"Accept “{suggestion.phrase}”",
        )
        suggestion_row = FormRow(suggestion.phrase, formatting.format_meaning(suggestion.meaning), accept_button)
        return suggestion_row
