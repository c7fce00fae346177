"""A report as one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from importlib.resources import files as package_files
from typing import TYPE_CHECKING, Any

import jinja2
from plotly.offline import get_plotlyjs

from armscout.analysis.result import Figures
from armscout.reports.pages.opening import Comparison, Step, fault_rows, repairs
from armscout.reports.report import Report

if TYPE_CHECKING:
    import plotly.graph_objects as go

MAX_ROWS = 500  # of a table in the page


def render(
    template: str,
    report: Report,
    result: Figures,
    comparisons: Iterable[Comparison],
    steps: Iterable[Step],
    plots: Iterable[tuple[str, "go.Figure"]] = (),
    **values: Any,
) -> str:
    """`template` extends `frame.html`, and is given the `result`'s fields and the `values`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("armscout.reports", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"column": _column, "capital": _capital, "base64": _base64}
    environment.tests["filled"] = any
    # This JSON has every <, > and / escaped, so no name can end its element.
    drawn = {name: figure.to_json() for name, figure in plots}
    script = _script() if drawn else ""
    return environment.get_template(template).render(
        result | values,
        report=report,
        faults=fault_rows(result),
        comparisons=list(comparisons),
        steps=[*repairs(result), *steps],
        plots=drawn,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        max_rows=MAX_ROWS,
    )


def _script() -> str:
    return f"{get_plotlyjs()};\n{(package_files(__package__) / 'report.js').read_text(encoding='utf-8')}"


def _column(
    rows: Iterable[Mapping[str, Any]], key: str, digits: int | None = None, scale: float = 1
) -> list[str]:
    """The cells of a table, which are empty where a row has no value."""

    def cell(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return str(value) if digits is None else f"{round(scale * value, digits) + 0.0:.{digits}f}"

    return ["" if row.get(key) is None else cell(row[key]) for row in rows]


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
