"""What only some agents can do. An `Agent` gives one of these, or None."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from armscout_core.arrays import Array
from armscout_core.tasks.task import Transition


@dataclass(frozen=True)
class Update:
    """What one round of learning from many environments saw."""

    steps: int
    successes: list[bool]  # of each episode that ended
    total_rewards: list[float]  # of each too
    figures: dict[str, float]
    states: Array  # one for each step


class BatchLearner(ABC):
    """Learns from many environments at once, instead of episode by episode."""

    env_count: int
    env_options: dict[str, Any]  # for the tasks whose vector environment takes them

    @abstractmethod
    def improve(self, envs: VectorEnv[Any, Any, Any], share_done: float, rng: np.random.Generator) -> Update:
        """Steps `envs` for a while and learns from that. `share_done` of the run's budget is spent."""


class StepStore(ABC):
    """An agent's stored steps, and the uncertainty that they leave. States here lie in the unit cube."""

    serves_any_goal: bool  # the steps alone decide the policy, whichever goals they were made for
    limit: int  # the most steps that it can hold
    state_low: Array  # (d,) the state at the cube's origin
    state_span: Array  # (d,)

    @property
    @abstractmethod
    def visited(self) -> Array:
        """The state (N, d) after each stored step."""

    @abstractmethod
    def state_label(self, index: int) -> str:
        """What one number of its state is, for a plot. Its state need not be the task's."""

    @abstractmethod
    def absorb(self, transitions: Sequence[Transition]) -> None:
        """Takes in recorded steps. It needs `serves_any_goal`."""

    @abstractmethod
    def tensors_after(self, steps: int) -> dict[str, Array]:
        """The agent's tensors, had it seen only the first `steps`."""

    @abstractmethod
    def value_deviations(self, states: Array) -> Array:
        """The standard deviation (N,) of Q, from its variance averaged over the actions."""

    @abstractmethod
    def exploration_values(self, states: Array) -> Array:
        """U (N,) of the first action: the uncertainty that is still to be met from there."""
