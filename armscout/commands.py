"""`train` and `eval`: what they do once the command line is parsed."""

import shlex
import sys
from pathlib import Path

from armscout import results, rollouts
from armscout.plots import draw_run
from armscout.progress import Bar, ProgressBars
from armscout.tasks import load_task
from armscout_core.checkpoint import Checkpoint, load_checkpoint
from armscout_core.run import Run, open_run
from armscout_core.run_folder import RunFolder
from armscout_core.settings import Settings
from emuq_node.agents import AGENTS


def train(given: Settings, out: Path, *, resume: bool) -> results.Result:
    folder = RunFolder(out)
    run = _open(given, load_checkpoint(folder.checkpoint) if resume else None)
    run.keep_in(folder, resuming=resume)
    try:
        with ProgressBars() as bars:
            bar = training_bar(bars, run)
            for record in rollouts.train(run):
                bar.add(record)
    except KeyboardInterrupt:
        explain_resume(folder)
        raise
    progress = run.progress
    result = results.about(run) | progress.model_dump(include={"episodes", "steps", "first_goal_episode"})
    training = [record for record in folder.records() if record.phase == "training"]
    draw_run(folder.plot, results.title(result), run.agent.task, training)
    return result | {"coverage": len(progress.visited_cells) or None} | results.saved(folder)


def evaluate(given: Settings, policy: Path, episodes: int, seed: int | None) -> results.Result:
    run = _open(given, load_checkpoint(policy))
    seed = run.config.seed if seed is None else seed
    with ProgressBars() as bars:
        scored, chance = Bar(bars, "evaluation", episodes), Bar(bars, "chance", episodes)
        for record in rollouts.evaluate(run, episodes, seed):
            scored.add(record)
        for record in rollouts.evaluate_chance(run, episodes, seed):
            chance.add(record)
    trained = {"training_episodes": run.progress.episodes, "evaluation_seed": seed}
    return results.about(run) | trained | results.score(scored.records, chance.records)


def training_bar(bars: ProgressBars, run: Run) -> Bar:
    if run.config.steps is not None:
        return Bar(bars, "training", run.config.steps, done=run.progress.steps, in_steps=True)
    return Bar(bars, "training", run.config.episodes, done=run.progress.episodes)


def explain_resume(folder: RunFolder) -> None:
    if folder.checkpoint.exists():
        command = f"armscout train --resume --out {shlex.quote(str(folder.path))}"
        print(f"Finished episodes are saved. To go on: {command}", file=sys.stderr)


def _open(given: Settings, checkpoint: Checkpoint | None) -> Run:
    run = open_run(AGENTS, load_task, given, checkpoint)
    for warning in run.warnings:
        print(f"armscout: warning: {warning}", file=sys.stderr)
    return run
