"""A searchable, paginated list whose widget count is independent of the item count."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from assistant_gui.widgets.controls import Button, connect_debounced, create_caption, create_text_input
from assistant_gui.widgets.focus import preserve_focus
from assistant_gui.widgets.layouts import Card, create_column, create_row

_PAGE_SIZE = 20
_MAX_ITEMS_WITHOUT_SEARCH = 8


class PagedList[T](QWidget):
    """Shows items newest first, one page at a time. The search input filters all items by `get_text`."""

    def __init__(
        self, name: str, empty_message: str, get_text: Callable[[T], str], create_item_row: Callable[[T], QWidget]
    ) -> None:
        super().__init__()
        self._empty_message, self._get_text, self._create_item_row = empty_message, get_text, create_item_row
        self.items: Sequence[T] = ()  # Oldest first.
        self._remaining_items: list[T] = []
        self._search_input = create_text_input(f"Search {name}", "Search")
        connect_debounced(self._search_input, self._apply_filter)
        self._card, self._status_label = Card(), create_caption()
        self._more_button = Button("Show more", self._show_next_page, "link", f"Show more {name}")
        create_column(self._search_input, self._card, create_row(self._status_label, self._more_button), parent=self)
        for widget in (self._search_input, self._card, self._more_button):
            widget.hide()

    def show_items(self, items: Sequence[T]) -> None:
        self.items = items
        self._apply_filter()

    def _apply_filter(self) -> None:
        query_terms = self._search_input.text().casefold().split()
        matches = [
            item for item in self.items[::-1] if all(term in self._get_text(item).casefold() for term in query_terms)
        ]
        self._search_input.setVisible(bool(query_terms) or len(self.items) > _MAX_ITEMS_WITHOUT_SEARCH)
        self._remaining_items = matches
        with preserve_focus(self):
            self._card.clear()
            self._card.setVisible(bool(matches))
            self._show_next_page()
        if not matches:
            self._status_label.show_text("Nothing matches." if self.items else self._empty_message)

    def _show_next_page(self) -> None:
        page, self._remaining_items = self._remaining_items[:_PAGE_SIZE], self._remaining_items[_PAGE_SIZE:]
        self._card.add(*map(self._create_item_row, page))
        self._status_label.show_text(f"And {len(self._remaining_items):,} more." if self._remaining_items else "")
        self._more_button.setVisible(bool(self._remaining_items))
