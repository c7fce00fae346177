"""What an agent may know about its task."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from armscout_core.arrays import Array


@dataclass(frozen=True)
class Observation:
    state: Array
    achieved: Array  # where the hand is; empty in a task without targets
    goal: Array  # where it should be; empty likewise

    def parts(self) -> tuple[Array, Array, Array]:
        return self.state, self.achieved, self.goal


def as_observation(seen: Any) -> Observation:
    """From a Gymnasium environment's, or a vector environment's."""
    if isinstance(seen, dict):
        return Observation(
            *(np.asarray(seen[key]) for key in ("observation", "achieved_goal", "desired_goal"))
        )
    seen = np.asarray(seen)
    is_pixels = seen.ndim >= 3
    nothing = np.zeros((*seen.shape[: -3 if is_pixels else -1], 0), seen.dtype)
    return Observation(seen, nothing, nothing)


class Task:
    """A task with one fixed goal, described by its spaces. Tasks with targets extend it."""

    has_goal = True  # false where only the return counts
    is_goal_only = True  # false where steps on the way earn rewards too

    def __init__(self, name: str, state_space: Box, action_space: Box | Discrete) -> None:
        self.name = name
        self.set_spaces(state_space, action_space)

    def set_spaces(self, state_space: Box, action_space: Box | Discrete) -> None:
        self.state_space = state_space
        self.action_space = action_space
        self.is_velocity = np.zeros(state_space.shape, dtype=bool)
        self.goal_space = Box(0.0, 1.0, (0,), np.float64)

    @property
    def has_targets(self) -> bool:
        return self.goal_space.shape != (0,)

    @property
    def has_pixels(self) -> bool:
        """Whether a state is a stack of grey frames, and not a vector."""
        return len(self.state_space.shape) == 3

    def reached(self, achieved: Array, goal: Array) -> Array:
        """The goal test, over any leading shape. A task without targets has none to reach."""
        return np.zeros(achieved.shape[:-1], dtype=bool)

    def could_be_goal(self, achieved: Array) -> Array:
        """Whether places that were reached by accident may stand in for goals."""
        return np.ones(achieved.shape[:-1], dtype=bool)

    def cells(self, states: Array) -> set[int]:
        """The coverage grid's cells that `states` (T, d) lie in; none if the task has no grid."""
        return set()

    def resolved_config(self) -> dict[str, Any]:
        """The `TaskConfig` values that the task filled in or normalised."""
        return {}

    def identity(self) -> dict[str, Any]:
        """What gives observations and actions their meaning. A checkpoint must match all of it."""
        return {"task": self.name}

    def safety_settings(self) -> dict[str, Any]:
        return {}
