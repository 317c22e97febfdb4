"""The HTML page and the comparison that all evaluations share."""

from dataclasses import replace

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from assistant.cli.evaluate import app
from assistant.cli.evaluate.report_output import ReportOutput
from assistant.errors import HarkenError
from assistant.evaluation.report import Case, Column, Report, ScatterPlot, Table
from assistant.evaluation.report.axis import Axis
from assistant.evaluation.report.comparison import join_cases, join_tables
from assistant.evaluation.report.html_page import read_report, render_page, write_page

MARKUP = '"></script></svg><img src=x.png> & café {{ 1 }}'


def build_report(model, rows, failed_ids=()):
    table = Table("Accuracy", "File", [Column.for_count("Rows"), Column("Score")], rows)
    cases = [Case(case_id, {"Request": case_id}, {"Predicted": model}) for case_id in failed_ids]
    return Report("Tool calling", model, [table], cases)


def test_markup_in_any_field_stays_text_and_survives_round_trip(tmp_path):
    report = Report(
        MARKUP,
        MARKUP,
        [Table(MARKUP, MARKUP, [Column(MARKUP)], {"z": [None], MARKUP: [-1.5]}, MARKUP)],
        [Case(MARKUP, {MARKUP: MARKUP}, {MARKUP: MARKUP})],
        [ScatterPlot(MARKUP, MARKUP, MARKUP, [(1, 2)])],
        MARKUP,
    )
    write_page([report], tmp_path / "report.html")
    page = lxml.html.parse(tmp_path / "report.html")
    assert page.xpath("//*[@src or @href]") == []
    assert page.xpath("//script/@type") == ["application/json"]
    assert page.xpath("//dd/text()") == [MARKUP, MARKUP]
    assert render_page([read_report(tmp_path / "report.html")]) == render_page([report])


def test_bar_widths_are_proportional_to_plotted_values():
    page = lxml.html.fromstring(render_page([build_report("small", {"a": [900, 20], "b": [900, 80]})]))
    first_width, second_width = map(float, page.xpath("//rect/@width"))
    assert second_width / first_width == pytest.approx(4, abs=0.01)


def test_comparison_joins_rows_by_label_and_cases_by_id():
    reports = [
        build_report("small", {"a": [10, 50], "b": [10, 20]}, ["fixed", "unchanged"]),
        build_report("large", {"b": [10, 70], "a": [10, None]}, ["unchanged", "regressed"]),
    ]
    (table,) = join_tables(reports)
    assert [column.heading for column in table.columns] == ["Rows", "Score, A", "Score, B", "B - A"]
    assert table.rows == {"a": [10, 50, None, None], "b": [10, 20, 70, 50]}
    groups = join_cases(reports)
    assert [(group, case.id) for group, (case,) in groups.items()] == [
        ("B", "regressed"),
        ("A", "fixed"),
        ("AB", "unchanged"),
    ]
    assert groups["B"][0].outputs == [None, {"Predicted": "large"}]


def test_compare_command_prints_and_writes_both_models(tmp_path):
    paths = [tmp_path / f"{name}.html" for name in ("small", "large", "both")]
    write_page([build_report("small", {"a": [10, 50]}, ["row 1"])], paths[0])
    write_page([build_report("large", {"a": [10, 62.5]})], paths[1])
    result = CliRunner().invoke(app, ["compare", str(paths[0]), str(paths[1]), "--html", str(paths[2])])
    assert "A: small\nB: large" in result.stdout
    assert lxml.html.parse(paths[2]).xpath("//td/text()") == ["10", "50.0", "62.5", "+12.5"]


@pytest.mark.parametrize(
    ("html_name", "baseline_name", "expected_error"),
    [
        ("missing/out.html", None, "not a writable directory"),
        ("out.html", "missing.html", "could not be read"),
        ("out.html", "empty.html", "is not a report"),
        ("out.html", "plain.html", "is not a report"),
        ("out.html", "chat.html", "cannot be compared"),
        (None, "chat.html", "needs --html"),
    ],
)
def test_invalid_output_options_fail_before_evaluation(tmp_path, html_name, baseline_name, expected_error):
    (tmp_path / "empty.html").touch()
    (tmp_path / "plain.html").write_text("<p>Hello</p>")
    if baseline_name == "chat.html":
        write_page([replace(build_report("small", {}), title="Chat")], tmp_path / "chat.html")
    with pytest.raises(HarkenError, match=expected_error):
        ReportOutput("Tool calling", True, *(name and tmp_path / name for name in (html_name, baseline_name)))


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(-(10**9), 10**9).map(lambda value: value / 1000)))
def test_axis_spans_its_values_with_few_ticks(values):
    axis = Axis.fit_values(values, 0, 100)
    assert 2 <= len(axis.ticks) <= 9
    assert all(0 <= axis.to_pixel(value) <= 100 for value in values)
