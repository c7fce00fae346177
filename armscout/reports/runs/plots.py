"""A run's picture: how training went and, if it was scored, how it did against chance."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from armscout.reports.colours import BLUE, GREY, ORANGE
from armscout.reports.figures import Panel, count_across, panel_grid, save_figure, share_upwards
from armscout_core.learning.episode import EpisodeRecord, Record, UpdateRecord
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.task import Task

Records = Sequence[EpisodeRecord]


def draw_run(
    path: Path, title: str, task: Task, training: Sequence[Record], scored: Records = (), chance: Records = ()
) -> Path:
    panels = training_panels(task, training)
    if scored and task.on_arm:
        arm_task = ArmTask.of(task)
        draw = partial(_draw_success_in_time, task=arm_task) if _is_race(task) else _draw_success
        panels += [
            partial(draw, scored=scored, chance=chance),
            partial(draw_targets, task=arm_task, scored=scored),
        ]
    return save_figure(path, panel_grid(title, panels, len(panels), 4), 110)


def _is_race(task: Task) -> bool:
    """Whether an episode's length says how soon it reached its goal."""
    return task.goal_test is not None and task.goal_test.terminates(reached=True)


def training_panels(task: Task, training: Sequence[Record]) -> list[Panel]:
    episodes = [record for record in training if isinstance(record, EpisodeRecord)]
    updates = [record for record in training if isinstance(record, UpdateRecord)]
    panels: list[Panel] = []
    if updates:
        panels.append(partial(_draw_updates, task=task, updates=updates))
    if episodes:
        panels.append(partial(_draw_episodes if _is_race(task) else _draw_returns, training=episodes))
    if task.on_arm and any(record.coverage for record in episodes):
        panels.append(partial(_draw_coverage, training=episodes))
    return panels


def _draw_updates(axes: Axes, task: Task, updates: Sequence[UpdateRecord]) -> None:
    shown = [record for record in updates if record.mean_return is not None]
    means = np.array([r.success_rate if task.goal_test else r.mean_return for r in shown], dtype=float)
    axes.plot([record.steps for record in shown], means, color=BLUE, marker="." if len(shown) < 50 else "")
    axes.set(title="Training, with exploration on", xlabel="steps", ylabel="mean return")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if task.goal_test:
        axes.set(ylabel="episodes that reached the goal")
        share_upwards(axes)


def _draw_returns(axes: Axes, training: Records) -> None:
    axes.plot([r.episode for r in training], [r.total_reward for r in training], color=BLUE, marker=".")
    axes.set(title="Training episodes, with exploration on", xlabel="episode", ylabel="return")
    count_across(axes)


def _draw_episodes(axes: Axes, training: Records) -> None:
    for success, label, colour in ((True, "reached the goal", BLUE), (False, "did not", "#c8c8c8")):
        shown = [record for record in training if record.success == success]
        if shown:
            axes.bar([r.episode for r in shown], [r.steps for r in shown], color=colour, label=label)
    axes.set(title="Training episodes, with exploration on", xlabel="episode", ylabel="steps")
    count_across(axes)
    axes.margins(y=0.2)
    axes.legend(ncols=2, loc="upper center", frameon=False)


def _draw_coverage(axes: Axes, training: Records) -> None:
    axes.plot([r.episode for r in training], [r.coverage or 0 for r in training], color=BLUE, marker=".")
    axes.set(title="Joint space explored", xlabel="episode", ylabel="cells visited (10 per free joint)")
    axes.set_ylim(bottom=0)
    count_across(axes)


def _draw_success(axes: Axes, scored: Records, chance: Records) -> None:
    shares = [np.mean([record.success for record in records]) for records in (scored, chance)]
    axes.bar_label(axes.bar(["agent", "random actions"], shares, color=[BLUE, GREY]), fmt="{:.0%}")
    axes.set(title=f"{len(scored)} unseen targets", ylabel="at the goal on the last step")
    share_upwards(axes, (0, 1.09))


def _draw_success_in_time(axes: Axes, task: ArmTask, scored: Records, chance: Records) -> None:
    steps = np.arange(task.max_steps + 1)
    for records, label, colour in ((scored, "agent", BLUE), (chance, "random actions", GREY)):
        shares = np.mean([(steps >= record.steps) & record.success for record in records], axis=0)
        seconds = steps / task.definition.decision_rate
        axes.step(seconds, shares, where="post", color=colour, label=f"{label}: {shares[-1]:.0%}")
    axes.set(title=f"{len(scored)} unseen targets", xlabel="time (s)", ylabel="reached so far")
    share_upwards(axes)
    axes.legend(frameon=False, loc="center right")


def draw_targets(axes: Axes, task: ArmTask, scored: Records, up: int = 1) -> None:
    """From above if `up` is y's index. If it is z's, from the side on which they spread most."""
    goals = np.array([record.goal for record in scored])
    across = 0 if up == 1 else int(np.ptp(goals[:, :2], axis=0).argmax())
    goals, start = goals[:, [across, up]], task.start[[across, up]]
    reached = np.array([record.success for record in scored])
    axes.scatter(goals[reached, 0], goals[reached, 1], color=BLUE, s=14, label=f"reached: {reached.sum()}")
    axes.scatter(*goals[~reached].T, color=ORANGE, marker="x", label=f"missed: {(~reached).sum()}")
    axes.scatter(start[0], start[1], color="black", marker="*", s=90, label="hand at home")
    axes.scatter(0, 0, color=GREY, marker="s", label="base")
    side = "above" if up == 1 else "the side"
    axes.set(title=f"Unseen targets, from {side}", xlabel=f"{'xy'[across]} (m)", ylabel=f"{'xyz'[up]} (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(
        frameon=False,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.16),
        ncols=4,
        columnspacing=0.6,
        handletextpad=0,
    )
