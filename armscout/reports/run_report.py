"""`armscout report RUN`: how a run learned, where it can reach, and how EMU-Q's uncertainty fell."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from armscout.reports import plots, results
from armscout.reports.recovery import diagnosis_fields
from armscout.reports.recovery_plots import draw_recovery
from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.opening import open_given
from armscout_core.arrays import Array
from armscout_core.config.settings import Settings
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder

TARGETS, CURVE_TARGETS = 200, 50
SHARES = 0.05, 0.1, 0.25, 0.5, 0.75, 1  # of the training steps, at which EMU-Q is looked at
PIXELS = 40
Panel = Callable[[Axes], None]


def report_run(path: Path, robot: str | None) -> dict[str, Any]:
    folder = RunFolder(path)
    run = open_given(Settings.given({"robot": robot}, "--{}"), load_checkpoint(path))
    store, task, seed = run.agent.step_store, run.agent.task, run.config.seed
    if model := run.agent.self_model:
        scores = rollouts.score(run, CURVE_TARGETS, seed) if run.config.faults else None  # not a physical arm
        reach = model.reach_map()
        draw_recovery(folder.report, run, scores, reach)
        return {"report": str(folder.report), "workspace_share": reach.share_left} | diagnosis_fields(run)
    stages = _stages(run)
    panels: list[Panel] = plots.training_panels(task, folder.training_records())[:1]
    if stages and store and store.serves_any_goal:
        panels = [partial(_draw_learning, stages=stages)]
    if task.on_arm:
        scored = list(rollouts.evaluate(run, TARGETS, seed))
        panels += [partial(plots.draw_targets, task=task.on_arm, scored=scored, up=up) for up in (1, 2)]
    if stages:
        maps = {steps: _deviations(stage) for steps, stage in stages.items()}
        panels.append(partial(_draw_mean_deviation, maps=maps))
        panels += [partial(_draw_map, run=run, maps=maps, steps=steps) for steps in (min(maps), max(maps))]
    columns = 2 if len(panels) == 4 else min(max(len(panels), 1), 3)
    rows = max(1, -(-len(panels) // columns))
    figure = Figure(figsize=(max(7, 5.2 * columns), 4.2 * rows), layout="constrained")
    figure.suptitle(results.title(results.about(run.config)))
    for number, panel in enumerate(panels, 1):
        panel(figure.add_subplot(rows, columns, number))
    figure.savefig(folder.report, dpi=100)
    return {"report": str(folder.report)}


def _stages(run: Run) -> dict[int, Run]:
    """EMU-Q as it was earlier, by steps. Its checkpoint holds every step, and they decide its posterior."""
    store, stages = run.agent.step_store, {}
    if store is None:
        return {}
    for steps in sorted({round(share * len(store.visited)) for share in SHARES} - {0}):
        earlier = AGENTS[run.config.agent].build(run.agent.task, run.config)
        earlier.restore(store.tensors_after(steps))
        stages[steps] = Run(earlier, run.config)
    return stages


def _draw_learning(axes: Axes, stages: dict[int, Run]) -> None:
    def successes(play: Any, run: Run) -> int:
        return sum(record.success for record in play(run, CURVE_TARGETS, run.config.seed))

    counts = np.array([successes(rollouts.evaluate, stage) for stage in stages.values()])
    low, high = np.array([results.wilson_interval(count, CURVE_TARGETS) for count in counts]).T
    axes.plot(
        list(stages),
        counts / CURVE_TARGETS,
        color=plots.BLUE,
        marker="o",
        label="agent, with its 95% interval",
    )
    axes.fill_between(list(stages), low, high, color=plots.BLUE, alpha=0.15, linewidth=0)
    chance = successes(rollouts.evaluate_chance, stages[max(stages)]) / CURVE_TARGETS
    axes.axhline(chance, color=plots.GREY, linestyle="--", label="random torques")
    axes.set(title=f"Learning, on {CURVE_TARGETS} unseen targets", xlabel="training steps", ylabel="reached")
    axes.set(xlim=(0, None), ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)


def _deviations(run: Run) -> Array:
    """Q's posterior standard deviation over the state's first two numbers, with the rest in mid-range."""
    store = run.agent.step_store
    assert store
    states = np.full((PIXELS**2, len(store.state_low)), 0.5)
    states[:, :2] = (np.indices([PIXELS] * 2).reshape(2, -1).T[:, ::-1] / (PIXELS - 1))[:, : states.shape[1]]
    return store.value_deviations(states).reshape(PIXELS, PIXELS)


def _draw_mean_deviation(axes: Axes, maps: dict[int, Array]) -> None:
    for measure, label, colour in ((np.max, "largest", plots.ORANGE), (np.mean, "mean", plots.BLUE)):
        axes.plot(
            list(maps), [measure(each) for each in maps.values()], marker="o", color=colour, label=label
        )
    axes.set(
        title="Uncertainty over the mapped states", xlabel="training steps", ylabel="standard deviation of Q"
    )
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend(frameon=False)


def _draw_map(axes: Axes, run: Run, maps: dict[int, Array], steps: int) -> None:
    store, everything = run.agent.step_store, np.array(list(maps.values()))
    assert store
    unit = np.linspace(0, 1, PIXELS)
    mesh = axes.pcolormesh(unit, unit, maps[steps], vmin=0, vmax=everything.max())
    axes.figure.colorbar(mesh, label="standard deviation of Q")
    axes.set(title=f"Uncertainty after {steps:,} steps")
    axes.set(xlabel=f"{store.state_label(0)}, as a share of its range", ylabel=store.state_label(1))
