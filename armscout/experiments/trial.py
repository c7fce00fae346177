"""One run of a sweep, and what is kept of it."""

import sys
import time
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from armscout.experiments.definition import Cell, CurveName
from armscout.training import rollouts
from armscout.training.agents import AGENTS
from armscout.training.tasks import load_task
from armscout_core.arrays import Array
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError, RunError
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.episode import EpisodeRecord, Record, UpdateRecord
from armscout_core.learning.plan import open_run
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder

RECENT_EPISODES = 100  # the LIBERTY paper's window for a return
CURVE_POINTS = 50


class TrialOutcome(BaseModel):
    """What one run of a sweep measured, or its error: a line of results.jsonl."""

    task: str
    value: str = ""
    agent: str
    seed: int
    error: str | None = None
    seconds: float = 0.0
    episodes: int = 0
    steps: int = 0
    first_goal_episode: int | None = None
    first_goal_step: int | None = None
    training_return: float | None = None
    success_rate: float | None = None
    is_unrewarded: bool = False  # whether its training never found the reward
    coverage: int | None = None
    curve: list[tuple[int, float]] = []

    @property
    def cell(self) -> Cell:
        return Cell(self.task, self.value, self.agent)


@dataclass(frozen=True)
class Trial:
    """All that a worker needs for one run of a sweep."""

    cell: Cell
    config: dict[str, Any]
    folder: Path
    eval_episodes: int  # 0 for no evaluation
    curve: CurveName | None

    def outcome(self, **measured: Any) -> TrialOutcome:
        return TrialOutcome(**self.cell._asdict(), seed=self.config["seed"], **measured)


def run_trial(trial: Trial) -> TrialOutcome:
    """Goes on from the folder's checkpoint if it has one. A failure is an outcome too."""
    folder, started = RunFolder(trial.folder), time.monotonic()
    try:
        checkpoint = load_checkpoint(folder.checkpoint) if folder.checkpoint.exists() else None
        run = open_run(AGENTS, load_task, Settings.given(trial.config, "the sweep"), checkpoint)
        with (
            run.kept_in(folder, resuming=checkpoint is not None),
            threadpool_limits(1),
            redirect_stdout(sys.stderr),
        ):
            for _ in rollouts.train(run):
                pass
            measured = _measured(run, folder.records(), trial)
        return trial.outcome(seconds=round(time.monotonic() - started, 1), **measured)
    except Exception as error:  # a user's own environment may raise anything
        return trial.outcome(error=str(error) if isinstance(error, InputError | RunError) else repr(error))


def _measured(run: Run, records: list[Record], trial: Trial) -> dict[str, Any]:
    config, progress = run.config, run.progress
    episodes, steps, successes, returns, coverage = _columns(records).T
    measured: dict[str, Any] = {"episodes": progress.episodes, "steps": progress.steps}
    measured["is_unrewarded"] = bool(run.missing_reward)
    first = progress.first_goal_episode
    if first and (config.steps or first <= config.episodes):  # PPO's last update can pass the budget
        measured |= {"first_goal_episode": first, "first_goal_step": steps[episodes >= first][0]}
    recent_returns = recent_means(episodes, returns, RECENT_EPISODES)
    if progress.episodes:
        measured["training_return"] = round(recent_returns[-1], 2)
    if trial.eval_episodes:
        scored = rollouts.evaluate(run, trial.eval_episodes, config.seed)
        measured["success_rate"] = np.mean([record.success for record in scored])
    if trial.curve and progress.episodes:
        is_by_steps = config.steps is not None
        span = RECENT_EPISODES if is_by_steps else max(1, config.episodes // CURVE_POINTS)
        lengths = np.diff(steps, prepend=0) / np.maximum(np.diff(episodes, prepend=0), 1)
        values = {"success": successes, "return": returns, "steps": lengths}
        y = coverage if trial.curve == "coverage" else recent_means(episodes, values[trial.curve], span)
        x, budget = (steps, config.steps) if config.steps else (episodes, config.episodes)
        points = np.unique(np.linspace(0, budget, CURVE_POINTS + 1).round())[1:]
        rows = np.searchsorted(x, points).clip(max=len(x) - 1)
        measured["curve"] = [
            (at, float(f"{y[row]:.4g}")) for at, row in zip(points, rows, strict=True) if np.isfinite(y[row])
        ]
    return measured | {"coverage": len(progress.visited_cells) or None}


def _columns(records: list[Record]) -> Array:
    """For each record: the episodes and steps so far, its episodes' mean success and return, the coverage."""
    rows, steps = [], 0
    for record in records:
        if isinstance(record, EpisodeRecord):
            steps += record.steps
            rows.append(
                (record.episode, steps, float(record.success), record.total_reward, record.coverage or 0)
            )
        elif isinstance(record, UpdateRecord):
            means = record.success_rate or 0, record.mean_return or 0
            rows.append((record.episode, record.steps, *means, record.coverage or 0))
    return np.array(rows, dtype=float)


def recent_means(episodes: Array, means: Array, span: int) -> Array:
    """The mean over the last `span` episodes at each record, or NaN before any has ended.

    `episodes` counts those ended so far, and `means` are over each record's own.
    """
    totals = np.cumsum(np.diff(episodes, prepend=0) * means)
    start = np.maximum(episodes - span, 0)
    before = np.interp(start, np.append(0, episodes), np.append(0, totals))
    return np.asarray((totals - before) / np.where(episodes > 0, episodes - start, np.nan))
