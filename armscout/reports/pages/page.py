"""A report as one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from importlib.resources import files as package_files
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from armscout.reports.report import Report

MAX_ROWS = 500  # of a table in the page


def render(
    template: str,
    report: Report,
    plots: Iterable[tuple[str, go.Figure]],
    values: Mapping[str, Any],
    whole: tuple[float, float] | None = None,
) -> str:
    """`template` extends `frame.html`, and is given the `values`. `whole` is the plots' span of time in s."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("armscout.reports", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    script = f"{get_plotlyjs()};\n{(package_files(__package__) / 'report.js').read_text(encoding='utf-8')}"
    return environment.get_template(template).render(
        values,
        report=report,
        # This JSON has every <, > and / escaped, so no name can end its element.
        plots={name: figure.to_json() for name, figure in plots},
        whole=whole,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        max_rows=MAX_ROWS,
    )
