"""A run's picture: how training went and, if it was scored, how it did against chance."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from armscout_core.episode import EpisodeRecord
from armscout_core.reach import ReachTask
from armscout_core.task import Task

Records = Sequence[EpisodeRecord]
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"  # distinct to colour-blind readers


def draw_run(
    path: Path, title: str, task: Task, training: Records, scored: Records = (), chance: Records = ()
) -> None:
    panels = 1 + any(record.coverage for record in training) + 2 * bool(scored)
    rows = 2 if panels == 4 else 1
    figure = Figure(figsize=(max(7, 5.2 * panels / rows), 4 * rows), layout="constrained")
    figure.suptitle(title)
    axes = iter(figure.subplots(rows, panels // rows, squeeze=False).flat)
    _draw_episodes(next(axes), training)
    if any(record.coverage for record in training):
        _draw_coverage(next(axes), training)
    if scored and isinstance(task, ReachTask):
        _draw_success(next(axes), task, scored, chance)
        _draw_targets(next(axes), task, scored)
    figure.savefig(path, dpi=110)


def _draw_episodes(axes: Axes, training: Records) -> None:
    for success, label, colour in ((True, "reached the goal", BLUE), (False, "did not", "#c8c8c8")):
        shown = [record for record in training if record.success == success]
        if shown:
            axes.bar([r.episode for r in shown], [r.steps for r in shown], color=colour, label=label)
    axes.set(title="Training episodes, with exploration on", xlabel="episode", ylabel="steps")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.margins(y=0.2)
    axes.legend(ncols=2, loc="upper center", frameon=False)


def _draw_coverage(axes: Axes, training: Records) -> None:
    axes.plot([r.episode for r in training], [r.coverage or 0 for r in training], color=BLUE, marker=".")
    axes.set(title="Joint space explored", xlabel="episode", ylabel="cells visited (10 per free joint)")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _draw_success(axes: Axes, task: ReachTask, scored: Records, chance: Records) -> None:
    steps = np.arange(task.max_steps + 1)
    for records, label, colour in ((scored, "agent", BLUE), (chance, "random torques", GREY)):
        shares = np.mean([(steps >= record.steps) & record.success for record in records], axis=0)
        seconds = steps / task.definition.decision_rate
        axes.step(seconds, shares, where="post", color=colour, label=f"{label}: {shares[-1]:.0%}")
    axes.set(
        title=f"{len(scored)} unseen targets", xlabel="time (s)", ylabel="reached so far", ylim=(-0.02, 1.02)
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="center right")


def _draw_targets(axes: Axes, task: ReachTask, scored: Records) -> None:
    goals = np.array([record.goal for record in scored])
    reached = np.array([record.success for record in scored])
    axes.scatter(goals[reached, 0], goals[reached, 1], color=BLUE, s=14, label="reached")
    axes.scatter(goals[~reached, 0], goals[~reached, 1], color=ORANGE, marker="x", label="missed")
    axes.scatter(task.start[0], task.start[1], color="black", marker="*", s=90, label="hand at home")
    axes.scatter(0, 0, color=GREY, marker="s", label="base")
    axes.set(title="The targets, from above", xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
