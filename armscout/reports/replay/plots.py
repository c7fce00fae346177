"""All of the report's plots."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go

from armscout.analysis.regression import Regression
from armscout.analysis.result import Figures
from armscout.recordings.recording import Recording
from armscout.reports.colours import BLUE, LIGHT_GREY, ORANGE
from armscout.reports.pages.charts import line, over_time, with_tolerance
from armscout.reports.replay import joint_plots
from armscout.reports.replay.hand_plots import hand_plots
from armscout_calibration.recorded.calibration import RecordedCalibration

CLOSE_UP, WHOLE_UP_TO = 20.0, 90.0  # s


def plots(
    result: Figures,
    recording: Recording,
    compared: Regression | None,
    calibration: RecordedCalibration | None,
) -> Iterator[tuple[str, go.Figure]]:
    yield from hand_plots(recording, calibration)
    if calibration and (figure := joint_plots.torques(recording, calibration)):
        yield "torques", figure
    yield "motion", joint_plots.motion(recording, [stop["time_s"] for stop in result["audit"]["stops"] or []])
    yield "timing", _timing(recording)
    if len(result["audit"]["episodes"]) > 1:
        yield "episodes", _episodes(result["audit"]["episodes"])
    if compared:
        yield "regression", _regression(compared)


def views(result: Figures, recording: Recording) -> dict[str, tuple[float, float]]:
    """Stretches of time in s, by the names of their buttons. The page opens on the first."""
    duration, stops = result["joint_states"]["duration_s"], result["audit"]["stops"]
    whole = {"All of it": (0.0, duration)}
    if duration <= CLOSE_UP:
        return whole
    fastest = float(
        recording.seconds(recording.states.stamps[np.abs(recording.velocity).max(axis=1).argmax()])
    )
    episodes = result["audit"]["episodes"]
    ends = {"First stop": stops[0]["time_s"] + CLOSE_UP / 4} if stops else {}
    ends |= {"Last episodes": episodes[-1]["start_s"] + CLOSE_UP / 2} if len(episodes) > 1 else {}
    ends |= {"Fastest motion": fastest + CLOSE_UP / 2}
    clipped = {name: float(np.clip(end, CLOSE_UP, duration)) for name, end in ends.items()}
    close_ups = {name: (end - CLOSE_UP, end) for name, end in clipped.items()}
    return whole | close_ups if duration <= WHOLE_UP_TO else close_ups | whole


def _timing(recording: Recording) -> go.Figure:
    states, figure = recording.states, over_time(240, "between states (ms)")
    seconds = recording.seconds(states.stamps)[1:]
    if not (recording.is_in_lockstep or recording.is_table):
        figure.add_trace(line(seconds, np.diff(np.sort(states.heard)) / 1e6, "as they arrived", LIGHT_GREY))
    figure.add_trace(line(seconds, np.diff(states.stamps) / 1e6, "by their stamps", BLUE))
    return figure.update_layout(showlegend=True, meta=None)  # a gap is to be seen wherever it is


def _episodes(episodes: list[Figures]) -> go.Figure:
    figure = over_time(260, "steps")
    outcomes = (True, "reached", BLUE), (False, "missed", ORANGE), (None, "not judged", LIGHT_GREY)
    for phase, symbol in {"training": "circle", "evaluation": "triangle-up", "goal": "square"}.items():
        for success, outcome, colour in outcomes:
            if shown := [each for each in episodes if (each["phase"], each["success"]) == (phase, success)]:
                starts, steps = (np.array([each[key] for each in shown]) for key in ("start_s", "steps"))
                trace = line(starts, steps, f"{phase}, {outcome}", colour, mode="markers")
                figure.add_trace(trace.update(marker={"symbol": symbol, "size": 7}))
    return figure.update_layout(showlegend=True, meta=None)


def _regression(compared: Regression) -> go.Figure:
    figure = over_time(260, "difference (% of the torque limit)")
    figure.add_trace(line(compared.seconds, 100 * compared.differences, "a decision", BLUE, mode="markers"))
    return with_tolerance(figure, 100 * compared.figures["tolerance"]).update_layout(meta=None)
