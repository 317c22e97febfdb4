"""The selection of the in-memory desktop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from assistant.desktop.selection import SELECTION_CHANGED_MESSAGE, Selection, SelectionEditor
from assistant.errors import HarkenError

if TYPE_CHECKING:
    from assistant.desktop.in_memory import InMemoryDesktop


@dataclass
class InMemorySelectionEditor(SelectionEditor):
    """Acts on the `selected_text`, `typed_text` and `clipboard_text` of `desktop`."""

    desktop: InMemoryDesktop

    def read_selection(self, allow_insertion: bool = False) -> Selection | None:
        return Selection(self.desktop.selected_text) if self.desktop.selected_text else None

    def replace_selection(self, selection: Selection, text: str) -> Callable[[], None]:
        if self.desktop.selected_text != selection.text:
            raise HarkenError(SELECTION_CHANGED_MESSAGE)
        self.desktop.selected_text = text
        return lambda: setattr(self.desktop, "selected_text", selection.text)

    def paste_text(self, text: str) -> Callable[[], None]:
        self.desktop.type_text(text)
        return lambda: self.desktop.erase(len(text))

    def copy_selection(self) -> Callable[[], None] | None:
        return self.copy_text(self.desktop.selected_text) if self.desktop.selected_text else None

    def copy_text(self, text: str) -> Callable[[], None]:
        previous_text, self.desktop.clipboard_text = self.desktop.clipboard_text, text
        return lambda: setattr(self.desktop, "clipboard_text", previous_text)
