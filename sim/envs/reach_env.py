"""The reach tasks as Gymnasium environments, with the safety law in the loop as on the ROS graph."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.registry import task_from_arguments
from sim.plants.reach_plant import Plant

GoalObservation = dict[str, Array]


class ReachEnv(gymnasium.Env[Any, Any]):
    """Observations follow Gymnasium-Robotics: `observation`, `achieved_goal` and `desired_goal`."""

    last_ticks: list[ArmState]  # after each control period of the last step

    def __init__(
        self,
        task: str,
        locked: Sequence[int | str] | str | None = None,
        robot: str | None = None,
        locked_at: Mapping[int | str, float] | None = None,
    ) -> None:
        self.task = task_from_arguments(task=task, locked=locked, robot=robot, locked_at=locked_at)
        self.plant = Plant(self.task)
        safety = self.task.profile.safety
        cell = Box(np.array(safety.box_low), np.array(safety.box_high), dtype=np.float64)
        self.action_space = self.task.action_space
        self.observation_space = Dict(
            observation=self.task.state_space, achieved_goal=cell, desired_goal=cell
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        self.plant.reset()
        self._goal = self.task.draw_target(self.np_random)
        self._applied = np.zeros_like(self.task.home)
        self._steps = 0
        return self._observe(), {}

    def step(self, action: Array) -> tuple[GoalObservation, float, bool, bool, dict[str, Any]]:
        arm, self.last_ticks = self.plant.state(), []
        request, period = self.task.torque(action, arm), 1 / self.task.profile.control_rate
        for _ in range(self.task.ticks_per_decision):
            self._applied = self.task.safe_torque(request, arm, self._applied, period)
            self.plant.step(self._applied)
            self.last_ticks.append(arm := self.plant.state())
        self._steps += 1
        observation = self._observe()
        reached = bool(self.task.reached(observation["achieved_goal"], self._goal))
        timed_out = self._steps >= self.task.max_steps and not reached
        return observation, float(reached), reached, timed_out, {"is_success": reached}

    def compute_reward(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Array:
        """For hindsight relabelling by other libraries."""
        return self.task.reached(achieved_goal, desired_goal).astype(float)

    def _observe(self) -> GoalObservation:
        seen = self.task.observe(self.plant.state(), self._goal.copy())
        return {"observation": seen.state, "achieved_goal": seen.achieved, "desired_goal": seen.goal}
