"""The Python API. `import armscout` gives these names; docs/reference/python.md shows them at work."""

import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from armscout.reports.runs import results
from armscout.reports.runs.recovery import diagnosis_fields
from armscout.training import rollouts
from armscout.training.opening import open_quietly
from armscout.training.tasks import make_env
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.agent import EpisodePlan
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.task import as_observation


class Policy:
    """A trained agent, from `train` or `load`."""

    def __init__(self, run: Run) -> None:
        self._run, self._rng = run, np.random.default_rng(run.config.seed)
        self._plan: EpisodePlan | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting of its training, as in a run's config.yaml."""
        return self._run.config.model_dump(mode="json")

    @property
    def diagnosis(self) -> dict[str, Any]:
        """What `scout` found wrong with its arm, in the fields of `train --json`. Empty for other agents."""
        return diagnosis_fields(self._run)

    def make_env(self) -> gymnasium.Env[Any, Any]:
        """A new environment of its task, with the same robot and damage."""
        return make_env(self._run.config)

    def act(self, observation: Any) -> NDArray[Any]:
        """The best action for one of that environment's observations. A new goal may take a moment."""
        agent = self._run.agent
        seen, spaces = as_observation(observation), (agent.task.state_space, agent.task.goal_space)
        for values, space in zip((seen.state, seen.goal), spaces, strict=True):
            if values.shape != space.shape or not np.isfinite(values).all():
                raise InputError(f"act needs one finite observation of {agent.task.name}, as make_env gives")
        if (
            self._plan is None
            or agent.plan is not self._plan
            or not np.array_equal(self._plan.goal, seen.goal)
        ):
            self._plan = EpisodePlan(1, seen.goal.copy(), False, self._rng)
            agent.begin_episode(self._plan)
        return np.array(agent.act(seen))


@dataclass(frozen=True)
class Score:
    """A policy's result on unseen targets. Rates lie between 0 and 1, and are None without a goal."""

    episodes: int
    success_rate: float | None
    success_interval: list[float] | None  # 95%, Wilson's
    chance_rate: float | None  # of random actions on the same targets
    mean_return: float
    chance_return: float
    median_error_m: float | None = None  # from the hand, or the object, to the target; on an arm
    baseline_rate: float | None = None  # of `jacobian-integral` on the same targets, beside `scout`
    baseline_median_error_m: float | None = None
    trial: str = "episode"  # what sets one episode apart: on an arm, an "unseen target" or a "new start"


def train(*, out: str | PathLike[str] | None = None, **settings: Any) -> Policy:
    """Trains in simulation. `settings` are keys of docs/reference/settings.md; `out` is a new run folder."""
    run = open_quietly(_arguments(**settings))
    with nullcontext() if out is None else run.kept_in(RunFolder(Path(out))), threadpool_limits(1):
        for _ in rollouts.train(run):
            pass
    if missing := run.missing_reward:
        warnings.warn(f"the reward was never found: {missing}", stacklevel=2)
    return Policy(run)


def load(
    policy: str | PathLike[str],
    *,
    robot: str | PathLike[str] | None = None,
    task: str | PathLike[str] | None = None,
    agent: str | None = None,
) -> Policy:
    """From a run folder, a checkpoint, or a shipped policy's task.

    `robot` and `task` give files that have moved. `task` and `agent` let it import your own module.
    """
    run = open_quietly(_arguments(robot=robot, task=task, agent=agent), load_checkpoint(Path(policy)))
    for warning in run.warnings:
        warnings.warn(warning, stacklevel=2)
    return Policy(run)


def evaluate(policy: Policy, *, episodes: int = 100, seed: int | None = None) -> Score:
    """On unseen targets, as `armscout eval` does. `seed` draws them, and defaults to the training's."""
    run = policy._run
    seed = run.config.seed if seed is None else seed
    if episodes < 1 or seed < 0:
        raise InputError(f"need episodes ≥ 1 and seed ≥ 0, not {episodes} and {seed}")
    with threadpool_limits(1):
        return Score(**results.score(run.agent.task, rollouts.score(run, episodes, seed)))


def _arguments(**values: Any) -> Settings:
    plain = {key: str(value) if isinstance(value, PathLike) else value for key, value in values.items()}
    return Settings.given(plain, "argument {}")
