"""Report output shared by the `harken eval` subcommands."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.errors import HarkenError
from assistant.evaluation.report import Report
from assistant.evaluation.report.comparison import REPORT_LABELS, check_comparable, join_tables

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
HtmlOption = Annotated[
    Path | None,
    typer.Option("--html", dir_okay=False, help="Write a report with plots and the failed cases to this file."),
]
CompareOption = Annotated[
    Path | None, typer.Option("--compare", help="An earlier --html report, to show beside the results of this run.")
]


class ReportOutput:
    """The output of an evaluation. Create it first, so that a bad option fails before the evaluation runs."""

    def __init__(self, title: str, as_json: bool, html_path: Path | None, baseline_path: Path | None) -> None:
        """`title` is that of the report that `write_results` will get."""
        self.title, self._as_json, self._html_path = title, as_json, html_path
        self._baselines: list[Report] = []
        if html_path and not (html_path.parent.is_dir() and os.access(html_path.parent, os.W_OK)):
            raise HarkenError(f"{html_path} cannot be written: {html_path.parent} is not a writable directory.")
        if baseline_path:
            from assistant.evaluation.report.html_page import read_report

            if as_json and not html_path:
                raise HarkenError("--json prints only this run, so --compare needs --html with it.")
            self._baselines.append(read_report(baseline_path))
            check_comparable(self._baselines[0].title, title)

    def write_results(self, results: DataclassInstance, report: Report) -> None:
        """Print `results` as JSON if that was requested, and otherwise as `write_report` does."""
        if self._as_json:
            _print_json(results)
        self.write_report(report)

    def write_report(self, report: Report) -> None:
        """Print the tables unless stdout is for JSON, and write the HTML page if that was requested."""
        reports = [*self._baselines, report]
        if not self._as_json:
            _print_reports(reports)
        if self._html_path:
            from assistant.evaluation.report.html_page import write_page

            write_page(reports, self._html_path)
            typer.echo(f"Wrote {self._html_path}.", err=True)


def _print_json(results: DataclassInstance) -> None:
    """Print the fields of `results`, except `cases`, which is only for the HTML page."""
    typer.echo(json.dumps({name: value for name, value in asdict(results).items() if name != "cases"}))


def _print_reports(reports: Sequence[Report]) -> None:
    if len(reports) > 1:
        typer.echo("".join(f"{label}: {report.model}\n" for label, report in zip(REPORT_LABELS, reports, strict=True)))
    for index, table in enumerate(join_tables(reports)):
        _print_table(
            "\n" * bool(index) + table.title,
            [table.label_heading, *(column.heading for column in table.columns)],
            [
                (label, *(column.format_value(value) for column, value in zip(table.columns, row, strict=True)))
                for label, row in table.rows.items()
            ],
            table.note,
        )


def _print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], note: str = "") -> None:
    """Print `rows`, whose first cell is a left-aligned label and whose other cells are preformatted numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(heading, justify="right" if index else "left") for index, heading in enumerate(headings)]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    # Rich would truncate the numbers of a table that is wider than the terminal.
    console.width = max(
        console.width, console.measure(table, options=console.options.update_width(sys.maxsize)).maximum
    )
    console.print(title, end="\n\n", soft_wrap=True)
    console.print(table)
    if note:
        console.print(f"\n{note}", soft_wrap=True)
