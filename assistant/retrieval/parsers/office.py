"""Parses Microsoft Office and OpenDocument files. Each library is imported only for its own format."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

from assistant.retrieval.parsers.blocks import Block, Heading, ListItem, Paragraph, Table
from assistant.retrieval.parsers.markup import parse_html

_MAX_REPEATED_CELLS = 100  # A spreadsheet pads each row to its full width with one repeated empty cell.
_CURRENCY_PATTERN = re.compile(r"\[\$([^\]-]*)[^\]]*\]|([$€£¥₹])")


def parse_docx(file: IO[bytes]) -> Iterator[Block]:
    import mammoth

    style_map = "\n".join(
        ["p.Title => h1:fresh", *(f"p.Heading{level} => h{level + 1}:fresh" for level in range(1, 6))]
        + [f"p.{style} => ul > li:fresh" for style in ("ListBullet", "ListBullet2", "ListNumber", "ListNumber2")]
    )
    yield from parse_html(mammoth.convert_to_html(file, style_map=style_map, convert_image=lambda image: []).value)


def parse_pptx(file: IO[bytes]) -> Iterator[Block]:
    import pptx

    for index, slide in enumerate(pptx.Presentation(file).slides):
        title = slide.shapes.title
        yield Heading(title.text if title is not None else "", min(index, 1))
        yield from _parse_shapes(shape for shape in slide.shapes if shape != title)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            yield from map(Paragraph, notes.text.splitlines())


def parse_xlsx(file: IO[bytes]) -> Iterator[Block]:
    import openpyxl

    for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # The declared dimensions are often wrong.
            yield _create_sheet_heading(sheet.title)
            yield Table([[_format_cell(cell) for cell in row] for row in sheet.iter_rows()])


def parse_opendocument(file: IO[bytes]) -> Iterator[Block]:
    import odfdo

    if not zipfile.is_zipfile(file):  # odfdo would raise TypeError.
        raise zipfile.BadZipFile
    file.seek(0)
    document = odfdo.Document(io.BytesIO(file.read()))
    for element in document.body.get_elements("//text:tracked-changes|//office:annotation|//text:table-of-content"):
        element.delete()
    for element in document.body.children:
        if document.get_type() == "spreadsheet" and isinstance(element, odfdo.Table):
            yield _create_sheet_heading(element.name or "")
        yield from _parse_opendocument_element(element)


def _create_sheet_heading(sheet_name: str) -> Heading:
    return Heading("" if re.fullmatch(r"Sheet ?\d*", sheet_name) else sheet_name, 1)


def _parse_shapes(shapes: Iterable[Any]) -> Iterator[Block]:
    for shape in shapes:
        if shape.has_text_frame:
            lines = [paragraph.text for paragraph in shape.text_frame.paragraphs if paragraph.text.strip()]
            yield from map(ListItem if len(lines) > 1 else Paragraph, lines)
        elif getattr(shape, "has_table", False):
            yield Table([[cell.text for cell in row.cells] for row in shape.table.rows])
        elif getattr(shape, "has_chart", False):
            for plot in shape.chart.plots:
                columns = [["", *plot.categories], *([series.name, *series.values] for series in plot.series)]
                yield Table([[_format_value(value, "General") for value in row] for row in zip(*columns, strict=False)])
        else:
            yield from _parse_shapes(getattr(shape, "shapes", ()))


def _format_cell(cell: Any) -> str:
    return _format_value(cell.value, (cell.number_format or "General").partition(";")[0])


def _format_value(value: object, number_format: str) -> str:
    """Return `value` as a spreadsheet displays it under `number_format`, except that a month is spelled out."""
    match value:
        case None:
            return ""
        case datetime.datetime() if value.time() != datetime.time.min:
            return f"{value.day} {value:%B %Y %H:%M}"
        case datetime.date():
            return f"{value.day} {value:%B %Y}"
        case datetime.time():
            return f"{value:%H:%M}"
        case bool():
            return str(value).upper()
        case int() | float():
            return _format_number(value, number_format)
        case _:
            return str(value)


def _format_number(value: float, number_format: str) -> str:
    currency = _CURRENCY_PATTERN.search(number_format)
    unit = (currency[1] or currency[2] or "") if currency else "".join(re.findall(r'"([^"]*)"', number_format)).strip()
    digits = re.search(r"[#,]*(0+)(?:\.(0+))?", re.sub(r'\[[^\]]*\]|"[^"]*"', "", number_format))
    if not digits:
        return f"{value:.15g}"
    is_percentage = "%" in number_format and not unit
    text = format(value * (100 if is_percentage else 1), f"{',' * (',' in digits[0])}.{len(digits[2] or '')}f")
    text = text.zfill(len(digits[1])) + "%" * is_percentage
    return f"{unit}{text}" if currency and len(unit) == 1 else f"{text} {unit}".strip()


def _parse_opendocument_element(element: Any, is_in_list: bool = False) -> Iterator[Block]:
    match element.tag:
        case "text:h":
            yield Heading(element.inner_text, int(element.get_attribute_string("text:outline-level") or 1))
        case "text:p" if element.get_attribute_string("text:style-name") == "Title":
            yield Heading(element.inner_text, 0)
        case "text:p":
            yield (ListItem if is_in_list else Paragraph)(element.inner_text)
        case "table:table":
            yield Table([_read_opendocument_row(row) for row in element.get_elements(".//table:table-row")])
        case _:
            for child in element.children:
                yield from _parse_opendocument_element(child, is_in_list or element.tag == "text:list")


def _read_opendocument_row(row: Any) -> list[str]:
    cells = []
    for cell in row.children:
        text = " ".join(paragraph.inner_text for paragraph in cell.get_elements(".//text:p|.//text:h"))
        cells += [text] * min(int(cell.get_attribute_string("table:number-columns-repeated") or 1), _MAX_REPEATED_CELLS)
    return cells
