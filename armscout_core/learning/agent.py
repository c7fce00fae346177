"""What training, evaluation and the nodes ask of an agent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
from armscout_core.learning.abilities import BatchLearner, StepStore
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.task import Observation, Task, Transition


@dataclass(frozen=True)
class EpisodePlan:
    """What an agent is told at the start of an episode."""

    number: int  # from 1
    goal: Array
    learning: bool
    rng: np.random.Generator  # an agent's only randomness, so that a resumed run repeats exactly


class Agent(ABC):
    """A policy and its learning. An episode is `begin_episode`, then `act` and `learn` at each decision.

    `act`, `refine` and `learn` run on the control path and must be quick. `begin_episode` and `end_episode`
    may be slow: a node runs them in the background, and calls nothing else meanwhile. On an arm,
    `task.on_arm.arm.new_model()` gives the agent a model of its own.
    """

    config_class: ClassVar[type[RunConfig]] = RunConfig  # the settings of an agent named as `module:Class`
    acts_every_period = False  # whether it overrides `refine`
    plan: EpisodePlan

    def __init__(self, task: Task, config: RunConfig) -> None:
        self.task = task

    def begin_episode(self, plan: EpisodePlan) -> None:
        self.plan = plan

    @abstractmethod
    def act(self, observation: Observation) -> Array:
        """An action in the task's action space."""

    def refine(self, request: Array, state: ArmState) -> Array:
        """The torque request (n,) in N·m for one control period of an episode on an arm.

        `request` is the task's for the last action. `state.applied` is what the safety law made of the
        request before, or None if that is not known.
        """
        return request

    @property
    def joint_velocity(self) -> Array | None:
        """(n,) rad/s that its last action steers towards, for an agent that works out torques from them."""
        return None

    def command(self, asked: JointCommand, state: ArmState) -> JointCommand:
        """The task's command for the last action, with the agent's own velocities, and after `refine`."""
        effort = self.refine(asked.effort, state)
        if self.acts_every_period:  # its torques may mean another motion than the task's
            return JointCommand(effort=effort)
        velocity = self.joint_velocity if asked.velocity is None else asked.velocity
        return JointCommand(velocity=velocity, effort=effort)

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

    def set_live(self, key: str, value: Any) -> None:
        """Takes a new value of one of its schema's `live` keys."""
        raise KeyError(key)

    @property
    def batch_learner(self) -> BatchLearner | None:
        """For an agent that, in simulation, learns from many environments at once."""
        return None

    @property
    def step_store(self) -> StepStore | None:
        """For an agent that keeps every step, and whose uncertainty those steps decide."""
        return None

    @property
    def calibrated_model(self) -> CalibratedModel | None:
        """For an agent that calibrates its own arm."""
        return None

    def random_action(self) -> Array:
        """Full effort in a random direction, which finds a goal more often than uniform effort."""
        space = self.task.action_space
        if isinstance(space, Discrete):
            return np.asarray(space.start + self.plan.rng.integers(space.n))
        return np.where(self.plan.rng.random(space.shape) < 0.5, space.low, space.high).astype(float)


class RandomAgent(Agent):
    """Acts at random and learns nothing, which makes it the chance level."""

    def act(self, observation: Observation) -> Array:
        return self.random_action()
