"""What training, evaluation and the nodes ask of an agent."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import VectorEnv

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
from armscout_core.tasks.task import Observation, Task


@dataclass(frozen=True)
class Transition:
    before: Observation
    action: Array
    reward: float
    after: Observation
    terminated: bool  # false at a time-out, whose future still counts


@dataclass(frozen=True)
class EpisodePlan:
    number: int  # from 1
    goal: Array
    learning: bool
    rng: np.random.Generator  # an agent's only randomness, so that a resumed run repeats exactly


class Agent:
    """Acts at random and learns nothing, which makes it the chance level. Agents override it.

    `act` and `learn` run on the control path and must be quick. `begin_episode` and `end_episode`
    may be slow: a node runs them in the background, and calls nothing else meanwhile.
    """

    plan: EpisodePlan

    def __init__(self, task: Task, config: RunConfig) -> None:
        self.task = task

    def begin_episode(self, plan: EpisodePlan) -> None:
        self.plan = plan

    def act(self, observation: Observation) -> Array:
        return self.random_action()

    def learn(self, transition: Transition) -> None:
        """Takes in one step of a learning episode."""

    def end_episode(self) -> dict[str, float]:
        """Closes a learning episode. Returns figures for the run's metrics."""
        return {}

    def end_training(self) -> dict[str, float]:
        """Follows the last `end_episode`, to learn from whatever was being saved up. May be slow."""
        return {}

    def tensors(self) -> dict[str, Array]:
        """All that acting and further learning need, for a checkpoint."""
        return {}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        """The inverse of `tensors`. Raises KeyError or ValueError if they do not fit."""

    def random_action(self) -> Array:
        """Full effort in a random direction, which finds a goal more often than uniform effort."""
        space = self.task.action_space
        if isinstance(space, Discrete):
            return np.asarray(space.start + self.plan.rng.integers(space.n))
        return np.where(self.plan.rng.random(space.shape) < 0.5, space.low, space.high).astype(float)


@dataclass(frozen=True)
class Update:
    steps: int
    successes: list[bool]  # of each episode that ended
    total_rewards: list[float]  # likewise
    figures: dict[str, float]
    states: Array  # one for each step


class BatchAgent(Agent):
    """In simulation, it learns from many environments at once instead of episode by episode."""

    env_count: int
    env_options: dict[str, Any]  # for the tasks whose vector environment takes them

    def improve(self, envs: VectorEnv[Any, Any, Any], share_done: float, rng: np.random.Generator) -> Update:
        """Steps `envs` for a while and learns from that. `share_done` of the run's budget is spent."""
        raise NotImplementedError
