"""Each pose's error before and after, and what the fit leaves, over each joint's angle."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from armscout.analysis.geometry import MeasuredGeometry
from armscout.reports.colours import BLACK, BLUE, CALIBRATED, GREY, NOMINAL, ORANGE
from armscout.reports.pages.charts import MAX_JOINTS, as_text, line, styled
from armscout_calibration.poses import PoseCalibration

MOST_POSES, COLUMNS = 1000, 3  # in each joint's panel, and panels in a row


def plots(geometry: MeasuredGeometry) -> Iterator[tuple[str, go.Figure]]:
    yield "errors", _errors(geometry.calibration)
    yield "residuals", _residuals(geometry.calibration, geometry.profile.model_names[:MAX_JOINTS])


def _errors(found: PoseCalibration) -> go.Figure:
    """A stray is drawn at the top, so that it does not set the scale."""
    figure, numbers, is_kept = styled(go.Figure(), 340), np.arange(len(found.angles)) + 1, ~found.is_stray
    for (name, colour), errors in {NOMINAL: found.before, CALIBRATED: found.after}.items():
        figure.add_trace(line(numbers[is_kept], 1000 * errors[is_kept], name, colour, mode="markers"))
    if len(strays := numbers[found.is_stray]):
        top = 1050 * np.nanmax([found.before[is_kept], found.after[is_kept]], initial=0)
        trace = line(strays, np.full(len(strays), top), "stray", GREY, mode="markers", hoverinfo="x")
        figure.add_trace(trace.update(marker={"symbol": "x", "size": 7}))
    return figure.update_xaxes(title="pose").update_yaxes(title="error (mm)", rangemode="tozero")


def _residuals(found: PoseCalibration, names: list[str]) -> go.Figure:
    rows, kept = -(-len(names) // COLUMNS), np.flatnonzero(~found.is_stray)
    kept = kept[:: len(kept) // MOST_POSES + 1]
    figure = make_subplots(
        rows, COLUMNS, shared_yaxes="all", vertical_spacing=0.25 / rows, horizontal_spacing=0.03
    )
    for joint, name in enumerate(names):
        place, angles = (
            {"row": joint // COLUMNS + 1, "col": joint % COLUMNS + 1},
            np.degrees(found.angles[kept, joint]),
        )
        for axis, colour, residuals in zip(
            "xyz", (BLUE, ORANGE, BLACK), found.residuals[kept].T, strict=True
        ):
            trace = line(angles, 1000 * residuals, axis, colour, mode="markers", showlegend=not joint)
            figure.add_trace(trace.update(marker_size=3.5, opacity=0.7), **place)
        figure.update_xaxes(title={"text": f"{as_text(name)} (°)", "standoff": 4}, **place)
    return styled(figure, 220 * rows + 80).update_yaxes(title="residual (mm)", col=1)
