"""An experiment's pictures: its measure, and its learning curves."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from armscout.experiments.definition import Cell
from armscout.experiments.table import MEASURES, Entry, Table

Panel = dict[Cell, Entry]
COLUMNS = 4
CURVES = {
    "success": "share that reached the goal",
    "return": "return",
    "steps": "steps per episode",
    "coverage": "cells visited",
}


def draw_measure(table: Table) -> Figure:
    """Over the varied key if its values are numbers, and otherwise agent by agent."""
    values = {cell.value for cell, entry in table.entries.items() if entry.ours}
    is_axis = len(values) > 1 and all(value.replace(".", "", 1).isdecimal() for value in values)
    figure = Figure(layout="constrained")
    for axes, panel in _panels(figure, table, "task" if is_axis else "row"):
        (_draw_lines if is_axis else _draw_points)(axes, table, panel)
    marks = "IQM and its 95% interval" + ("" if is_axis else "; dots are runs")
    return _finished(
        figure, f"{table.experiment.title}\n{MEASURES[table.experiment.measure].capitalize()}: {marks}"
    )


def draw_curves(table: Table) -> Figure:
    figure = Figure(layout="constrained")
    for axes, panel in _panels(figure, table, "row"):
        is_by_steps = any(table.plan.configs[str(cell)]["steps"] for cell in panel)
        for cell, entry in panel.items():
            points = defaultdict(list)
            for at, value in (point for outcome in entry.outcomes for point in outcome.curve):
                points[at].append(value)
            if not points:
                continue
            x, mean, std = np.array([(at, np.mean(ys), np.std(ys)) for at, ys in sorted(points.items())]).T
            style = _style(table, cell)
            if is_by_steps and not table.plan.configs[str(cell)]["steps"]:  # such as chance, in episodes
                axes.axhline(
                    mean[-1] if table.experiment.curve == "coverage" else mean.mean(), linestyle="--", **style
                )
            else:
                axes.plot(x, mean, marker="." if len(x) < 15 else "", **style)
                axes.fill_between(x, mean - std, mean + std, color=style["color"], alpha=0.15, linewidth=0)
        axes.set(xlabel="steps" if is_by_steps else "episodes", ylabel=CURVES[str(table.experiment.curve)])
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if table.experiment.curve == "success":
            axes.set_ylim(-0.02, 1.02)
    return _finished(
        figure, f"{table.experiment.title}\nTraining: the mean and standard deviation over seeds"
    )


def _panels(figure: Figure, table: Table, by: str) -> Iterator[tuple[Axes, Panel]]:
    panels: dict[str, Panel] = defaultdict(dict)
    for cell, entry in table.entries.items():
        if entry.ours:
            panels[getattr(cell, by)][cell] = entry
    rows = -(-len(panels) // COLUMNS)
    columns = -(-len(panels) // rows)
    figure.set_size_inches(max(7.5, 3.8 * columns), 1.5 + 3 * rows)
    for number, (title, panel) in enumerate(panels.items(), 1):
        yield figure.add_subplot(rows, columns, number, title=title), panel


def _draw_points(axes: Axes, table: Table, panel: Panel) -> None:
    measure = table.experiment.measure
    for place, (cell, entry) in enumerate(panel.items()):
        style = _style(table, cell)
        runs = np.array([getattr(each, measure) for each in entry.outcomes], dtype=float)
        runs *= 100 if measure == "success_rate" else 1
        axes.plot(place + np.linspace(-0.3, -0.12, len(runs)), runs, ".", color=style["color"], alpha=0.4)
        _draw_iqms(axes, [place], [entry], style)
        if entry.paper and entry.paper.mean is not None:
            axes.plot(place + 0.25, entry.paper.mean, "kx", label="the paper's mean")
    axes.set(xticks=[], xlim=(-0.6, len(panel) - 0.4))
    _scale(axes, table)


def _draw_lines(axes: Axes, table: Table, panel: Panel) -> None:
    for agent in table.agents:
        if cells := sorted((cell for cell in panel if cell.agent == agent), key=lambda c: float(c.value)):
            _draw_iqms(
                axes, [float(c.value) for c in cells], [panel[c] for c in cells], _style(table, cells[0])
            )
    axes.set_xlabel(str(table.experiment.vary))
    _scale(axes, table)


def _draw_iqms(axes: Axes, places: list[Any], entries: list[Entry], style: dict[str, Any]) -> None:
    summaries = [entry.ours for entry in entries if entry.ours]
    iqm, low, high = np.array([(s.iqm, s.iqm_low, s.iqm_high) for s in summaries], dtype=float).T
    axes.plot(places, iqm, marker="o", **style)
    axes.vlines(places, low, high, color=style["color"])
    if (bounds := np.array([summary.is_lower_bound for summary in summaries])).any():
        axes.plot(np.array(places)[bounds], iqm[bounds], "k^", ms=12, mfc="none", label="at least this")


def _scale(axes: Axes, table: Table) -> None:
    if table.experiment.measure.startswith("first_goal") and axes.dataLim.y1 > 10 * axes.dataLim.y0 > 0:
        axes.set_yscale("log")


def _style(table: Table, cell: Cell) -> dict[str, Any]:
    """Each agent that is drawn has a colour of its own."""
    with_runs = {each.agent for each, entry in table.entries.items() if entry.ours}
    drawn = [agent for agent in table.agents if agent in with_runs]
    palette = colormaps["tab10"]
    if len(drawn) > palette.N:
        palette = colormaps["turbo"].resampled(len(drawn))
    return {"color": palette(drawn.index(cell.agent)), "label": cell.agent}


def _finished(figure: Figure, title: str) -> Figure:
    handles = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    shown = sorted(
        (line for label, line in handles.items() if not str(label).startswith("_")),
        key=lambda line: line.get_color() == "k",
    )
    figure.legend(
        handles=shown, loc="outside lower center", ncols=int(figure.get_figwidth() / 2.4), frameon=False
    )
    figure.suptitle(title, parse_math=False)
    return figure
