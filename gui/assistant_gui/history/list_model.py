"""The conversations that match a search, whose turns are read a page at a time."""

from collections import OrderedDict
from collections.abc import Callable

from assistant.storage.history import ConversationMatch, HistoryRecord
from assistant_gui import formatting
from assistant_gui.history.controller import HistoryController
from assistant_gui.widgets.row_list import RowContent

_PAGE_SIZE = 50
_MAX_CACHED_PAGES = 12


class ConversationRows:
    def __init__(
        self, controller: HistoryController, matches: list[ConversationMatch], on_page_loaded: Callable[[], object]
    ) -> None:
        self.matches = matches
        self._controller, self._on_page_loaded = controller, on_page_loaded
        self._pages: OrderedDict[int, dict[int, HistoryRecord]] = OrderedDict()

    def describe_row(self, row: int) -> RowContent | None:
        """Return the content of `row`, or None while its page is loading. Prefetch the adjacent pages."""
        page = row // _PAGE_SIZE
        for nearby_page in (page, page + 1, page - 1):
            if nearby_page in self._pages:
                self._pages.move_to_end(nearby_page)
            elif 0 <= nearby_page * _PAGE_SIZE < len(self.matches):
                self._load_page(nearby_page)
        match, records = self.matches[row], self._pages[page]
        if not (first := records.get(match.first_turn_id)) or not (matching := records.get(match.matching_turn_id)):
            return None
        request = "" if matching is first else f"{matching.outcome.heard}  —  "
        reply = matching.outcome.reply.replace("**", "")
        return RowContent(
            first.outcome.heard,
            f"{formatting.format_count(match.turn_count, 'turn')}  ·  {request}{reply}",
            formatting.format_datetime(matching.at),
            icon_name="chat",
        )

    def _load_page(self, page: int) -> None:
        matches = self.matches[page * _PAGE_SIZE : (page + 1) * _PAGE_SIZE]
        turn_ids = [turn_id for match in matches for turn_id in (match.first_turn_id, match.matching_turn_id)]
        self._pages[page] = {}
        if len(self._pages) > _MAX_CACHED_PAGES:
            self._pages.popitem(last=False)

        def store_page(records: dict[int, HistoryRecord]) -> None:
            if page in self._pages:
                self._pages[page] = records
                self._on_page_loaded()

        self._controller.submit_query(lambda history: history.read(turn_ids) if page in self._pages else {}, store_page)
