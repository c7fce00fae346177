"""`jaco-push` as Gymnasium environments: many healthy arms to train on, and one with faults to score on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LimitRelaxation
from armscout_core.tasks.push import PushTask
from armscout_core.tasks.registry import recover_task_for, task_from_arguments

from ..plants.fault_list import load_faults
from ..plants.push_plant import PushPlant, PushPlants
from .arm_env import ArmEnv, GoalObservation, goal_observation_space, hooks_in
from .fetch_env import FetchVectorEnv
from .guarding import find_signs, motor_torque

HOMING_SECONDS = 8.0, 3.0  # to the pose above the table, and from there down


class PushVectorEnv(FetchVectorEnv):
    plants_type = PushPlants


class PushEnv(ArmEnv):
    """One arm, which `faults` and `arm_seed` fix. Episodes start where its controller's homing leaves it."""

    task: PushTask
    plant: PushPlant
    _law: SafetyLaw  # with what the sign test found

    def __init__(
        self,
        task: str = "jaco-push",
        faults: str | None = None,
        arm_seed: int = 0,
        locked: Sequence[int | str] | str | None = None,
        robot: str | None = None,
        locked_at: Mapping[int | str, float] | None = None,
    ) -> None:
        self.task = PushTask.of(
            task_from_arguments(task=task, locked=locked, robot=robot, locked_at=locked_at)
        )
        self._faults = load_faults(faults, recover_task_for(self.task), arm_seed)
        self.plant = PushPlant(self.task, 0, self._faults, arm_seed)
        self.action_space = self.task.action_space
        self.observation_space = goal_observation_space(self.task)
        self._start: Array | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        if self._start is None:
            self._start = self._go_home()
        self._goal, self._hooks = self.task.draw_target(self.np_random), hooks_in(options)
        self.plant.reset(np.random.default_rng(self.np_random.integers(2**62)), self._start)
        self.plant.place_object(self.np_random)
        self._motor_torque, self._relaxation = np.zeros_like(self._start), LimitRelaxation()
        self._drive, self._steps = self.task.new_drive(), 0
        return self._observe(), {}

    def step(self, action: Array) -> tuple[GoalObservation, float, bool, bool, dict[str, Any]]:
        task, hooks = self.task, self._hooks
        self._drive.decide(np.asarray(action, dtype=float), self.plant.state())
        for _ in range(task.periods_per_step):
            state = replace(self.plant.state(), applied=self._motor_torque)
            request = self._drive.request(state)
            self._run_period(hooks.refine(request, state) if hooks.refine else request)
            if hooks.watch:
                hooks.watch(self.plant.state())
        self._steps += 1
        observation = self._observe()
        reached = bool(task.reached(observation["achieved_goal"], self._goal))
        return observation, float(reached), False, self._steps >= task.max_steps, {"is_success": reached}

    def _go_home(self) -> Array:
        """As the nodes do, after the guard's test of each joint's sign. Returns the joint angles."""
        task, plant = self.task, self.plant
        plant.skip(max((fault.at for fault in self._faults), default=0))  # so that all have struck
        plant.reset()
        self._law, self._motor_torque = find_signs(task.law, plant)
        self._relaxation = LimitRelaxation()
        for pose, seconds in zip((task.clear_pose, task.home), HOMING_SECONDS, strict=True):
            for _ in range(round(seconds / task.arm.period)):
                self._run_period(task.steer_to(task.clear_pose if task.problem else pose, plant.state()))
        return plant.exact_state().position

    def _run_period(self, request: Array) -> None:
        self._motor_torque = motor_torque(
            self._law, request, self.plant.state(), self._motor_torque, self._relaxation
        )
        self.plant.step(self._motor_torque)

    def _observe(self) -> GoalObservation:
        seen = self.task.observe(self.plant.state(), self._goal.copy())
        return {"observation": seen.state, "achieved_goal": seen.achieved, "desired_goal": seen.goal}
