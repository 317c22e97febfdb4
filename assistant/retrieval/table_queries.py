"""Answers a question from all the rows of a table: a filter, a count, a sum, a maximum or a minimum."""

import re
from collections.abc import Sequence
from decimal import Decimal

from assistant.language.en import document_cues
from assistant.language.en.document_cues import Aggregation
from assistant.language.en.lexicon import extract_stems
from assistant.language.en.question_forms import MONEY
from assistant.retrieval.passage import Passage

# The last separator is the decimal one, unless three digits follow it.
_AMOUNT_PATTERN = re.compile(
    r"(?P<prefix>[^\w\s-]*\s?)(?P<whole>-?\d+(?:[., ]\d{3}(?!\d))*)(?:[.,](?P<fraction>\d+))?(?P<suffix>\s?\D{0,12})"
)
_MONTH_PATTERN = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_TOTAL_ROW_STEMS = extract_stems("total subtotal sum")

type _Row = dict[str, str]


def query_table(question: str, records: Sequence[Passage]) -> list[str] | None:
    """Return the answer's items, or None unless it involves several rows and the table explains every keyword."""
    aggregation, remainder = document_cues.parse_aggregation(question)
    asks_for_price = bool(document_cues.PRICE_CUE.search(question))
    stems = extract_stems(document_cues.PRICE_CUE.sub("", remainder)) - document_cues.GENERIC_STEMS
    rows = [(_parse_record(record), record) for record in records]
    rows = [pair for pair in rows if not extract_stems(next(iter(pair[0].values()))) & _TOTAL_ROW_STEMS]
    if len(rows) < 2:
        return None
    labels = list(rows[0][0])
    filter_stems = stems - extract_stems(" ".join([records[0].title, *labels]))
    rows = [(row, record) for row, record in rows if filter_stems <= _get_mentioned_stems(row, stems)]
    if len(rows) < 2 or not stems:
        return None
    if aggregation is None:
        table_names = [extract_stems(name) for name in (labels[0], *records[0].headings[-1:])]
        names_table = any(name_stems and name_stems <= stems for name_stems in table_names)
        asks_for_rows = filter_stems or (names_table and document_cues.may_request_list(question))
        return [record.text for _, record in rows] if asks_for_rows else None
    numeric_labels = [label for label in labels if all(_parse_amount(row.get(label, "")) for row, _ in rows)]
    candidates = [label for label in numeric_labels if extract_stems(label) & stems]
    if aggregation is Aggregation.COUNT and not candidates:
        return [document_cues.format_row_count(len(rows))]
    if asks_for_price and not candidates:
        candidates = [label for label in numeric_labels if MONEY.search(f"{label} {rows[0][0][label]}")]
    candidates = candidates or numeric_labels
    if len(candidates) != 1 or aggregation is Aggregation.COUNT:
        return None
    return _aggregate_column(aggregation, candidates[0], rows)


def _aggregate_column(aggregation: Aggregation, label: str, rows: Sequence[tuple[_Row, Passage]]) -> list[str] | None:
    amounts = [amount for row, _ in rows if (amount := _parse_amount(row[label]))]
    if len({units for _, units in amounts}) > 1:
        return None
    values, (prefix, suffix) = [value for value, _ in amounts], amounts[0][1]
    if aggregation is Aggregation.SUM:
        return [document_cues.format_total(label, f"{prefix}{sum(values):,}{suffix}", len(rows))]
    extreme = max(values) if aggregation is Aggregation.MAXIMUM else min(values)
    return [record.text for value, (_, record) in zip(values, rows, strict=True) if value == extreme]


def _parse_record(record: Passage) -> _Row:
    return {label: value or label for label, _, value in (line.partition(": ") for line in record.lines)}


def _get_mentioned_stems(row: _Row, question_stems: set[str]) -> set[str]:
    """Return the stems of the cells that the question names in full."""
    return {stem for value in row.values() if (stems := extract_stems(value)) <= question_stems for stem in stems}


def _parse_amount(cell: str) -> tuple[Decimal, tuple[str, str]] | None:
    """Return the number in `cell` and the text on each side of it, or None if `cell` is not a quantity."""
    if not (match := _AMOUNT_PATTERN.fullmatch(cell)) or _MONTH_PATTERN.search(cell):
        return None
    if re.fullmatch(r"-?\d{1,3}\.\d{3}", match["whole"]) and not match["fraction"]:  # 1.234 has two readings.
        return None
    number = re.sub(r"[., ]", "", match["whole"]) + (f".{match['fraction']}" if match["fraction"] else "")
    return Decimal(number), (match["prefix"], match["suffix"])
