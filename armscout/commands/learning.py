"""`train` and `eval`: what they do once the command line is parsed."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from armscout.reports.runs import results
from armscout.reports.runs.outcome import Outcome
from armscout.reports.runs.page import write_report
from armscout.reports.runs.recovery import diagnosis_fields
from armscout.training import rollouts
from armscout.training.opening import open_given, open_quietly
from armscout.training.progress import Bar, ProgressBars, score_with_bars
from armscout.training.rollouts import Scores
from armscout.training.update_log import logged
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError, warn
from armscout_core.learning.checkpoint import Progress, load_checkpoint
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder


def train(given: Settings, out: Path, *, resume: bool) -> results.Result:
    folder = RunFolder(out)
    if resume:
        folder.require_resumable()
    run = open_given(given, load_checkpoint(folder.checkpoint) if resume else None)
    records = rollouts.train(run)
    if run.agent.batch_learner:
        records = logged(records, folder.tensorboard, run.progress.steps)
    with (
        run.kept_in(folder, resuming=resume),
        explaining_resume(folder),
        ProgressBars(run.agent.task) as bars,
    ):
        bar = training_bar(bars, run.config, run.progress)
        for record in records:
            bar.add(record)
    return _trained(run, folder)


def train_from_bags(
    given: Settings, bags: list[Path], topic: str | None, out: Path, hand_topic: str | None = None
) -> results.Result:
    from armscout.commands.learn_from_bags import learn_from_bags

    folder = RunFolder(out)
    try:
        run = learn_from_bags(given, bags, topic, folder, hand_topic)
    finally:
        folder.release()
    warn(run.warnings)
    return _trained(run, folder)


def _trained(run: Run, folder: RunFolder) -> results.Result:
    progress = run.progress
    result = results.about(run.config) | progress.model_dump(
        include={"episodes", "steps", "first_goal_episode"}
    )
    outcome = Outcome.of(run, folder.records())
    result |= results.last_of_training(run, outcome.training) | outcome.diagnosis
    return result | {"missing_reward": run.missing_reward} | saved(folder, outcome)


def saved(folder: RunFolder, outcome: Outcome) -> results.Result:
    """Writes the run's report. Returns its verdict, and the paths of the run's files."""
    paths = {"out": str(folder.path), "checkpoint": str(folder.checkpoint)}
    return paths | write_report(folder, outcome, folder.plot)


def evaluate(given: Settings, policy: Path, episodes: int, seed: int | None) -> results.Result:
    run = open_quietly(given, checkpoint := load_checkpoint(policy))
    if run.agent.calibrated_model and checkpoint.interface_note(run.agent.task):
        raise InputError(
            f"{checkpoint.path} practised on the driver {checkpoint.metadata.driver}, but eval gives "
            "torques. To score it, launch it on that driver with checkpoint and eval_episodes"
        )
    warn(run.warnings)
    seed = run.config.seed if seed is None else seed
    with ProgressBars(run.agent.task) as bars:
        scores = score_with_bars(bars, run, episodes, seed)
    return scored(run, scores) | {"evaluation_seed": seed}


def scored(run: Run, scores: Scores) -> results.Result:
    trained = {"training_episodes": run.progress.episodes, "missing_reward": run.missing_reward}
    return results.about(run.config) | trained | results.score(run.agent.task, scores) | diagnosis_fields(run)


def training_bar(bars: ProgressBars, config: RunConfig, progress: Progress) -> Bar:
    if config.steps is not None:
        return Bar(bars, "training", config.steps, done=progress.steps, in_steps=True)
    return Bar(bars, "training", config.episodes, done=progress.episodes)


@contextmanager
def explaining_resume(folder: RunFolder) -> Iterator[None]:
    """If training is interrupted."""
    try:
        yield
    except KeyboardInterrupt:
        if folder.checkpoint.exists():
            command = f"armscout train --resume --out {shlex.quote(str(folder.path))}"
            print(f"The run is saved up to its last checkpoint. To go on: {command}", file=sys.stderr)
        raise
