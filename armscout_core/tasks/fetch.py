"""Gymnasium-Robotics' Fetch tasks, driven by joint torques. Arrays may have any leading batch shape."""

from typing import Any, cast

import numpy as np
from gymnasium.spaces import Box
from scipy.optimize import least_squares

from armscout_core.arrays import Array
from armscout_core.config.definitions import FetchDefinition
from armscout_core.errors import InputError
from armscout_core.kinematics.batch import ArmPose
from armscout_core.robot.arm import BatchArm
from armscout_core.robot.joints import ArmState
from armscout_core.safety.workcell import Workcell
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.hand_servo import HandServo
from armscout_core.tasks.task import Observation

# The state's layout, in m and m/s in the base frame. A task without an object ends before OBJECT.
HAND, HAND_VELOCITY = slice(0, 3), slice(3, 6)
OBJECT, OBJECT_VELOCITY = slice(6, 9), slice(9, 12)  # the position is relative to the hand
OBJECT_FORWARD, OBJECT_UP = slice(12, 15), slice(15, 18)  # its x and z axes
FINGERS = slice(18, 20)  # their mean opening and its rate, where the gripper is used

TURN_WEIGHT = 0.15  # m per rad; low, so that the hand tilts for a point that it cannot reach upright
DAMAGED_TURN_WEIGHT = 0.05  # likewise, for an arm that has lost a joint and so must tilt for most points
TURN_RATE = 12.0  # 1/s at which the hand turns back to its attitude at home
FINGER_SPEED = 0.5  # m/s at full action
FINGER_CENTRING = 5.0  # 1/s
BOX_RATE = 15.0  # 1/s: the allowed speed towards a side of the hand's box, per metre from it
CLEAR_HEIGHT = 0.1  # m that the hand rises, so that an object can be placed
CLEAR_OPENING = 0.95  # of the fingers' range
MIN_OBJECT_DISTANCE = 0.1  # m from the hand, seen from above, at the start


class FetchTask(ArmTask):
    """The action is the hand's velocity as a share of `hand_speed`, and then the fingers'."""

    description = "a Fetch task"
    definition: FetchDefinition
    arm: BatchArm
    ends_at_goal = False
    acts_on_the_hand = True
    home_tolerance = 0.003

    def __init__(self, cell: Workcell) -> None:
        self.definition = definition = cast(FetchDefinition, cell.definition)
        self.has_object, self.has_gripper = definition.scene is not None, definition.uses_gripper
        last_part = FINGERS if self.has_gripper else OBJECT_UP if self.has_object else HAND_VELOCITY
        states = Box(-np.inf, np.inf, (last_part.stop,), np.float64)
        super().__init__(cell, states, Box(-1, 1, (3 + self.has_gripper,)))
        self.centre = self.origin + definition.centre
        low, high = self._target_bounds()
        self.goal_space = Box(low, high + np.array([0, 0, definition.target_lift]), dtype=np.float64)
        self._prepare_servo()

    @property
    def origin(self) -> Array:
        """(3,) m in the base frame, from which the definition's positions are counted."""
        return np.zeros(3)

    def observe(self, state: ArmState, goal: Array) -> Observation:
        pose = self._pose(state.position)
        hand = pose.points[..., 0, :]
        hand_velocity = (pose.jacobians[..., 0, :, :] @ state.velocity[..., None])[..., 0]
        parts = [hand, hand_velocity]
        if not self.has_object:
            return Observation(np.concatenate(parts, axis=-1), hand, goal)
        tracked = state.tracked
        assert tracked is not None
        parts += [tracked.position - hand, tracked.velocity, *tracked.forward_and_up()]
        if self.has_gripper:
            for values in (state.position, state.velocity):
                parts.append(values[..., self.arm.fingers].mean(axis=-1, keepdims=True))
        return Observation(np.concatenate(parts, axis=-1), tracked.position, goal)

    def torque(self, action: Array, state: ArmState) -> Array:
        definition, pose = self.definition, self.arm.pose(state.position)
        action, hand = np.clip(action, -1, 1), pose.points[..., 0, :]
        velocity = np.clip(
            action[..., :3] * definition.hand_speed,
            BOX_RATE * (definition.hand_low - hand),
            BOX_RATE * (definition.hand_high - hand),
        )
        wanted = self.servo.joint_velocity(velocity, state, pose)
        if self.has_gripper:
            openings = state.position[..., self.arm.fingers]
            off_centre = openings - openings.mean(axis=-1, keepdims=True)
            wanted[..., self.arm.fingers] = FINGER_SPEED * action[..., 3:] - FINGER_CENTRING * off_centre
        torque = self.servo.torque(wanted, state)
        # Clipping joint by joint would bend the hand's path, so the arm's torques shrink together.
        arm_joints = slice(self.arm.hinge_count)
        load = np.abs(torque[..., arm_joints]) / definition.max_torque[arm_joints]
        torque[..., arm_joints] /= np.maximum(load.max(axis=-1, keepdims=True), 1)
        return self.law.torque.clip(torque)

    def draw_target(self, rng: np.random.Generator) -> Array:
        return np.asarray(self.draw_targets(rng, 1)[0])

    def draw_targets(self, rng: np.random.Generator, count: int) -> Array:
        targets = rng.uniform(*self._target_bounds(), (count, 3))
        targets[:, 2] += (rng.random(count) < 0.5) * rng.uniform(0, self.definition.target_lift, count)
        return targets

    def require_reachable(self, goal: Array) -> None:
        space = self.goal_space
        gap = float(np.hypot.reduce(goal - np.clip(goal, space.low, space.high)))
        if gap > self.definition.goal_radius:
            low, high = (tuple(np.round(corner, 2).tolist()) for corner in (space.low, space.high))
            raise InputError(f"it is out of reach: the goals of {self.name} lie from {low} to {high}")

    def holding_pose(self, goal: Array, position: Array) -> Array:
        """The fingers go on closing, or they would drop a lifted object."""
        pose = position.copy()
        pose[self.arm.fingers] = 0
        return pose

    def could_be_goal(self, achieved: Array) -> Array:
        """False for an object that has fallen off the table."""
        return np.asarray(achieved[..., 2] > self.goal_space.low[2] - 0.01)

    def safety_settings(self) -> dict[str, Any]:
        return super().safety_settings() | {"turn_weight": self._turn_weight}

    def open_handed_pose(self, height: float) -> Array:
        """Near home, with the hand straight above or below its start, at this z in m."""
        moves, point = self.law.is_free * 1.0, np.append(self.start[:2], height)

        def errors(change: Array) -> Array:
            return np.append(self.arm.kinematics.hand(self.home + moves * change) - point, 0.01 * change)

        pose = np.asarray(self.home + moves * least_squares(errors, np.zeros_like(self.home)).x)
        if self.has_gripper:
            pose[self.arm.fingers] = CLEAR_OPENING * self.law.range.upper[self.arm.fingers]
        return pose

    @property
    def _turn_weight(self) -> float:
        return DAMAGED_TURN_WEIGHT if self.damage.locked else TURN_WEIGHT

    def _prepare_servo(self) -> None:
        self.servo = HandServo(
            self.law, self.definition.decision_rate, self._turn_weight, TURN_RATE, self.home, self.law.is_free
        )
        self.clear_pose = (
            self.open_handed_pose(self.start[2] + CLEAR_HEIGHT) if self.has_object else self.home
        )

    def _pose(self, position: Array) -> ArmPose:
        return self.arm.pose(position)

    def _target_bounds(self) -> tuple[Array, Array]:
        definition = self.definition
        middle = self.centre + np.array([definition.target_offset, 0, 0])
        low, high = middle - definition.target_range, middle + definition.target_range
        if definition.scene:
            low[2] = high[2] = self.origin[2] + definition.scene.object_height
        return low, high
