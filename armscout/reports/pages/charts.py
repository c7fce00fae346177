"""What the page's plots share. Plotly draws them."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from armscout.reports.colours import BLACK, LIGHT_GREY, ORANGE
from armscout_core.arrays import Array

MAX_POINTS = 20_000  # per line
MAX_JOINTS, MAX_LABEL, MAX_MARKS = 12, 24, 50
ROW_HEIGHT = 95  # px
TIME = "time since the first joint state (s)"


def over_time(height: int, y_title: str) -> go.Figure:
    """The page's script keeps the time axes of all such plots together."""
    figure = styled(go.Figure(), height).update_layout(meta={"over_time": True})
    return figure.update_xaxes(title=TIME).update_yaxes(title=y_title, fixedrange=True, rangemode="tozero")


def by_joint(names: list[str]) -> go.Figure:
    """A row for each joint, over time."""
    names = names[:MAX_JOINTS]
    figure = make_subplots(len(names), 1, shared_xaxes=True, vertical_spacing=0.2 / len(names))
    for row, name in enumerate(names, 1):
        place = {
            "xref": "x domain",
            "yref": "y domain",
            "x": 0,
            "y": 1,
            "xanchor": "left",
            "yanchor": "bottom",
        }
        figure.add_annotation(text=as_text(name), showarrow=False, borderpad=0, row=row, col=1, **place)
    styled(figure, ROW_HEIGHT * len(names) + 100).update_layout(meta={"over_time": True})
    return figure.update_xaxes(title=TIME, row=len(names)).update_yaxes(fixedrange=True, nticks=4)


def styled(figure: go.Figure, height: int) -> go.Figure:
    figure.update_layout(
        template="none",
        height=height,
        margin={"l": 65, "r": 15, "t": 55, "b": 45},
        font={"family": "system-ui, sans-serif", "size": 12, "color": BLACK},
        legend={"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
    )
    return figure.update_xaxes(zeroline=False).update_yaxes(zeroline=False)


def line(seconds: Array, values: Array, name: str, colour: str, **style: Any) -> go.Scatter:
    x, y = (each.astype(np.float32) for each in thinned(seconds, values))
    own = {"mode": "lines", "line": {"color": colour, "width": 1.2}, "marker": {"color": colour, "size": 4}}
    return go.Scatter(x=x, y=y, name=name, legendgroup=name, **own | style)


def with_tolerance(figure: go.Figure, height: float) -> go.Figure:
    figure.add_hline(
        height, line={"color": ORANGE, "dash": "dash", "width": 1}, name="tolerance", showlegend=True
    )
    return figure.update_layout(showlegend=True)


def mark(figure: go.Figure, spans: list[tuple[float, float]], name: str) -> None:
    """Moments or stretches of time, across all rows."""
    look = {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": LIGHT_GREY,
        "opacity": 0.3,
        "name": name,
    }
    figure.layout.shapes += tuple(
        go.layout.Shape(
            x0=start, x1=end, line={"color": BLACK, "width": 2 * (start == end)}, showlegend=not index, **look
        )
        for index, (start, end) in enumerate(spans[:MAX_MARKS])
    )


def thinned(times: Array, values: Array) -> tuple[Array, Array]:
    """Keeps the lowest and the highest of each stretch, so that no spike is lost."""
    if len(values) <= MAX_POINTS:
        return times, values
    size = -(-2 * len(values) // MAX_POINTS)
    stretches = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = np.arange(0, len(values), size)
    rows = np.union1d(starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1))
    return times[rows], values[rows]


def as_text(name: str) -> str:
    """Plotly reads tags and links in a label."""
    return html.escape(name if len(name) <= MAX_LABEL else f"…{name[-MAX_LABEL:]}", quote=False)
