"""Parses HTML, and the formats that are rendered as HTML: Markdown and EPUB."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any
from urllib.parse import unquote

import lxml.etree
import lxml.html

from assistant.errors import HarkenError
from assistant.retrieval.parsers.blocks import Block, Heading, ListItem, Paragraph, Table, is_heading_like
from assistant.retrieval.parsers.plain_text import decode_document, parse_plain_text

_INVISIBLE_TAGS = frozenset({"head", "script", "style", "template", "noscript", "nav", "svg", "s", "del", "strike"})
_INVISIBLE_STYLE_PATTERN = re.compile(r"display:\s*none|visibility:\s*hidden|line-through", re.IGNORECASE)
_BLOCK_TAGS = lxml.html.defs.block_tags | {
    *("article", "aside", "body", "br", "details", "figcaption", "figure", "footer", "header", "main", "section"),
    "summary",
} - {"ins"}
_MAX_CELL_SPAN = 100


def decode_html(data: bytes) -> str:
    if declaration := re.search(rb"(?:charset|encoding)=[\"']?(iso-8859-(?!1\b)\d+|windows-125\d)", data[:1024], re.I):
        return data.decode(declaration[1].decode(), "replace")
    return decode_document(data)


def parse_html(html: str) -> Iterator[Block]:
    if not html.strip():
        return
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = lxml.html.document_fromstring(f"{html}<p></p>".encode(), parser)  # lxml rejects a document with no element.
    if title := root.findtext("head/title"):
        yield Heading(title, 0)
    for element in [element for element in root.iterdescendants() if _is_invisible(element)]:
        element.drop_tree()
    yield from _parse_container(root)


def parse_markdown(text: str) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    if front_matter := re.match(r"\s*---\s*\n(.*?)\n---", text, re.DOTALL):
        yield from map(Paragraph, front_matter[1].splitlines())
        text = text[front_matter.end() :]
    # Consecutive "Label: value" lines are separate facts, although Markdown joins them into one paragraph.
    text = re.sub(r"(?<=\S)\r?\n(?=\**[A-Z][\w ]{0,30}\**:\** \S)", "  \n", text)
    yield from parse_html(MarkdownIt("js-default", {"html": True}).render(text))


def parse_epub(file: IO[bytes]) -> Iterator[Block]:
    with zipfile.ZipFile(file) as archive:
        if {"META-INF/rights.xml", "META-INF/sinf.xml"}.intersection(archive.namelist()):
            raise HarkenError("it is copy-protected")
        container = lxml.etree.fromstring(archive.read("META-INF/container.xml"))
        package_path = container.find(".//{*}rootfile").get("full-path")
        package = lxml.etree.fromstring(archive.read(package_path))
        yield Heading(package.findtext(".//{*}title") or "", 0)
        yield from (Paragraph(f"Author: {creator.text}") for creator in package.iterfind(".//{*}creator"))
        hrefs = {item.get("id"): unquote(item.get("href")) for item in package.iterfind(".//{*}item")}
        for reference in package.iterfind(".//{*}itemref"):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(package_path), hrefs[reference.get("idref")]))
            # An HTML parser does not close XHTML's <title/> or <script/>.
            chapter = re.sub(r"<(title|script|style)\b[^>]*/>", "", decode_html(archive.read(path)))
            yield from (block for block in parse_html(chapter) if not (isinstance(block, Heading) and block.level == 0))


def _is_invisible(element: Any) -> bool:
    return (
        element.tag in _INVISIBLE_TAGS
        or "hidden" in element.attrib
        or bool(_INVISIBLE_STYLE_PATTERN.search(element.get("style", "")))
    )


def _parse_container(element: Any) -> Iterator[Block]:
    """Yield the blocks in `element`. Each run of inline content between block elements is a paragraph."""
    inline_text = element.text or ""
    for child in element:
        if any(descendant.tag in _BLOCK_TAGS for descendant in child.iter()):
            if inline_text.strip():
                yield Paragraph(inline_text)
            inline_text = ""
            yield from _parse_element(child)
        else:
            inline_text += child.text_content()
        inline_text += child.tail or ""
    if inline_text.strip():
        yield Paragraph(inline_text)


def _parse_element(element: Any) -> Iterator[Block]:
    match element.tag:
        case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
            yield Heading(_get_text(element), int(element.tag[1]))
        case "p" if _is_bold_heading(element):
            yield Heading(_get_text(element), 7)
        case "li":
            for block in _parse_container(element):
                yield ListItem(block.text) if isinstance(block, Paragraph) else block
        case "dt":
            pass  # Each <dd> repeats it.
        case "dd":
            term = next(element.itersiblings("dt", preceding=True), None)
            yield Paragraph(("" if term is None else f"{_get_text(term).rstrip(':')}: ") + _get_text(element))
        case "pre":
            yield from parse_plain_text(element.text_content())
        case "table" if not element.xpath(".//table|.//h1|.//h2|.//h3"):  # Otherwise it only lays out the page.
            yield Table([[_get_text(caption)] for caption in element.iter("caption")] + _read_table_rows(element))
        case _:
            yield from _parse_container(element)


def _is_bold_heading(paragraph: Any) -> bool:
    text = paragraph.text_content().strip()
    is_bold = (
        len(paragraph) == 1 and paragraph[0].tag in ("b", "strong") and paragraph[0].text_content().strip() == text
    )
    return bool(is_bold and text and is_heading_like(text) and ": " not in text)


def _get_text(element: Any) -> str:
    return " ".join(block.text.strip() for block in _parse_container(element) if not isinstance(block, Table))


def _read_table_rows(table: Any) -> list[list[str]]:
    """Return the grid of `table`. A cell is repeated in each row that it spans, but not in each column."""
    rows: list[dict[int, str]] = [{} for _ in table.iter("tr")]
    for row_index, row_element in enumerate(table.iter("tr")):
        column = 0
        for cell in row_element.iterchildren("td", "th"):
            while column in rows[row_index]:
                column += 1
            text = _get_text(cell)
            for row in rows[row_index : row_index + _get_span(cell, "rowspan")]:
                row.update(dict.fromkeys(range(column, column + _get_span(cell, "colspan")), "") | {column: text})
    return [[row.get(column, "") for column in range(max(row, default=-1) + 1)] for row in rows]


def _get_span(cell: Any, attribute: str) -> int:
    value = cell.get(attribute, "")
    return max(1, min(int(value), _MAX_CELL_SPAN)) if value.isdecimal() else 1
