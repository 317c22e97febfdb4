"""The page that lists and edits stored memories."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from assistant.builtin_skills.calls import MEMORY_SKILL
from assistant.retrieval.memory import MemoryItem, MemoryStore
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.forms.fields import TextEditor
from assistant_gui.widgets.controls import Button, IconButton, create_caption, create_text_input, set_variant
from assistant_gui.widgets.dialogs import show_confirmation
from assistant_gui.widgets.layouts import create_column, create_heading, create_row
from assistant_gui.widgets.list_view import PagedList


class MemoryPage(QWidget):
    def __init__(self, session: Session, memory: MemoryStore) -> None:
        super().__init__()
        self._session, self._memory = session, memory
        self._text_input = create_text_input("Something to remember", "I parked on level four")
        self._text_input.returnPressed.connect(self._add_memory)
        self.memory_list = PagedList[MemoryItem](
            "memories", "Nothing yet.", lambda item: item.text, self._create_editor
        )
        self._delete_all_button = Button("Forget everything…", self._confirm_delete_all)
        description = create_caption("Say “remember that…”, or write it here. Edit a line to correct it.")
        input_row = create_row(self._text_input, Button("Remember", self._add_memory))
        create_column(
            description,
            input_row,
            create_heading("Remembered"),
            self.memory_list,
            create_row(self._delete_all_button, None),
            parent=self,
            spacing=10,
        )
        self._delete_all_button.hide()
        self._update_and_reload(lambda: None, self._show_memories)

    def _update_and_reload(self, update: Callable[[], object], on_loaded: Callable[[list[MemoryItem]], object]) -> None:
        def run_update() -> list[MemoryItem]:
            update()
            return self._memory.list_memories()

        run_in_background(self, run_update, on_loaded, self._session.show_error)

    def _show_memories(self, items: list[MemoryItem]) -> None:
        self.memory_list.show_items(items)
        self._delete_all_button.setVisible(bool(items))

    def _create_editor(self, item: MemoryItem) -> TextEditor:
        def on_edited(items: list[MemoryItem]) -> None:
            self.memory_list.items = items  # Do not rebuild the editors, so that focus is preserved.

        editor = TextEditor("Remembered", item.text)
        set_variant(editor.text_input, "bare")
        editor.row_layout.setContentsMargins(0, 5, 0, 5)
        editor.edited.connect(
            lambda: self._update_and_reload(partial(self._memory.edit, item.id, editor.get_value()), on_edited)
        )
        editor.row_layout.addWidget(IconButton("trash", "Forget", partial(self._confirm_delete, item), size=30))
        return editor

    def _add_memory(self) -> None:
        def on_added(items: list[MemoryItem]) -> None:
            self._text_input.clear()
            self._show_memories(items)

        if text := self._text_input.text().strip():
            self._update_and_reload(partial(self._memory.add, text), on_added)

    def _delete_memories(self, *items: MemoryItem) -> None:
        self._update_and_reload(
            partial(self._memory.delete_memories, *(item.id for item in items), skill=MEMORY_SKILL), self._show_memories
        )

    def _confirm_delete(self, item: MemoryItem) -> None:
        detail = "The history, lessons and feedback that quote it are erased too. This cannot be undone."
        show_confirmation(self, "Forget this memory?", detail, "Forget", partial(self._delete_memories, item))

    def _confirm_delete_all(self) -> None:
        show_confirmation(
            self,
            "Forget everything?",
            "This cannot be undone.",
            "Forget",
            partial(self._delete_memories, *self.memory_list.items),
        )
