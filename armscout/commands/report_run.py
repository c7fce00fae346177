"""`armscout report RUN`: how a run learned, where it can reach, and how EMU-Q's uncertainty fell."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from armscout.reports.figures import Panel, panel_grid, save_figure
from armscout.reports.runs import plots, results
from armscout.reports.runs.learning_plots import draw_learning, draw_map, draw_mean_deviation
from armscout.reports.runs.recovery import diagnosis_fields
from armscout.reports.runs.recovery_plots import draw_recovery
from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.opening import open_given
from armscout.training.progress import Bar, ProgressBars, evaluate_with_bar, score_with_bars
from armscout_core.arrays import Array
from armscout_core.config.settings import Settings
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.reach_map import reach_map

# Of the steps that are played by default, so as to be quicker than training.
TRAINING_SHARE, MOST_STEPS = 0.4, 10_000
LEAST_TARGETS, CURVE_TARGETS = 10, 50
SHORT_EPISODE = 10  # steps
SHARES = 0.05, 0.1, 0.25, 0.5, 0.75, 1  # of the training steps, at which EMU-Q is looked at
PIXELS = 40


def report_run(path: Path, robot: str | None, targets: int | None = None) -> dict[str, Any]:
    """With `targets`, it plays that many, and the episodes for a learning curve or for the baselines too."""
    folder = RunFolder(path)
    run = open_given(Settings.given({"robot": robot}, "--{}"), load_checkpoint(path))
    with ProgressBars(run.agent.task) as bars:
        report = _report_recovery if run.agent.calibrated_model else _report_learning
        return report(run, folder, targets, bars)


def _report_recovery(run: Run, folder: RunFolder, targets: int | None, bars: ProgressBars) -> dict[str, Any]:
    assert run.agent.calibrated_model
    scores = score_with_bars(bars, run, targets, run.config.seed) if targets else None
    bars.console.out("mapping the workspace")
    reach = reach_map(RecoverTask.of(run.arm_task), run.agent.calibrated_model)
    bars.console.out("drawing")
    path = draw_recovery(folder.report, run, scores, reach)
    return {
        "report": str(path),
        "targets": targets or 0,
        "workspace_share": reach.share_left,
    } | diagnosis_fields(run)


def _report_learning(run: Run, folder: RunFolder, targets: int | None, bars: ProgressBars) -> dict[str, Any]:
    store, task, stages = run.agent.step_store, run.agent.task, _stages(run)
    panels: list[Panel] = plots.training_panels(task, folder.training_records())[:1]
    if targets and stages and store and store.serves_any_goal:
        panels = [_learning_curve(stages, min(targets, CURVE_TARGETS), bars)]
    scored = _scored(run, targets, bars) if task.on_arm else []
    if scored:
        panels += [partial(plots.draw_targets, task=run.arm_task, scored=scored, up=up) for up in (1, 2)]
    bars.console.out("drawing")
    if stages:
        maps = {steps: _deviations(stage) for steps, stage in stages.items()}
        panels.append(partial(draw_mean_deviation, maps=maps))
        panels += [partial(draw_map, run=run, maps=maps, steps=steps) for steps in (min(maps), max(maps))]
    figure = panel_grid(results.title(results.about(run.config)), panels, 3, 4.2)
    path = save_figure(folder.report, figure, 100)
    return {"report": str(path), "targets": len(scored) if task.on_arm else None}


def _scored(run: Run, targets: int | None, bars: ProgressBars) -> list[EpisodeRecord]:
    """By default as many as the steps allow, and none if those would be too few to show anything."""
    if targets:
        return evaluate_with_bar(Bar(bars, "evaluation", targets), run, targets, run.config.seed)
    steps = min(round(TRAINING_SHARE * run.progress.steps), MOST_STEPS)
    if steps < LEAST_TARGETS * SHORT_EPISODE:
        return []
    bar = Bar(bars, "evaluation", steps, in_steps=True)
    for record in rollouts.evaluate(run, steps, run.config.seed):
        bar.add(record)
        if sum(each.steps for each in bar.episodes) >= steps:
            break
    return bar.episodes if len(bar.episodes) >= LEAST_TARGETS else []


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


def _learning_curve(stages: dict[int, Run], targets: int, bars: ProgressBars) -> Panel:
    last = stages[max(stages)]
    runs = [*stages.values(), Run.at_random(last.agent.task, last.config)]
    bar = Bar(bars, "curve", targets * len(runs))
    *counts, chance = (
        sum(record.success for record in evaluate_with_bar(bar, run, targets, run.config.seed))
        for run in runs
    )
    return partial(
        draw_learning, counts=dict(zip(stages, counts, strict=True)), chance=chance, targets=targets
    )


def _deviations(run: Run) -> Array:
    """Q's posterior standard deviation over the state's first two numbers, with the rest in mid-range."""
    store = run.agent.step_store
    assert store
    states = np.full((PIXELS**2, len(store.state_low)), 0.5)
    states[:, :2] = (np.indices([PIXELS] * 2).reshape(2, -1).T[:, ::-1] / (PIXELS - 1))[:, : states.shape[1]]
    return store.value_deviations(states).reshape(PIXELS, PIXELS)
