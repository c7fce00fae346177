"""The hand's path, and its distance to the goal."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from armscout.analysis.limits import BLOCK
from armscout.recordings.episodes import finished_episodes
from armscout.recordings.recording import Recording
from armscout.reports.colours import BLACK, BLUE, CALIBRATED, LIGHT_GREY, NOMINAL
from armscout.reports.pages.charts import MAX_POINTS, line, over_time, styled, with_tolerance
from armscout_calibration.measurements.motion import Signal
from armscout_calibration.recorded.calibration import RecordedCalibration
from armscout_core.robot.arm import Arm
from armscout_core.robot.sensor_model import SensorModel

VIEWS = {"From above": (0, 1), "From the side": (1, 2)}


def hand_plots(
    recording: Recording, calibration: RecordedCalibration | None
) -> Iterator[tuple[str, go.Figure]]:
    paths, goals = _paths(recording, calibration), _goals(recording)
    if not paths:
        return
    yield "path", _path(paths, goals)
    if recording.task and goals and np.isfinite(goals.values).any():
        name = next(name for name in ("object", CALIBRATED[0], NOMINAL[0]) if name in paths)
        yield "distance", _distance(name, paths[name][0], goals, recording.task.tolerance)


def _paths(recording: Recording, calibration: RecordedCalibration | None) -> dict[str, tuple[Signal, str]]:
    """By name, with a colour."""
    paths, profile, hand = {}, recording.profile, recording.hand
    is_fitted = calibration is not None and calibration.knows_geometry
    sensor = calibration.calibrator.model.sensor if calibration else SensorModel()
    for name, series, frame in (
        ("tracked hand", hand.series if is_fitted or hand.is_in_base else None, sensor),
        ("object", recording.object_poses, SensorModel()),
    ):
        if series:
            some = series[:: len(series) // MAX_POINTS + 1]
            paths[name] = (
                Signal(recording.seconds(some.stamps), frame.to_base(some.values[:, :3])),
                LIGHT_GREY,
            )
    if profile is None:
        return paths
    step = len(recording.states) // MAX_POINTS + 1
    seconds, angles = recording.seconds(recording.states.stamps[::step]), recording.position[::step]
    blocks = np.array_split(angles, len(angles) // BLOCK + 1)
    chain = Arm(profile).chain
    hands = {NOMINAL: [chain.hands(each) for each in blocks]}
    if calibration and calibration.knows_geometry:
        hands[CALIBRATED] = [calibration.calibrator.model.chain.hands(each) for each in blocks]
    return paths | {name: (Signal(seconds, np.vstack(own)), colour) for (name, colour), own in hands.items()}


def _goals(recording: Recording) -> Signal:
    """Each holds until the next. NaN stands for none."""
    rows = list(zip(recording.goals.stamps, recording.goals.values, strict=True))
    for each in (each for each in finished_episodes(recording) if each.record.goal):
        practice = each.run.task.practice
        is_practice = practice is not None and practice.includes(each.record.phase)
        rows.append((each.stamps[0], np.where(is_practice, np.nan, each.record.goal)))
        if each.record.phase != "goal":
            rows.append((each.stamps[-1] + 1, np.full(3, np.nan)))
    rows.sort(key=lambda row: row[0])
    return Signal(
        recording.seconds(np.array([row[0] for row in rows])), np.reshape([row[1] for row in rows], (-1, 3))
    )


def _path(paths: dict[str, tuple[Signal, str]], goals: Signal) -> go.Figure:
    """Each point carries its time, so that the page's script can show one stretch."""
    figure = styled(make_subplots(1, 2, subplot_titles=list(VIEWS), horizontal_spacing=0.1), 430)
    known = np.flatnonzero(np.isfinite(goals.values).all(axis=1))
    known = known[:: len(known) // MAX_POINTS + 1]
    shown = paths | (
        {"goal": (Signal(goals.seconds[known], goals.values[known]), BLACK)} if len(known) else {}
    )
    for column, (across, up) in enumerate(VIEWS.values(), 1):
        for name, (path, colour) in shown.items():
            x, y, seconds = np.array([path.values[:, across], path.values[:, up], path.seconds], np.float32)
            trace = go.Scatter(
                x=x, y=y, customdata=seconds, name=name, legendgroup=name, showlegend=column == 1
            )
            trace.update(mode="markers" if name == "goal" else "lines", hovertemplate="%{customdata:.1f} s")
            trace.update(
                line={"color": colour, "width": 5 if colour == LIGHT_GREY else 1.4},
                marker={"symbol": "x", "color": colour},
            )
            figure.add_trace(trace.update(opacity=0.5 if colour == LIGHT_GREY else 1), 1, column)
        figure.update_xaxes(title=f"{'xyz'[across]} (m)", col=column)
        figure.update_yaxes(title=f"{'xyz'[up]} (m)", scaleanchor="x" if column == 1 else "x2", col=column)
    return figure.update_annotations(font_size=13).update_layout(meta={"is_path": True}, showlegend=True)


def _distance(name: str, path: Signal, goals: Signal, tolerance: float) -> go.Figure:
    latest = np.searchsorted(goals.seconds, path.seconds, side="right") - 1
    distances = np.where(latest < 0, np.nan, np.linalg.norm(path.values - goals.values[latest], axis=1))
    figure = over_time(270, "distance to the goal (mm)")
    figure.add_trace(line(path.seconds, 1000 * distances, name, BLUE))
    return with_tolerance(figure, 1000 * tolerance)
