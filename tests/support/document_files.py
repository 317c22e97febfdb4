"""Saves Markdown (headings, paragraphs, lists and tables) in each document format, with that format's own library."""

import csv
import textwrap
import zipfile
from email.message import EmailMessage

from markdown_it import MarkdownIt

from tests.support.pdf import build_pdf


def write_document(path, markdown):
    _WRITERS[path.suffix](path, markdown)
    return path


def _read_blocks(markdown):
    """Yield ("title" | "heading" | "paragraph", text), ("list", items) or ("table", rows)."""
    for block in markdown.strip().split("\n\n"):
        lines = block.splitlines()
        if block.startswith("#"):
            yield "heading" if block.startswith("##") else "title", block.lstrip("# ")
        elif block.startswith("- "):
            yield "list", [line[2:] for line in lines]
        elif block.startswith("|"):
            yield "table", [line.strip("| ").split(" | ") for line in lines if "---" not in line]
        else:
            yield "paragraph", block


def _render_html(markdown):
    return f"<html><body>{MarkdownIt('js-default').render(markdown)}</body></html>"


def _render_text(markdown, width):
    def render_block(kind, content):
        if kind == "table":
            return "\n".join("".join(cell.ljust(20) for cell in row).rstrip() for row in content)
        return "\n".join(f"- {item}" for item in content) if kind == "list" else textwrap.fill(content, width)

    return "\n\n".join(render_block(*block) for block in _read_blocks(markdown))


def _render_rows(markdown):
    rows = []
    for kind, content in _read_blocks(markdown):
        rows += content if kind == "table" else [[item] for item in content] if kind == "list" else [[content], []]
    return rows


def _write_csv(path, markdown):
    with path.open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(_render_rows(markdown))


def _write_xlsx(path, markdown):
    import openpyxl

    workbook = openpyxl.Workbook()
    for row in _render_rows(markdown):
        workbook.active.append([int(cell) if cell.isdecimal() else cell for cell in row])
    workbook.save(path)


def _write_docx(path, markdown):
    import docx

    document = docx.Document()
    for kind, content in _read_blocks(markdown):
        if kind == "table":
            table = document.add_table(0, len(content[0]))
            for row in content:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
        elif kind == "list":
            for item in content:
                document.add_paragraph(item, "List Bullet")
        else:
            document.add_paragraph(content, {"title": "Title", "heading": "Heading 1"}.get(kind))
    document.save(path)


def _write_odt(path, markdown):
    import odfdo

    document = odfdo.Document("text")
    document.body.clear()
    for kind, content in _read_blocks(markdown):
        if kind == "table":
            element = odfdo.Table("Table")
            element.set_values(content)
        elif kind == "list":
            element = odfdo.List(content)
        else:
            element = odfdo.Paragraph(content) if kind == "paragraph" else odfdo.Header(1 + (kind != "title"), content)
        document.body.append(element)
    document.save(path)


def _write_pptx(path, markdown):
    import pptx

    presentation = pptx.Presentation()
    for kind, content in _read_blocks(markdown):
        if kind in ("title", "heading"):
            slide = presentation.slides.add_slide(presentation.slide_layouts[1])
            slide.shapes.title.text = content
        elif kind == "table":
            table = slide.shapes.add_table(len(content), len(content[0]), 0, 0, 5_000_000, 2_000_000).table
            for row_index, row in enumerate(content):
                for column_index, text in enumerate(row):
                    table.cell(row_index, column_index).text = text
        else:
            slide.shapes.add_textbox(0, 0, 1, 1).text = "\n".join(content) if kind == "list" else content
    presentation.save(path)


def _write_epub(path, markdown):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/epub+zip")
        archive.writestr(
            "META-INF/container.xml",
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfiles><rootfile full-path="book/package.opf"/></rootfiles></container>',
        )
        archive.writestr(
            "book/package.opf",
            '<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="text" href="the%20text.xhtml"/>'
            '</manifest><spine><itemref idref="text"/></spine></package>',
        )
        archive.writestr("book/the text.xhtml", f'<?xml version="1.0" encoding="utf-8"?>{_render_html(markdown)}')


def _write_eml(path, markdown):
    subject, _, body = markdown.strip().partition("\n\n")
    message = EmailMessage()
    message["Subject"] = subject.lstrip("# ")
    message.set_content(_render_text(body, 72))
    message.add_alternative(_render_html(body), subtype="html")
    path.write_bytes(bytes(message))


_WRITERS = {
    ".md": lambda path, markdown: path.write_text(markdown, "utf-8"),
    ".txt": lambda path, markdown: path.write_text(_render_text(markdown, 68), "utf-16", newline="\r\n"),
    ".html": lambda path, markdown: path.write_text(_render_html(markdown), "utf-8"),
    ".pdf": lambda path, markdown: path.write_bytes(build_pdf(_render_text(markdown, 88))),
    ".csv": _write_csv,
    ".xlsx": _write_xlsx,
    ".docx": _write_docx,
    ".odt": _write_odt,
    ".pptx": _write_pptx,
    ".epub": _write_epub,
    ".eml": _write_eml,
}
