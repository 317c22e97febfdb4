"""Reads and writes reports as self-contained HTML pages. A page embeds its reports as JSON, for later comparisons."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
import lxml.etree
import lxml.html
from pydantic import TypeAdapter

from assistant.errors import HarkenError
from assistant.evaluation.report import Report
from assistant.evaluation.report.axis import Axis
from assistant.evaluation.report.comparison import REPORT_LABELS, join_cases, join_tables

_DATA_ELEMENT_ID = "harken-reports"
_REPORTS_ADAPTER = TypeAdapter(list[Report])


def render_page(reports: Sequence[Report]) -> str:
    """Render one report, or a baseline and a candidate side by side."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {}  # The default sorts keys, which would reorder the rows.
    return environment.get_template("page.html.jinja").render(
        reports=reports,
        labels=REPORT_LABELS,
        tables=join_tables(reports),
        case_groups=join_cases(reports),
        fit_axis=Axis.fit_values,
        data_element_id=_DATA_ELEMENT_ID,
        data=_REPORTS_ADAPTER.dump_python(list(reports), mode="json"),
    )


def write_page(reports: Sequence[Report], path: Path) -> None:
    page = render_page(reports)
    try:
        path.write_text(page, "utf-8", errors="replace")
    except OSError as error:
        raise HarkenError(f"{path} could not be written: {error.strerror}.") from error


def read_report(path: Path) -> Report:
    """Return the report in the page at `path`; from a comparison, the candidate."""
    try:
        page = lxml.html.fromstring(path.read_bytes(), parser=lxml.html.HTMLParser(huge_tree=True))
        return _REPORTS_ADAPTER.validate_json(page.get_element_by_id(_DATA_ELEMENT_ID).text or "")[-1]
    except OSError as error:
        raise HarkenError(f"{path} could not be read: {error.strerror}.") from error
    except (LookupError, ValueError, lxml.etree.LxmlError) as error:
        raise HarkenError(f"{path} is not a report that `harken eval --html` wrote.") from error
