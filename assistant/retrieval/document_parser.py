"""Parses a file into short passages for retrieval."""

import contextlib
import io
import re
import textwrap
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from assistant.errors import HarkenError
from assistant.retrieval.parsers.blocks import Block, Heading, ListItem, Paragraph, Table
from assistant.retrieval.parsers.tables import Record, read_records
from assistant.retrieval.passage import Passage, PassageKind
from assistant.text.sentences import split_sentences

READER_VERSION = 3  # Increment it when the same file yields different passages, so that indexed files are read again.
_TEXT_SUFFIXES = {".txt", ".text", ".md", ".markdown", ".csv", ".tsv", ".html", ".htm", ".xhtml"}
_CONTAINER_SUFFIXES = {".pdf", ".docx", ".odt", ".ods", ".xlsx", ".pptx", ".epub", ".eml"}
SUPPORTED_SUFFIXES = _TEXT_SUFFIXES | _CONTAINER_SUFFIXES
_MAX_TEXT_BYTES = 5_000_000
_MAX_CONTAINER_BYTES = 100_000_000  # Higher than the text limit, because images make up most of such a file.
_MIN_PASSAGE_CHARS, _MAX_PASSAGE_CHARS = 40, 480
_MAX_HEADING_CHARS = 120
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # Office wraps an encrypted file in an OLE container.
# ANSI colour codes, padding, hyphenation marks and byte order marks.
_INVISIBLE_CHARS_PATTERN = re.compile(r"\x1b\[[\d;]*m|[\0\x02\x1a\u200b\ufeff\ufffe]|\xad(?![\r\n])")
# Decompose only ligatures: full NFKC would turn 1½ into 11/2 and 10² into 102.
_LIGATURES = {ord(ligature): unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"}


def extract_passages(path: Path) -> list[Passage]:
    """Return the passages of `path` in reading order. Raise `HarkenError` if it cannot be parsed."""
    suffix = path.suffix.lower()
    max_bytes = _MAX_TEXT_BYTES if suffix in _TEXT_SUFFIXES else _MAX_CONTAINER_BYTES
    try:
        if path.stat().st_size > max_bytes:
            raise HarkenError(f"it is larger than {max_bytes // 1_000_000} MB")
        with path.open("rb") as file:
            if suffix in (".docx", ".xlsx", ".pptx") and file.peek().startswith(_OLE_SIGNATURE):
                raise HarkenError("it needs a password, or is in the format of Office 2003")
            return _split_into_passages(path, _parse_file(suffix, file))
    except zipfile.BadZipFile as error:
        raise HarkenError("it is damaged") from error
    except OSError as error:
        raise HarkenError(f"it cannot be read: {error.strerror or 'it is damaged'}") from error


def _parse_file(suffix: str, file: IO[bytes]) -> Iterator[Block]:
    # The main process imports this module only for its constants.
    from assistant.retrieval.parsers import mail, markup, office, pdf, plain_text

    def read_text() -> str:
        return _INVISIBLE_CHARS_PATTERN.sub("", plain_text.decode_document(file.read()))

    match suffix:
        case ".md" | ".markdown":
            return markup.parse_markdown(read_text())
        case ".csv" | ".tsv":
            return plain_text.parse_delimited_text(read_text())
        case ".html" | ".htm" | ".xhtml":
            return markup.parse_html(markup.decode_html(file.read()))
        case ".epub":
            return markup.parse_epub(file)
        case ".pdf":
            return pdf.parse_pdf(file)
        case ".docx":
            return office.parse_docx(file)
        case ".xlsx":
            return office.parse_xlsx(file)
        case ".pptx":
            return office.parse_pptx(file)
        case ".odt" | ".ods":
            return office.parse_opendocument(file)
        case ".eml":
            return mail.parse_mail(file, _parse_attachment)
        case _:
            return plain_text.parse_plain_text(read_text())


def _parse_attachment(name: str, content: bytes) -> list[Block]:
    """Return no blocks for an unreadable attachment, so that its message is still indexed."""
    with contextlib.suppress(HarkenError, zipfile.BadZipFile):
        if (suffix := Path(name).suffix.lower()) in SUPPORTED_SUFFIXES:
            return list(_parse_file(suffix, io.BytesIO(content)))
    return []


def _normalize_text(text: str) -> str:
    text = _INVISIBLE_CHARS_PATTERN.sub("", unicodedata.normalize("NFC", text)).translate(_LIGATURES)
    return " ".join(text.split())


def _expand_tables(blocks: Iterable[Block]) -> Iterator[Heading | Paragraph | ListItem | Record]:
    for block in blocks:
        if isinstance(block, Table):
            yield from read_records(Table([list(map(_normalize_text, row)) for row in block.rows]))
        elif (text := _normalize_text(block.text)) or isinstance(block, Heading):
            yield replace(block, text=text)


def _split_into_passages(path: Path, blocks: Iterable[Block]) -> list[Passage]:
    passages: list[Passage] = []
    headings_by_level: dict[int, str] = {}
    introduction = ""  # The last paragraph's last sentence, if that ends with a colon.
    can_merge = False

    def append_lines(kind: PassageKind, lines: Iterable[str], subheading: str, merge: bool) -> None:
        headings = tuple(dict.fromkeys(filter(None, [*headings_by_level.values(), subheading[-_MAX_HEADING_CHARS:]])))
        for line in lines:
            for fragment in textwrap.wrap(line, _MAX_PASSAGE_CHARS) if len(line) > _MAX_PASSAGE_CHARS else [line]:
                last = passages[-1] if merge and passages else None
                if last and (last.kind, last.headings) == (kind, headings) and _has_capacity(last, len(fragment)):
                    passages[-1] = replace(last, lines=(*last.lines, fragment))
                else:
                    passages.append(Passage(path, headings, kind, (fragment,)))
                merge = True

    for block in _expand_tables(blocks):
        match block:
            case Heading(text, level):
                headings_by_level = {key: value for key, value in headings_by_level.items() if key < level}
                headings_by_level[level] = text[:_MAX_HEADING_CHARS].rstrip(":")
                introduction = ""
                if re.search(r"\d", text):  # It may state a fact, and only a passage's lines are quoted.
                    append_lines(PassageKind.PROSE, [text], "", merge=False)
            case Paragraph(text):
                sentences = split_sentences(text)
                # Split a paragraph only at the length limit, and merge only short paragraphs.
                is_short = bool(passages) and (
                    min(len(text), len(passages[-1].text)) < _MIN_PASSAGE_CHARS
                    or _has_capacity(passages[-1], len(text) + _MAX_PASSAGE_CHARS // 2)
                )
                append_lines(PassageKind.PROSE, sentences, "", can_merge and is_short)
                introduction = sentences[-1][:-1] if text.endswith(":") else ""
            case ListItem(text):
                append_lines(PassageKind.LIST, [text], introduction, can_merge)
            case Record(caption, fields):
                append_lines(PassageKind.RECORD, fields, caption or introduction, merge=False)
        can_merge = not isinstance(block, Heading) or bool(re.search(r"\d", block.text))
    return passages


def _has_capacity(passage: Passage, char_count: int) -> bool:
    return sum(map(len, passage.lines)) + char_count < _MAX_PASSAGE_CHARS
