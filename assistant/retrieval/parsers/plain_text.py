"""Parses plain text and delimited text."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from assistant.errors import HarkenError
from assistant.retrieval.parsers.blocks import Block, Heading, ListItem, Paragraph, Table, is_heading_like
from assistant.settings.encoding import decode_text

_DELIMITERS = "\t;|,"  # The first wins a tie: a comma may also be a decimal separator.
_DELIMITER_SAMPLE_ROWS = 50
_MIN_WRAP_WIDTH, _MAX_WRAP_WIDTH = 28, 120
_MIN_WRAPPED_LINE_CHARS = 55
_LIST_MARKER_PATTERN = re.compile(r"\s*(?:[-*+–•◦▪‣·\x7f\uf0b7]|\(?\d{1,2}[.)]|\(?[a-z]\)|\[[ xX]\])\s+")
_RULE_PATTERN = re.compile(r"[-=_~*+|:\s]{3,}")
_COLUMN_GAP_PATTERN = re.compile(r"\s*\|\s*| *\t *|(?<![.!?]) {2,}| {3,}")
_FIELD_PATTERN = re.compile(r"[A-Z][\w '/()-]{0,30}: \S")


def decode_document(data: bytes) -> str:
    try:
        return decode_text(data)
    except UnicodeDecodeError as error:
        raise HarkenError("it is not text in UTF-8, UTF-16 or Windows-1252") from error


def parse_delimited_text(text: str) -> Iterator[Block]:
    text = re.sub(r"\Asep=.\r?\n", "", text)  # Excel's delimiter declaration.

    def read_rows(delimiter: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)

    def count_consistent_rows(delimiter: str) -> int:  # csv.Sniffer fails on a title above the header.
        widths = Counter(map(len, itertools.islice(read_rows(delimiter), _DELIMITER_SAMPLE_ROWS)))
        return max((count for width, count in widths.items() if width > 1), default=0)

    yield Table(list(read_rows(max(_DELIMITERS, key=count_consistent_rows))))


def parse_plain_text(text: str) -> Iterator[Block]:
    """Recover paragraphs, lists, aligned tables and headings from line breaks."""
    text = re.sub(r"(?<=[a-z])[-\xad][ \t]*\n[ \t]*(?=[a-z])", "\0", "\n".join(text.strip("\n").splitlines()))
    text = _restore_hyphens(text)
    groups = [lines for group in re.split(r"\n\s*\n", text) if (lines := group.strip("\n").splitlines())]
    is_first_block = True
    for lines in groups:
        blocks = list(_parse_line_group(lines))
        for index, block in enumerate(blocks):
            next_block = blocks[index + 1] if index + 1 < len(blocks) else None
            has_body = next_block is not None or lines is not groups[-1]
            if isinstance(block, Paragraph) and has_body and _is_heading(block.text, index, next_block, is_first_block):
                block = Heading(block.text, 0 if is_first_block else 2)
            is_first_block = False
            yield block


def _restore_hyphens(text: str) -> str:
    """Resolve each line-end hyphen, marked by NUL: keep it if the compound also occurs unbroken in `text`."""
    compounds = set(re.findall(r"\b\w+-\w+", text.lower())) if "\0" in text else set()

    def join_parts(match: re.Match[str]) -> str:
        compound = f"{match[1]}-{match[2]}"
        return compound if compound.lower() in compounds else match[1] + match[2]

    return re.sub(r"\b(\w+)\0(\w+)", join_parts, text) if "\0" in text else text


def _is_heading(text: str, index: int, next_block: Block | None, is_first_block: bool) -> bool:
    if not is_heading_like(text) or text.endswith(":"):
        return False
    if is_first_block or (text.isupper() and ":" not in text):
        return True
    precedes_body = not isinstance(next_block, Paragraph) or not is_heading_like(next_block.text)
    return index == 0 and precedes_body and len(text.split()) <= 6 and not _FIELD_PATTERN.match(text)


def _split_columns(line: str) -> list[str]:
    return [] if _LIST_MARKER_PATTERN.match(line) else _COLUMN_GAP_PATTERN.split(line.strip().strip("|").strip())


def _parse_line_group(lines: Sequence[str]) -> Iterator[Block]:
    """Parse lines that no blank line separates."""
    if len(lines) > 1 and _RULE_PATTERN.fullmatch(lines[1]) and len(_split_columns(lines[0])) <= 1:
        yield Heading(lines[0], 1 if "=" in lines[1] else 2)
        lines = lines[2:]
    lines = [line for line in lines if line.strip() and not _RULE_PATTERN.fullmatch(line)]
    text_lines: list[str] = []
    for has_columns, group in itertools.groupby(lines, lambda line: len(_split_columns(line)) > 1):
        group_lines = list(group)
        if has_columns and len(group_lines) > 1:
            yield from _unwrap_lines(text_lines)
            yield Table([_split_columns(line) for line in group_lines])
            text_lines = []
        else:
            text_lines += group_lines
    yield from _unwrap_lines(text_lines)


def _unwrap_lines(raw_lines: Sequence[str]) -> Iterator[Block]:
    lines = [" ".join(line.split()) for line in raw_lines]
    width = max(map(len, lines), default=0)
    paragraphs: list[list[str]] = []
    for line in lines:
        if paragraphs and _is_continuation(paragraphs[-1][-1], line, width):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    for paragraph in map(" ".join, paragraphs):
        if not (marker := _LIST_MARKER_PATTERN.match(paragraph)):
            yield Paragraph(paragraph)
        elif len(paragraphs) == 1 and marker[0][0].isdigit() and is_heading_like(paragraph[marker.end() :]):
            yield Heading(paragraph[marker.end() :], 2)
        else:
            yield ListItem(paragraph[marker.end() :])


def _is_continuation(previous_line: str, line: str, width: int) -> bool:
    """Return whether `previous_line` ends because of wrapping at `width`, not because its paragraph ends."""
    if _LIST_MARKER_PATTERN.match(line) or _FIELD_PATTERN.match(line):
        return False
    if line[0].islower():
        return True
    is_full = _MIN_WRAP_WIDTH <= width <= _MAX_WRAP_WIDTH and len(previous_line) + len(line.split()[0]) >= width - 2
    if previous_line.endswith((".", "!", "?", ":")):
        return is_full
    if _FIELD_PATTERN.match(previous_line) or width < _MIN_WRAPPED_LINE_CHARS:
        return is_full and previous_line.split()[-1].islower()
    return is_full or len(previous_line) >= _MIN_WRAPPED_LINE_CHARS
