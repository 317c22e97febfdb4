"""Finds the titles and the header of a table, and labels each cell with its column."""

import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assistant.retrieval.parsers.blocks import Paragraph, Table, is_heading_like

_NUMERIC_CELL_PATTERN = re.compile(r"(?!(?:19|20)\d\d$)\W{0,2}\d")  # A year may head a column.

type _Row = Sequence[str]


@dataclass(frozen=True)
class Record:
    caption: str  # The title rows above the record.
    fields: tuple[str, ...]  # "Column: value" for each non-empty cell.


def read_records(table: Table) -> Iterator[Record | Paragraph]:
    """Yield a `Record` for each data row, and a `Paragraph` for each title, note and "label, value" row."""
    rows = [[" ".join(cell.split()) for cell in row] for row in table.rows]
    widths = [_count_values(row) for row in rows]
    typical_width = statistics.median_high([width for width in widths if width > 1] or [2])
    header: _Row = ()
    title = subtitle = ""
    is_after_break = True
    for index, (row, width) in enumerate(zip(rows, widths, strict=True)):
        values = [cell for cell in row if cell]
        if width == 1:
            if is_heading_like(values[0]):
                title, subtitle = (title, values[0]) if header or title else (values[0], "")
            yield Paragraph(values[0])
        elif width > 1 and is_after_break and _is_header(row, rows[index + 1 : index + 6], typical_width, header):
            header = row
        elif width == 2 and not header:
            yield Paragraph(f"{values[0].rstrip(':')}: {values[1]}")
        elif width and row != header:
            yield Record(", ".join(filter(None, [title, subtitle])), tuple(_label_cells(header, row)))
        is_after_break = width <= 1 or not header


def _count_values(row: _Row) -> int:
    return sum(map(bool, row))


def _has_number(row: _Row) -> bool:
    return any(map(_NUMERIC_CELL_PATTERN.match, row))


def _is_header(row: _Row, next_rows: Sequence[_Row], typical_width: int, current_header: _Row) -> bool:
    next_rows = [next_row for next_row in next_rows if _count_values(next_row) > 1]
    if _has_number(row) or not next_rows or any(cell.endswith(":") for cell in row[:1]):
        return False
    if current_header or typical_width == 2:
        # A second table, or two columns that may be labels and values: only a contrast with the data identifies it.
        return all(map(_has_number, next_rows)) and not any(re.search(r"\d", cell) for cell in row)
    return _count_values(row) + (not row[0]) >= min(typical_width, _count_values(next_rows[0]))


def _label_cells(header: _Row, row: _Row) -> Iterator[str]:
    for index, cell in enumerate(row):
        label = header[index].rstrip(":").replace("_", " ") if index < len(header) else ""
        if cell:
            yield f"{label}: {cell}" if label else cell
