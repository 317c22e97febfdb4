"""`harken eval compare`."""

from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.evaluate.report_output import HtmlOption, ReportOutput


def compare_reports(
    baseline: Annotated[Path, typer.Argument(help="A report that --html wrote. It is shown as A.")],
    candidate: Annotated[Path, typer.Argument(help="Another report of the same evaluation. It is shown as B.")],
    html_path: HtmlOption = None,
) -> None:
    """Show two reports side by side, without running either evaluation again."""
    from assistant.evaluation.report.html_page import read_report

    report = read_report(candidate)
    ReportOutput(report.title, as_json=False, html_path=html_path, baseline_path=baseline).write_report(report)
