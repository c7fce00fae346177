"""Gymnasium-Robotics' Fetch tasks, and `jaco-push`. Arrays may have any leading batch shape."""

from dataclasses import replace
from typing import cast

import numpy as np
from gymnasium.spaces import Box

from armscout_core.arrays import Array
from armscout_core.config.definitions import FetchDefinition, PushDefinition
from armscout_core.config.run_config import TaskConfig
from armscout_core.errors import InputError
from armscout_core.robot.joints import ArmState
from armscout_core.safety.workcell import Workcell, load_workcell
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.parts.fault_model import FaultModel
from armscout_core.tasks.parts.goal_test import LastStepTest
from armscout_core.tasks.parts.hand_velocity import CartesianMapping, FingertipVelocity, HandVelocity
from armscout_core.tasks.parts.scene import Gripper, Scene
from armscout_core.tasks.task import Observation

# The state's layout, in m and m/s in the base frame. A task without an object ends before OBJECT.
HAND, HAND_VELOCITY = slice(0, 3), slice(3, 6)
OBJECT, OBJECT_VELOCITY = slice(6, 9), slice(9, 12)  # the position is relative to the hand
OBJECT_FORWARD, OBJECT_UP = slice(12, 15), slice(15, 18)  # its x and z axes
FINGERS = slice(18, 20)  # their mean opening and its rate, where the gripper is used


class FetchTask(ArmTask):
    """A task in which the agent sees the hand and any object, and chooses the hand's velocity."""

    description = "a Fetch task"
    definition: FetchDefinition
    actions: CartesianMapping

    def __init__(
        self, cell: Workcell, actions: CartesianMapping, home_tolerance: float, gripper: Gripper | None = None
    ) -> None:
        definition = cast(FetchDefinition, cell.definition)
        last_part = FINGERS if gripper else OBJECT_UP if definition.scene else HAND_VELOCITY
        spaces = Box(-np.inf, np.inf, (last_part.stop,), np.float64), Box(-1, 1, (4 if gripper else 3,))
        super().__init__(cell, *spaces, actions, LastStepTest(definition.goal_radius))
        self.gripper, self.home_tolerance = gripper, home_tolerance
        self.centre = actions.origin + definition.centre
        if scene := definition.scene:
            self.scene = Scene(scene, np.append(self.centre[:2], actions.origin[2] + scene.object_height))
        low, high = self._target_bounds()
        self.goal_space = Box(low, high + np.array([0, 0, definition.target_lift]), dtype=np.float64)

    def observe(self, state: ArmState, goal: Array) -> Observation:
        kinematic = self.actions.kinematic_state(state.position)
        achieved = hand = kinematic.points[..., 0, :]
        hand_velocity = (kinematic.jacobians[..., 0, :, :] @ state.velocity[..., None])[..., 0]
        parts = [hand - self.actions.origin, hand_velocity]
        if self.scene:
            assert state.tracked
            parts += self.scene.observe(state.tracked, hand)
            achieved = state.tracked.position
        if self.gripper:
            parts += self.gripper.observe(state)
        return Observation(np.concatenate(parts, axis=-1), achieved, goal)

    def draw_target(self, rng: np.random.Generator) -> Array:
        return np.asarray(self.draw_targets(rng, 1)[0])

    def draw_targets(self, rng: np.random.Generator, count: int) -> Array:
        targets = rng.uniform(*self._target_bounds(), (count, 3))
        targets[:, 2] += (rng.random(count) < 0.5) * rng.uniform(0, self.definition.target_lift, count)
        return targets

    def draw_start(self, rng: np.random.Generator, position: Array) -> Array:
        return self.actions.home_from(position)

    def require_reachable(self, goal: Array) -> None:
        space = self.goal_space
        gap = float(np.hypot.reduce(goal - np.clip(goal, space.low, space.high)))
        if gap > self.definition.goal_radius:
            low, high = (tuple(np.round(corner, 2).tolist()) for corner in (space.low, space.high))
            raise InputError(f"it is out of reach: the goals of {self.name} lie from {low} to {high}")

    def holding_configuration(self, goal: Array, position: Array) -> Array:
        """The fingers go on closing, or they would drop a lifted object."""
        configuration = position.copy()
        configuration[self.arm.fingers] = 0
        return configuration

    def _target_bounds(self) -> tuple[Array, Array]:
        definition = self.definition
        middle = self.centre + np.array([definition.target_offset, 0, 0])
        low, high = middle - definition.target_range, middle + definition.target_range
        if self.scene:
            low[2] = high[2] = self.scene.centre[2]
        return low, high


def fetch_task(cell: Workcell) -> FetchTask:
    definition = cast(FetchDefinition, cell.definition)
    gripper = Gripper(cell.law) if definition.uses_gripper else None
    return FetchTask(cell, HandVelocity(cell.law, definition, gripper), 0.003, gripper)


def push_task(cell: Workcell) -> FetchTask:
    """`fetch-push` for an arm that is slow, may be physical, and may have the faults of `jaco-recover`."""
    task = FetchTask(cell, FingertipVelocity(cell.law, cast(PushDefinition, cell.definition)), 0.03)
    assert task.scene
    # The block stops as soon as the hand does, so a camera's noisy velocity is left out.
    task.scene = replace(task.scene, velocity_weight=0.0)
    practice = TaskConfig.model_validate(cell.resolved_config() | {"task": "jaco-recover"})
    task.fault_model = FaultModel(load_workcell(practice, profile=cell.arm.profile))
    return task
