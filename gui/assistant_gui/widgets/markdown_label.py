"""A selectable text view that fits its content's height and renders Markdown without raw HTML or images."""

import functools
import html
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import shiboken6
from PySide6.QtCore import QEvent, QRect, QSize, Qt, QUrl
from PySide6.QtGui import (
    QCursor,
    QDesktopServices,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QTextBrowser, QToolTip

from assistant_gui import theme
from assistant_gui.widgets.controls import CopyButton, format_tooltip
from assistant_gui.widgets.dialogs import show_confirmation
from assistant_gui.widgets.layouts import MAX_CONTENT_WIDTH, delete_widget

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_CODE_PADDING = 10  # Must match `_STYLE_SHEET`.
_CODE_TOKEN_TYPES = ("fence", "code_block")
_STYLE_SHEET = """
p, ul, ol, pre, table { margin-top: 0; margin-bottom: 8px; }
p, li { line-height: 115%; }
code, pre { font-family: monospace; }
pre { white-space: pre-wrap; margin-bottom: 0; }
table { margin-top: 8px; }
h1, h2, h3, h4 { font-size: large; font-weight: 600; margin-top: 6px; margin-bottom: 4px; }
th, td { padding: 2px 14px 2px 0; text-align: left; }
td.code { padding: 10px 34px 10px 12px; }
"""


def _render_code_block(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """Use a table, which is the only block that Qt can pad."""
    code = html.escape(tokens[index].content.removesuffix("\n"))
    return f'<table width="100%" cellspacing="0"><tr><td class="code"><pre>{code}</pre></td></tr></table>'


@functools.cache
def _get_markdown_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    parser.validateLink = lambda url: url.lower().startswith(("https://", "http://"))  # type: ignore[method-assign]
    for token_type in _CODE_TOKEN_TYPES:
        parser.add_render_rule(token_type, _render_code_block)
    return parser.disable("image")


class RichTextView(QTextBrowser):
    _suffix_position: int | None = None  # Document position. A class default, as Qt sends events during __init__.

    def __init__(self, accessible_name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(accessible_name)
        self.setFont(theme.create_font(1.05))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(22)
        self.document().setDefaultStyleSheet(_STYLE_SHEET)
        self._markdown_source = ""
        self._table_tokens: list[Token] = []  # One for each table in the document.
        self._copy_buttons: dict[int, CopyButton] = {}  # By index in `_table_tokens`.
        self._size_cache: dict[int, QSize] = {}
        self.anchorClicked.connect(self._confirm_open_url)
        self.highlighted.connect(
            lambda url: QToolTip.showText(QCursor.pos(), url.toString() and format_tooltip(url.toString()))
        )

    def show_text(self, text: str) -> None:
        self._markdown_source, self._suffix_position = "", None
        self.setPlainText(text)
        self._update_copy_buttons([])
        self._invalidate_size_cache()

    def show_markdown(self, text: str) -> None:
        if text == self._markdown_source:
            return
        self._markdown_source, self._suffix_position = text, None
        parser = _get_markdown_parser()
        tokens = parser.parse(text)
        markup = parser.renderer.render(tokens, parser.options, {}).rstrip()
        self.setHtml(markup)
        self._update_copy_buttons([token for token in tokens if token.type in (*_CODE_TOKEN_TYPES, "table_open")])
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if "<a href" in markup else Qt.FocusPolicy.ClickFocus)
        self._invalidate_size_cache()

    def mark_suffix(self, text: str, suffix: str) -> None:
        """Show `suffix` of `text`, the current content, in muted italics."""
        prefix = text.removesuffix(suffix)
        if self._markdown_source:
            # Markup may span the boundary, so the source is rendered with a private-use character inserted there.
            split_index = len(prefix.rstrip().rstrip("*_`~"))
            document = QTextDocument()
            document.setDefaultStyleSheet(_STYLE_SHEET)
            document.setHtml(_get_markdown_parser().render(f"{text[:split_index]}\ue000{text[split_index:]}").rstrip())
            rendered, sentinel, _ = document.toPlainText().partition("\ue000")
            prefix = rendered if sentinel else ""
        self._suffix_position = len(prefix.encode("utf-16-le", "surrogatepass")) // 2  # Qt counts UTF-16 code units.
        self._format_suffix()
        self._invalidate_size_cache()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._format_suffix()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._position_copy_buttons()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the code blocks' backgrounds here, because the style sheet cannot round them or follow the theme."""
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.get_color("sunken"))
            for _, first_line, last_line in self._iter_code_blocks():
                top, bottom = first_line.top() - _CODE_PADDING, last_line.bottom() + _CODE_PADDING
                painter.drawRoundedRect(0, top, self.width(), bottom - top, 8, 8)
        super().paintEvent(event)

    def _iter_code_blocks(self) -> Iterator[tuple[CopyButton, QRect, QRect]]:
        """Yield each code block's button, and the cursor rectangles of its first and last lines."""
        for index, table in enumerate(self.document().rootFrame().childFrames() if self._copy_buttons else ()):
            if button := self._copy_buttons.get(index):
                yield button, self.cursorRect(table.firstCursorPosition()), self.cursorRect(table.lastCursorPosition())

    def _update_copy_buttons(self, table_tokens: list[Token]) -> None:
        """Keep the buttons of existing code blocks, so that they can be clicked while the reply streams."""
        self._table_tokens = table_tokens
        code_indices = [index for index, token in enumerate(table_tokens) if token.type in _CODE_TOKEN_TYPES]
        for index in self._copy_buttons.keys() - code_indices:
            delete_widget(self._copy_buttons.pop(index))
        for index in code_indices:
            if index not in self._copy_buttons:
                button = CopyButton("Copy the code", functools.partial(self._get_code, index))
                button.setParent(self.viewport())
                button.show()
                self._copy_buttons[index] = button
        self._position_copy_buttons()

    def _get_code(self, table_index: int) -> str:
        return self._table_tokens[table_index].content.removesuffix("\n")

    def _position_copy_buttons(self) -> None:
        for button, first_line, _ in self._iter_code_blocks():
            button.move(self.width() - button.width() - 5, first_line.center().y() - button.height() // 2)

    def _format_suffix(self) -> None:
        if self._suffix_position is None:
            return
        character_format = QTextCharFormat()
        character_format.setForeground(theme.get_color("muted"))
        character_format.setFontItalic(True)
        cursor = QTextCursor(self.document())
        cursor.setPosition(min(self._suffix_position, self.document().characterCount() - 1))
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.mergeCharFormat(character_format)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return self._measure_size(width).height()

    def sizeHint(self) -> QSize:
        return self._measure_size(MAX_CONTENT_WIDTH)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _measure_size(self, width: int) -> QSize:
        if width not in self._size_cache:
            document: QTextDocument = self.document().clone()
            document.setTextWidth(width)
            bottom = document.documentLayout().blockBoundingRect(document.lastBlock()).bottom()
            self._size_cache[width] = QSize(math.ceil(document.idealWidth()) + 1, math.ceil(bottom))
            shiboken6.delete(document)  # Python does not own the clone and would leak it.
        return self._size_cache[width]

    def _invalidate_size_cache(self) -> None:
        self._size_cache.clear()
        self.updateGeometry()

    def _confirm_open_url(self, url: QUrl) -> None:
        # The language model writes the link text, which may misrepresent `url`.
        address = bytes(url.toEncoded().data()).decode()
        show_confirmation(
            self, "Open this address in your browser?", address, "Open", lambda: QDesktopServices.openUrl(url)
        )
