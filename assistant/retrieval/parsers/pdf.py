"""Parses a PDF: its layout is rendered as plain text, with blank lines between paragraphs and tabs between columns."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

import pypdfium2

from assistant.errors import HarkenError
from assistant.retrieval.parsers.blocks import Block
from assistant.retrieval.parsers.plain_text import parse_plain_text

MAX_TEXT_CHARS = 5_000_000
# As multiples of the height of a character's box.
_MIN_COLUMN_GAP = 0.8
_MIN_PARAGRAPH_GAP = 0.45
_MIN_PROSE_LINE_CHARS = 70
_MIN_PAGES_WITH_RUNNING_HEAD = 3
_PAGE_NUMBER_PATTERN = re.compile(r"\W*(?:page )?\d+(?: ?(?:of|/) ?\d+)?\W*", re.IGNORECASE)


def parse_pdf(file: IO[bytes]) -> Iterator[Block]:
    pages: list[list[str]] = []
    char_count = 0
    try:
        with contextlib.closing(pypdfium2.PdfDocument(file)) as document:
            for page in document:
                with contextlib.closing(page):
                    pages.append(_render_lines(page.get_textpage()))
                if (char_count := char_count + sum(map(len, pages[-1]))) > MAX_TEXT_CHARS:
                    raise HarkenError(f"it has more than {MAX_TEXT_CHARS:,} characters")
    except pypdfium2.PdfiumError as error:
        is_encrypted = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise HarkenError("it needs a password" if is_encrypted else "it is damaged") from error
    if not char_count:
        raise HarkenError("it has pictures only, and no text")
    text = "\n\n".join(map("\n".join, _remove_running_heads(pages)))
    # Rejoin a sentence that a page break or wide line spacing divides.
    return parse_plain_text(re.sub(r"(?<=[\w,-])\n\n+(?=[a-z])", "\n", text))


def _render_lines(text_page: Any) -> list[str]:
    text = text_page.get_text_range()
    lines: list[str] = []
    previous_bottom = previous_height = 0.0
    # PDFium replaces a hyphen and the line break after it with U+FFFE.
    for line_match in re.finditer(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?", text):
        _, bottom, _, top = _get_char_box(text_page, line_match.start())
        height = top - bottom
        line = _mark_columns(text_page, line_match, height).replace("\ufffe", "-").rstrip()
        if lines and not ("\t" in line and "\t" in lines[-1]):
            is_wrapped = len(lines[-1]) >= _MIN_PROSE_LINE_CHARS and lines[-1][-1] not in ".!?:"
            has_gap = previous_bottom - top > _MIN_PARAGRAPH_GAP * height and not is_wrapped
            if has_gap or abs(height - previous_height) > 0.15 * height:
                lines.append("")
        lines.append(line)
        previous_bottom, previous_height = bottom, height
    return lines


def _mark_columns(text_page: Any, line_match: re.Match[str], line_height: float) -> str:
    """Return the line, with a tab for each space that is wide enough to separate columns."""

    def classify_space(space: re.Match[str]) -> str:
        gap_start = _get_char_box(text_page, line_match.start() + space.start() - 1)[2]
        gap_end = _get_char_box(text_page, line_match.start() + space.end())[0]
        return "\t" if gap_end - gap_start > _MIN_COLUMN_GAP * line_height else " "

    # In a long line, a space before a lowercase letter is not measured, which saves most of the time on prose.
    is_long = len(line_match[0]) >= _MIN_PROSE_LINE_CHARS
    return re.sub(r" +(?=[^a-z\s])| {2,}(?=\S)" if is_long else r" +(?=\S)", classify_space, line_match[0])


def _get_char_box(text_page: Any, text_index: int) -> tuple[float, float, float, float]:
    """Return (left, bottom, right, top) for the character at `text_index` in the page's text."""
    char_index = pypdfium2.raw.FPDFText_GetCharIndexFromTextIndex(text_page, text_index)
    return tuple(text_page.get_charbox(char_index, loose=True)) if char_index >= 0 else (0, 0, 0, 0)


def _remove_running_heads(pages: list[list[str]]) -> Iterator[list[str]]:
    """Remove page numbers, and all but the first copy of a line that starts or ends most pages."""
    edge_counts = Counter(line for lines in pages for line in {*lines[:1], *lines[-1:]})
    min_count = max(_MIN_PAGES_WITH_RUNNING_HEAD, len(pages) / 2)
    seen_lines: set[str] = set()
    for lines in pages:
        for index in (-1, 0):
            if lines and (lines[index] in seen_lines or _PAGE_NUMBER_PATTERN.fullmatch(lines[index])):
                del lines[index]
            elif lines and edge_counts[lines[index]] >= min_count:
                seen_lines.add(lines[index])
        yield lines
