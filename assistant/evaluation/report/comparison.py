"""Joins two reports of one evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from assistant.errors import HarkenError
from assistant.evaluation.report import Case, Column, Report, Table

REPORT_LABELS = "AB"  # The baseline, then the candidate.


@dataclass(frozen=True)
class JoinedCase:
    id: str
    inputs: Mapping[str, str]
    outputs: Sequence[Mapping[str, str] | None]  # Per report. None if that report does not list the case.


def check_comparable(baseline_title: str, candidate_title: str) -> None:
    if baseline_title != candidate_title:
        raise HarkenError(f'A report of "{baseline_title}" cannot be compared with one of "{candidate_title}".')


def join_tables(reports: Sequence[Report]) -> Sequence[Table]:
    """Return the tables of one report, or the side-by-side tables of two."""
    if len(reports) == 1:
        return reports[0].tables
    baseline, candidate = reports
    pairs = zip(baseline.tables, candidate.tables, strict=False)
    return [*(_join_table_pair(*pair) for pair in pairs), *candidate.tables[len(baseline.tables) :]]


def join_cases(reports: Sequence[Report]) -> dict[str, list[JoinedCase]]:
    """Group the cases by the reports that list them. Those that only the candidate lists come first."""
    indexes: list[dict[str, Case]] = [{case.id: case for case in report.cases} for report in reports]
    groups: dict[str, list[JoinedCase]] = {"B": [], "A": [], "AB": []}
    for case_id, case in {case.id: case for report in reports for case in report.cases}.items():
        labels = "".join(label for label, index in zip(REPORT_LABELS, indexes, strict=False) if case_id in index)
        outputs = [index[case_id].outputs if case_id in index else None for index in indexes]
        groups[labels].append(JoinedCase(case_id, case.inputs, outputs))
    return {labels: cases for labels, cases in groups.items() if cases}


def _join_table_pair(baseline: Table, candidate: Table) -> Table:
    """Split each column into A, B and their difference, unless it is unplotted and equal in both tables."""
    tables = (baseline, candidate)
    values = [
        {
            (label, column.heading): value
            for label, row in table.rows.items()
            for column, value in zip(table.columns, row, strict=True)
        }
        for table in tables
    ]
    columns: list[Column] = []
    rows: dict[str, list[float | None]] = {label: [] for table in tables for label in table.rows}
    for heading, column in {column.heading: column for table in tables for column in table.columns}.items():
        pairs = [(values[0].get((label, heading)), values[1].get((label, heading))) for label in rows]
        if all(first == second for first, second in pairs) and not column.is_plotted:
            columns.append(column)
            cells: list[Sequence[float | None]] = [pair[:1] for pair in pairs]
        else:
            columns += [replace(column, heading=f"{heading}, {label}") for label in REPORT_LABELS]
            columns.append(Column("B - A", f"+z{column.number_format}", is_plotted=False))
            cells = [
                (first, second, None if first is None or second is None else second - first) for first, second in pairs
            ]
        for row, row_cells in zip(rows.values(), cells, strict=True):
            row += row_cells
    return Table(
        _join_texts(baseline.title, candidate.title),
        candidate.label_heading,
        columns,
        rows,
        _join_texts(baseline.note, candidate.note),
    )


def _join_texts(baseline_text: str, candidate_text: str) -> str:
    if baseline_text == candidate_text:
        return candidate_text
    texts = (baseline_text, candidate_text)
    return "\n".join(f"{label}: {text}" for label, text in zip(REPORT_LABELS, texts, strict=True) if text)
