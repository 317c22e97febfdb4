"""The report model that every evaluation fills. The terminal and the HTML page are both rendered from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    heading: str
    number_format: str = ".1f"  # A format specification, such as ",.0f" or ".1%".
    is_plotted: bool = True  # The plotted columns of a table share one axis, so they need one unit.

    @staticmethod
    def for_count(heading: str) -> Column:
        return Column(heading, ",.0f", is_plotted=False)

    def format_value(self, value: float | None) -> str:
        return "-" if value is None else format(value, self.number_format)


@dataclass(frozen=True)
class Table:
    title: str
    label_heading: str
    columns: Sequence[Column]
    rows: Mapping[str, Sequence[float | None]]  # By row label: one value per column, None if it is undefined.
    note: str = ""


@dataclass(frozen=True)
class ScatterPlot:
    title: str
    x_label: str
    y_label: str
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Case:
    """One example. Both mappings go from a caption to plain text, which may have several lines."""

    id: str  # Unique in a report and stable across runs: a comparison joins the cases on it.
    inputs: Mapping[str, str]  # Independent of the model: the request and the expected result.
    outputs: Mapping[str, str]


@dataclass(frozen=True)
class Report:
    """Two reports are comparable if `title` is equal. Tables are joined by position, rows and columns by name."""

    title: str  # The evaluation, without the model's name.
    model: str  # The model or configuration under test. It labels this report in a comparison.
    tables: Sequence[Table]
    cases: Sequence[Case] = ()
    scatter_plots: Sequence[ScatterPlot] = ()
    cases_heading: str = "Failed cases"
