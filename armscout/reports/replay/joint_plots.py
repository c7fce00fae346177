"""The plots with a row for each joint."""

import numpy as np
import plotly.graph_objects as go

from armscout.recordings.recording import Recording
from armscout.reports.colours import BLUE, LIGHT_GREY, NOMINAL
from armscout.reports.pages.charts import MAX_JOINTS, by_joint, line, mark
from armscout_calibration.estimation.windows import Windows
from armscout_calibration.recorded.calibration import RecordedCalibration
from armscout_calibration.recorded.prediction import nominal_torques
from armscout_core.arrays import Array


def motion(recording: Recording, stops: list[float]) -> go.Figure:
    """Buttons choose the signal."""
    seconds, applied = recording.seconds(recording.states.stamps), recording.applied
    signals = {
        "Angle (rad)": (seconds, recording.position),
        "Velocity (rad/s)": (seconds, recording.velocity),
    }
    if len(applied):
        signals["Applied torque (N·m)"] = recording.seconds(applied.stamps), applied.values
    figure = by_joint(recording.names)
    for index, (name, (times, values)) in enumerate(signals.items()):
        for row, joint in enumerate(values.T[:MAX_JOINTS], 1):
            figure.add_trace(line(times, joint, name, BLUE, visible=not index, showlegend=False), row, 1)
    buttons = [
        {
            "label": name,
            "method": "restyle",
            "args": [{"visible": [each.name == name for each in figure.data]}],
        }
        for name in signals
    ]
    menu = {"type": "buttons", "direction": "right", "x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom"}
    mark(figure, [(moment, moment) for moment in stops], "guard stop")
    return figure.update_layout(updatemenus=[menu | {"buttons": buttons, "pad": {"b": 22}}], legend_x=0.6)


def torques(recording: Recording, calibration: RecordedCalibration) -> go.Figure | None:
    """The efforts, or else the applied torques, beside what the motion should have needed."""
    fit, signal = (
        (calibration.efforts, calibration.motion.efforts)
        if calibration.efforts
        else (calibration.applied, calibration.motion.applied)
    )
    if not (fit and signal):
        return None
    is_sparse = len(fit.windows) > 1 and np.median(fit.windows.starts[1:] - fit.windows.ends[:-1]) > 0
    expected = {
        NOMINAL[0]: (nominal_torques(calibration.task, fit), NOMINAL[1]),
        "fitted": (fit.expected, BLUE),
    }
    figure, name = by_joint(recording.names), "measured effort" if calibration.efforts else "applied torque"
    for joint in range(min(len(recording.names), MAX_JOINTS)):
        recorded = signal.values[:, joint] / fit.units[joint]
        figure.add_trace(line(signal.seconds, recorded, name, LIGHT_GREY, showlegend=not joint), joint + 1, 1)
        for label, (values, colour) in expected.items():
            trace = line(*_by_window(fit.windows, values[:, joint]), label, colour, mode="lines+markers")
            figure.add_trace(
                trace.update(showlegend=not joint, marker_size=5 if is_sparse else 2), joint + 1, 1
            )
    mark(figure, _stretches(fit.windows[fit.is_disturbed]), "left out of the fit")
    return figure.update_yaxes(title={"text": "N·m", "standoff": 5})


def _by_window(windows: Windows, values: Array) -> tuple[Array, Array]:
    """With a break wherever a window is missing."""
    middles = (windows.starts + windows.ends) / 2
    breaks = np.flatnonzero(windows.starts[1:] > windows.ends[:-1]) + 1
    return np.insert(middles, breaks, middles[breaks]), np.insert(values, breaks, np.nan)


def _stretches(windows: Windows) -> list[tuple[float, float]]:
    is_apart = windows.starts[1:] > windows.ends[:-1] + 1
    starts, ends = np.append(True, is_apart)[: len(windows)], np.append(is_apart, True)[: len(windows)]
    return list(zip(windows.starts[starts].tolist(), windows.ends[ends].tolist(), strict=True))
