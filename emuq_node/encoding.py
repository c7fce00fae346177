"""A task's states and actions as points of the unit cube, and the actions to choose among."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import product

import numpy as np
from gymnasium.spaces import Box, Discrete, flatdim

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.tasks.task import Observation, Task, Transition
from emuq_node.config import FeatureConfig
from emuq_node.features import FourierFeatures, basis_frequencies, draw_frequencies, quasi_random

MAX_CANDIDATES = 64


def require_encodable(task: Task, config: FeatureConfig) -> None:
    if task.has_pixels:
        raise InputError(f"{config.agent} cannot learn from the pixels of {task.name}; try liberty", "agent")
    spaces = task.state_space, task.goal_space, task.action_space
    if not all(space.is_bounded() for space in spaces if isinstance(space, Box)):
        needed = "bounded observations and actions"
        raise InputError(f"{config.agent} needs {needed}, which {task.name} lacks; try liberty", "agent")


class Encoding(ABC):
    """A task's states and actions as the learner's features.

    Any action can be learned from; the maximum over actions is taken over K candidates.
    """

    features: FourierFeatures
    nearest_steps = 0  # that count as reaching any goal
    joint_velocity: Array | None = None  # (n,) rad/s behind the last `task_action`, if it worked any out

    def __init__(self, task: Task, states: Box, actions: Box | Discrete, *, goal_in_state: bool) -> None:
        """`states` and `actions` are the learner's, which need not be the task's."""
        self._task, self._actions, self._goal_in_state = task, actions, goal_in_state
        spaces = [states, task.goal_space] if goal_in_state else [states]
        self.low = np.concatenate([space.low for space in spaces], dtype=float)
        self.span = np.concatenate([space.high for space in spaces], dtype=float) - self.low
        self.span[self.span == 0] = 1  # of a number that never changes
        self.action_size = flatdim(actions)

    @abstractmethod
    def task_action(self, candidate: int, observation: Observation) -> Array:
        """What carries out the candidate with this index, in the task's action space."""

    @abstractmethod
    def action_taken(self, transition: Transition) -> Array:
        """The learner's action in a step, encoded."""

    @abstractmethod
    def state_label(self, index: int) -> str:
        """What one number of the state is, for a plot."""

    @abstractmethod
    def _raw_state(self, observation: Observation) -> Array:
        """Before scaling, and without the goal."""

    def relabelled(self, achieved: Array, goal: Array) -> Array:
        """Which stored steps (N,) count as having reached `goal`, from where they ended (N, g).

        Practice misses many goals, and without the nearest steps Q would then be zero.
        """
        reached = self._task.reached(achieved, goal)
        if self.nearest_steps:
            distances = np.linalg.norm(achieved - goal, axis=1)
            reached[np.argsort(distances, kind="stable")[: self.nearest_steps]] = True
        return reached

    def state(self, observation: Observation) -> Array:
        raw = self._raw_state(observation)
        raw = np.append(raw, observation.goal) if self._goal_in_state else raw
        return np.asarray((raw - self.low) / self.span)

    def action(self, action: Array) -> Array:
        """Continuous actions are scaled. Discrete ones are one-hot, so no two are neighbours."""
        space = self._actions
        if isinstance(space, Discrete):
            return np.asarray(np.arange(space.n) == action - space.start, dtype=float)
        return np.asarray(
            (action - space.low) / np.where(space.high > space.low, space.high - space.low, 1), dtype=float
        )

    def tensors(self) -> dict[str, Array]:
        return {
            "frequencies": self.features.frequencies,
            "state_low": self.low,
            "state_span": self.span,
            "candidates": self.candidates,
        }

    def restore(self, tensors: Mapping[str, Array]) -> None:
        self.low, self.span = tensors["state_low"], tensors["state_span"]
        self._set_features(tensors["frequencies"], tensors["candidates"])

    def _set_features(self, frequencies: Array, candidates: Array) -> None:
        self.candidates = candidates
        self.features = FourierFeatures(frequencies, np.array([self.action(each) for each in candidates]))


class TaskEncoding(Encoding):
    """The task's own states and actions. On a reach task those are the joints' motion and their torques."""

    def __init__(
        self, task: Task, config: FeatureConfig, *, goal_in_state: bool, fourier_order: int = 0
    ) -> None:
        super().__init__(task, task.state_space, task.action_space, goal_in_state=goal_in_state)
        length_scales = np.concatenate(
            [
                np.where(task.is_velocity, config.velocity_length_scale, config.state_length_scale),
                np.full(len(self.low) - len(task.is_velocity), config.goal_length_scale),
                np.full(self.action_size, config.action_length_scale),
            ]
        )
        if fourier_order:
            frequencies = basis_frequencies(fourier_order, len(length_scales))
        else:
            frequencies = draw_frequencies(config.features, length_scales, config.seed)
        self._set_features(frequencies, _candidates(task.action_space, config))

    def task_action(self, candidate: int, observation: Observation) -> Array:
        return np.asarray(self.candidates[candidate])

    def action_taken(self, transition: Transition) -> Array:
        return self.action(transition.action)

    def state_label(self, index: int) -> str:
        return self._task.state_label(index)

    def _raw_state(self, observation: Observation) -> Array:
        return observation.state


def _candidates(space: Box | Discrete, config: FeatureConfig) -> Array:
    """Every discrete action; else a grid over the box, or quasi-random points if that is too big."""
    if isinstance(space, Discrete):
        return np.asarray(space.start + np.arange(space.n))
    size = len(space.low)
    if config.action_levels**size <= MAX_CANDIDATES:
        unit = np.array(list(product(np.linspace(0, 1, config.action_levels), repeat=size)))
    else:
        unit = quasi_random(MAX_CANDIDATES, size, config.seed)
    return np.asarray(space.low + unit * (space.high - space.low))
