"""The reach tasks as Gymnasium environments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict

from armscout_core.arrays import Array
from armscout_core.tasks.registry import task_from_arguments

from ..plants.reach_plant import ReachPlant
from .arm_env import ArmEnv, GoalObservation, hooks_in


class ReachEnv(ArmEnv):
    plant: ReachPlant

    def __init__(
        self,
        task: str,
        locked: Sequence[int | str] | str | None = None,
        robot: str | None = None,
        locked_at: Mapping[int | str, float] | None = None,
    ) -> None:
        self.task = task_from_arguments(task=task, locked=locked, robot=robot, locked_at=locked_at)
        self.plant = ReachPlant(self.task)
        safety = self.task.arm.profile.safety
        cell = Box(np.array(safety.box_low), np.array(safety.box_high), dtype=np.float64)
        self.action_space = self.task.action_space
        self.observation_space = Dict(
            observation=self.task.state_space, achieved_goal=cell, desired_goal=cell
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        self._hooks = hooks_in(options)
        self.plant.reset()
        self._goal = self.task.draw_target(self.np_random)
        self._applied = np.zeros_like(self.task.home)
        self._steps = 0
        return self._observe(), {}

    def step(self, action: Array) -> tuple[GoalObservation, float, bool, bool, dict[str, Any]]:
        task, hooks, state = self.task, self._hooks, self.plant.state()
        held = task.torque(action, state)
        for _ in range(task.periods_per_step):
            request = hooks.refine(held, replace(state, applied=self._applied)) if hooks.refine else held
            self._applied = task.law.limit(request, state, self._applied, task.arm.period)
            self.plant.step(self._applied)
            state = self.plant.state()
            if hooks.watch:
                hooks.watch(state)
        self._steps += 1
        observation = self._observe()
        reached = bool(self.task.reached(observation["achieved_goal"], self._goal))
        timed_out = self._steps >= self.task.max_steps and not reached
        return observation, float(reached), reached, timed_out, {"is_success": reached}

    def _observe(self) -> GoalObservation:
        seen = self.task.observe(self.plant.state(), self._goal.copy())
        return {"observation": seen.state, "achieved_goal": seen.achieved, "desired_goal": seen.goal}
