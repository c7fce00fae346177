"""The report's plots, each as a PNG."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from armscout.bags.recording import Recording
from armscout.replay.regression import Regression
from armscout.reports.plots import BLUE, GREY, ORANGE
from armscout_core.arrays import Array

MAX_POINTS = 4000  # per line
MAX_JOINTS = 10  # there are no more colours
MAX_LABEL = 32
CLOSE_UP = 10.0  # s
TIME = "time since the first joint state (s)"


def plots(result: dict[str, Any], recording: Recording, compared: Regression | None) -> dict[str, bytes]:
    images = {}
    with matplotlib.rc_context({"text.parse_math": False, "legend.frameon": False}):  # a name may hold a $
        for name, figure in _figures(result, recording, compared):
            figure.savefig(file := BytesIO(), format="png", dpi=110)
            images[name] = file.getvalue()
    return images


def _figures(
    result: dict[str, Any], recording: Recording, compared: Regression | None
) -> Iterator[tuple[str, Figure]]:
    stops, duration = result["audit"]["stops"] or [], result["joint_states"]["duration_s"]
    yield "motion", _motion(recording, stops, 0, duration)
    if duration > 3 * CLOSE_UP:
        fastest = recording.states.stamps[np.abs(recording.velocity).max(axis=1).argmax()]
        end = max(
            min((stops[0]["time_s"] if stops else float(recording.seconds(fastest))) + 2, duration), CLOSE_UP
        )
        yield "close-up", _motion(recording, stops, end - CLOSE_UP, end)
    yield "timing", _timing(recording)
    if result["audit"]["episodes"]:
        yield "episodes", _episodes(result["audit"]["episodes"])
    if compared:
        yield "regression", _regression(compared)
    if "missing" not in result["drift"]:
        yield "drift", _drift(result["drift"], recording.names)


def _motion(recording: Recording, stops: list[dict[str, Any]], start: float, end: float) -> Figure:
    moments = [stop["time_s"] for stop in stops if start <= stop["time_s"] <= end]
    panels = {
        "angle from the first (rad)": (recording.states.stamps, recording.position - recording.position[0]),
        "velocity (rad/s)": (recording.states.stamps, recording.velocity),
    }
    if len(recording.applied):
        panels["applied torque (N·m)"] = recording.applied.stamps, recording.applied.values
    figure = _figure(2.1 * len(panels) + 0.4)
    for axes, (label, (stamps, values)) in zip(
        figure.subplots(len(panels), sharex=True), panels.items(), strict=True
    ):
        seconds = recording.seconds(stamps)
        shown = (start <= seconds) & (seconds <= end)
        lines = [_line(axes, seconds[shown], joint[shown]) for joint in values.T[:MAX_JOINTS]]
        marks = [axes.axvline(moment, color="black", linestyle=":") for moment in moments[:100]]
        axes.set_ylabel(label)
    axes.set_xlabel(TIME)
    labels = [*map(_short, recording.names[:MAX_JOINTS]), *["guard stop"] * bool(marks)]
    figure.legend([*lines, *marks[:1]], labels, loc="outside right upper")
    return figure


def _timing(recording: Recording) -> Figure:
    figure, seconds = _figure(2.4), recording.seconds(recording.states.stamps)
    axes, periods = figure.add_subplot(), 1000 * np.diff(seconds)
    _line(axes, seconds[1:], periods, color=BLUE)
    axes.set(xlabel=TIME, ylabel="between states (ms)", ylim=(0, 1.15 * periods.max()))
    return figure


def _episodes(episodes: list[dict[str, Any]]) -> Figure:
    figure = _figure(2.8)
    axes = figure.add_subplot()
    outcomes = (True, "reached", BLUE), (False, "missed", ORANGE), (None, "not judged", GREY)
    for phase, marker in {"training": "o", "evaluation": "^", "goal": "s"}.items():
        for success, outcome, colour in outcomes:
            if shown := [each for each in episodes if (each["phase"], each["success"]) == (phase, success)]:
                places = [each["start_s"] for each in shown], [each["steps"] for each in shown]
                axes.scatter(*places, color=colour, marker=marker, s=18, label=f"{phase}, {outcome}")
    axes.set(xlabel=TIME, ylabel="steps", ylim=(0, 1.1 * max(each["steps"] for each in episodes) + 1))
    figure.legend(loc="outside right upper")
    return figure


def _regression(compared: Regression) -> Figure:
    figure = _figure(2.6)
    axes = figure.add_subplot()
    axes.plot(
        *_thinned(compared.seconds, compared.differences), ".", color=BLUE, markersize=3, label="a decision"
    )
    axes.axhline(compared.figures["tolerance"], color=ORANGE, linestyle="--", label="tolerance")
    top = max(1.1 * compared.differences.max(), 2 * compared.figures["tolerance"], 1e-6)
    axes.set(xlabel=TIME, ylabel="difference, of the torque limit", ylim=(-0.05 * top, top))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right upper")
    return figure


def _drift(drift: dict[str, Any], names: list[str]) -> Figure:
    figure = _figure(3.0)
    axes, horizons = figure.add_subplot(), [0, *drift["horizons_s"]]
    for joint in drift["joints"]:
        colour = f"C{names.index(joint['joint'])}"
        axes.plot(horizons, [0, *joint["error"]], "o-", color=colour, label=_short(joint["joint"]))
        axes.plot(horizons, [0, *joint["motion"]], ":", color=colour)
    axes.plot([], [], ":", color=GREY, label="how far it moved")
    axes.set(xlabel="horizon (s)", ylabel="simulator's error (rad, RMS)")
    figure.legend(loc="outside right upper")
    return figure


def _figure(height: float) -> Figure:
    return Figure(figsize=(10, height), layout="constrained")


def _line(axes: Axes, times: Array, values: Array, **style: Any) -> Any:
    return axes.plot(*_thinned(times, values), linewidth=0.8, **style)[0]


def _thinned(times: Array, values: Array) -> tuple[Array, Array]:
    """Keeps the lowest and the highest of each stretch, so that no spike is lost."""
    if len(values) <= MAX_POINTS:
        return times, values
    size = -(-2 * len(values) // MAX_POINTS)
    stretches = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = np.arange(0, len(values), size)
    rows = np.union1d(starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1))
    return times[rows], values[rows]


def _short(name: str) -> str:
    name = ascii(name)[1:-1]  # the font may lack other letters
    return name if len(name) <= MAX_LABEL else f"…{name[-MAX_LABEL:]}"
