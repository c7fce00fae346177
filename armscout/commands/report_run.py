"""`armscout report RUN`: how a run learned, where it can reach, and how EMU-Q's uncertainty fell."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from armscout.analysis.result import Figures
from armscout.reports.figures import Panel
from armscout.reports.runs import results
from armscout.reports.runs.learning_plots import draw_learning, draw_map, draw_mean_deviation
from armscout.reports.runs.outcome import Outcome
from armscout.reports.runs.page import write_report
from armscout.reports.runs.reach_plots import reach_panels
from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.opening import open_given
from armscout.training.progress import Bar, ProgressBars, evaluate_with_bar, score_with_bars
from armscout.training.rollouts import Scores
from armscout_core.arrays import Array
from armscout_core.config.settings import Settings
from armscout_core.errors import warn
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.plan import open_run
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.recover import RecoverTask
from armscout_core.tasks.registry import load_arm_task
from armscout_motion.reach_map import reach_map

# Of the steps that are played by default, so as to be quicker than training.
TRAINING_SHARE, MOST_STEPS = 0.4, 10_000
LEAST_TARGETS, CURVE_TARGETS = 10, 50
SHORT_EPISODE = 10  # steps
SHARES = 0.05, 0.1, 0.25, 0.5, 0.75, 1  # of the training steps, at which EMU-Q is looked at
PIXELS = 40


def report_run(path: Path, given: Settings, targets: int | None = None) -> Figures:
    """With `targets`, it plays that many, and the episodes for a learning curve or for the baselines too."""
    folder, checkpoint = RunFolder(path), load_checkpoint(path)
    if checkpoint.metadata.config.get("reward_topic"):  # which no simulator can give
        run = open_run(AGENTS, load_arm_task, given, checkpoint)
    else:
        run = open_given(given, checkpoint)
    outcome, model = Outcome.of(run, folder.records()), run.agent.calibrated_model
    if model and checkpoint.interface_note(run.agent.task):
        why = f"it practised on the driver {checkpoint.metadata.driver}, and a score would give it torques"
        outcome = replace(outcome, why_unscored=why)
    if targets and outcome.why_unscored:
        warn([f"--targets is ignored: {outcome.why_unscored}"])
        targets = None
    result = results.about(run.config) | outcome.diagnosis
    with ProgressBars(run.agent.task) as bars:
        scores = _scores(run, targets, bars) if run.agent.task.on_arm and not outcome.why_unscored else None
        if model:
            bars.console.out("mapping the workspace")
            reach = reach_map(RecoverTask.of(run.arm_task), model)
            title = f"It still reaches {reach.share_left:.0%} of a healthy arm's workspace"
            more = {title: reach_panels(reach, run.arm_task.arm.profile.safety.table_height)}
            result["workspace_share"] = reach.share_left
        else:
            more = {"How it learned": _learning_panels(run, targets, bars)}
        bars.console.out("drawing")
    played = len(scores.own) if scores else 0 if run.agent.task.on_arm else None
    return (
        result
        | {"targets": played}
        | write_report(folder, replace(outcome, scores=scores), folder.report_plot, more)
    )


def _learning_panels(run: Run, targets: int | None, bars: ProgressBars) -> list[Panel]:
    """Only EMU-Q has them."""
    store, stages = run.agent.step_store, _stages(run)
    if not (store and stages):
        return []
    panels = (
        [_learning_curve(stages, min(targets, CURVE_TARGETS), bars)]
        if targets and store.serves_any_goal
        else []
    )
    maps = {steps: _deviations(stage) for steps, stage in stages.items()}
    panels.append(partial(draw_mean_deviation, maps=maps))
    return panels + [partial(draw_map, run=run, maps=maps, steps=steps) for steps in (min(maps), max(maps))]


def _scores(run: Run, targets: int | None, bars: ProgressBars) -> Scores | None:
    """By default the run's alone, as many as the steps allow, and none if those would show nothing."""
    if targets:
        return score_with_bars(bars, run, targets, run.config.seed)
    steps = min(round(TRAINING_SHARE * run.progress.steps), MOST_STEPS)
    if run.agent.calibrated_model or steps < LEAST_TARGETS * SHORT_EPISODE:
        return None
    bar = Bar(bars, "evaluation", steps, in_steps=True)
    for record in rollouts.evaluate(run, steps, run.config.seed):
        bar.add(record)
        if sum(each.steps for each in bar.episodes) >= steps:
            break
    return Scores(bar.episodes, []) if len(bar.episodes) >= LEAST_TARGETS else None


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
