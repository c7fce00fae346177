"""A run's panels: how its training or practice went and, if it was scored, how it did."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from armscout.reports.colours import BLUE, CALIBRATED, GREY, NOMINAL, ORANGE
from armscout.reports.figures import Panel, count_across, share_upwards
from armscout.training.rollouts import Scores
from armscout_core.arrays import Array
from armscout_core.learning.episode import EpisodeRecord, Record, UpdateRecord
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.task import Task

Records = Sequence[EpisodeRecord]
LEAST_ERROR = 0.1  # mm, where the logarithmic axes start


def score_panels(task: Task, scores: Scores | None) -> list[Panel]:
    if not (scores and task.on_arm):
        return []
    arm_task = ArmTask.of(task)
    draw = partial(_draw_success_in_time, task=arm_task) if _is_race(task) else _draw_success
    against = [partial(_draw_errors, scores=scores, tolerance=arm_task.tolerance)] if scores.baseline else []
    against = against or [partial(draw, scored=scores.own, chance=scores.chance)] * bool(scores.chance)
    maps = [partial(_draw_targets, task=arm_task, scored=scores.own, up=up) for up in (1, 2)]
    return [*against, *maps * task.has_targets]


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


def draw_measurements(axes: Axes, nominal: Array, calibrated: Array) -> None:
    numbers = np.arange(len(calibrated)) + 1
    for errors, label, colour in (nominal, *NOMINAL), (calibrated, *CALIBRATED):
        axes.plot(
            numbers, np.maximum(1000 * errors, LEAST_ERROR), "o", markersize=4, color=colour, label=label
        )
    axes.set(title="Where the hand was found in practice", xlabel="measurement", yscale="log")
    axes.set(ylabel="distance from the model's hand (mm)", ylim=(0.8 * LEAST_ERROR, 2000))
    count_across(axes)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False, ncols=2, loc="upper center")


def _draw_errors(axes: Axes, scores: Scores, tolerance: float) -> None:
    curves: list[tuple[Records, str, str]] = [
        (scores.own, "scout", BLUE),
        (scores.baseline, "Jacobian controller", ORANGE),
        (scores.chance, "random actions", GREY),
    ]
    for records, label, colour in curves:
        errors = [max(1000 * (record.error_m or 0), LEAST_ERROR) for record in records]
        axes.ecdf(errors, color=colour, label=f"{label}: {np.mean([each.success for each in records]):.0%}")
    axes.axvline(1000 * tolerance, color="black", linestyle=":", linewidth=1)
    axes.set(title=f"{len(scores.own)} unseen targets", xscale="log")
    axes.set(xlabel="distance of the true hand from the target (mm)", ylabel="targets within that distance")
    axes.xaxis.set_major_formatter("{x:g}")
    share_upwards(axes)
    axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2)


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
    axes.set(title=f"{len(scored)} {task.trial}s", xlabel="time (s)", ylabel="reached so far")
    share_upwards(axes)
    axes.legend(frameon=False, loc="center right")


def _draw_targets(axes: Axes, task: ArmTask, scored: Records, up: int) -> None:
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
