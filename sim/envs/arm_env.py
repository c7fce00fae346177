"""What the environments with an arm share."""

from abc import ABC
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask

from ..plants.plant import Plant

GoalObservation = dict[str, Array]


@dataclass(frozen=True)
class PeriodHooks:
    """Called on every control period of a step. Pass them to `reset`, as its option `hooks`."""

    refine: Callable[[Array, ArmState], Array] | None = None  # as `Agent.refine`
    watch: Callable[[ArmState], None] | None = None  # gets the state after the period


class ArmEnv(gymnasium.Env[Any, Any], ABC):
    """The safety law is in the loop, as on the ROS graph.

    Observations follow Gymnasium-Robotics: `observation`, `achieved_goal` and `desired_goal`.
    """

    task: ArmTask
    plant: Plant

    def compute_reward(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Array:
        """For hindsight relabelling by other libraries."""
        return self.task.reached(achieved_goal, desired_goal).astype(float)


def hooks_in(options: dict[str, Any] | None) -> PeriodHooks:
    return (options or {}).get("hooks") or PeriodHooks()


def goal_observation_space(task: ArmTask) -> Dict:
    """For a task in which the hand, or the object, may get anywhere."""
    point = Box(-np.inf, np.inf, (3,), np.float64)
    return Dict(observation=task.state_space, achieved_goal=point, desired_goal=point)
