"""Gymnasium-Robotics' Fetch tasks, driven by joint torques. Arrays may have any leading batch shape."""

from typing import Annotated, Any

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field, PositiveFloat
from scipy.optimize import least_squares

from armscout_core.arrays import Array
from armscout_core.config.definitions import ArmDefinition
from armscout_core.config.settings import Schema
from armscout_core.errors import InputError
from armscout_core.robot.batch_kinematics import ArmPose, BatchKinematics
from armscout_core.robot.joints import ArmState
from armscout_core.robot.profile import Point, RobotProfile
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.hand_servo import HandServo
from armscout_core.tasks.task import Observation

# The state's layout, in m and m/s in the base frame. A task without an object ends before OBJECT.
HAND, HAND_VELOCITY = slice(0, 3), slice(3, 6)
OBJECT, OBJECT_VELOCITY = slice(6, 9), slice(9, 12)  # the position is relative to the hand
OBJECT_FORWARD, OBJECT_UP = slice(12, 15), slice(15, 18)  # its x and z axes
FINGERS = slice(18, 20)  # their mean opening and its rate, where the gripper is used

FINGER_SPEED = 0.5  # m/s at full action
FINGER_CENTRING = 5.0  # 1/s
BOX_RATE = 15.0  # 1/s: the allowed speed towards a side of the hand's box, per metre from it
CLEAR_HEIGHT = 0.1  # m that the hand rises, so that an object can be placed
CLEAR_OPENING = 0.95  # of the fingers' range
MIN_OBJECT_DISTANCE = 0.1  # m from the hand, seen from above, at the start


class TableScene(Schema):
    file: str
    """Gymnasium-Robotics' scene, for its table and its object."""
    base: Point
    """Where the robot's base stands in that scene."""
    object_range: PositiveFloat
    object_height: PositiveFloat


class FetchDefinition(ArmDefinition):
    home: tuple[float, ...]
    centre: Point
    """Gymnasium-Robotics' initial gripper position, which objects and goals are drawn around."""
    target_range: PositiveFloat
    target_offset: float = 0.0
    target_lift: Annotated[float, Field(ge=0)] = 0.0
    """Half of the goals are raised by up to this."""
    scene: TableScene | None = None
    uses_gripper: bool = False
    hand_speed: Point
    hand_low: Point
    hand_high: Point


class FetchTask(ArmTask):
    """The action is the hand's velocity as a share of `hand_speed`, and then the fingers'."""

    definition: FetchDefinition
    ends_at_goal = False
    home_tolerance = 0.003

    def __init__(self, name: str, definition: FetchDefinition, profile: RobotProfile) -> None:
        super().__init__(name, definition, profile)
        self.home = np.array(definition.home)
        self.has_object = definition.scene is not None
        self.chain = BatchKinematics(self.kinematics, self.home)
        self.fingers = list(range(self.chain.length, len(self.home)))
        if set(self.locked) & set(self.fingers):
            raise InputError(f"only the arm's joints, 1 to {self.chain.length}, can be locked", "locked")
        if not definition.uses_gripper:
            self.free = [index for index in self.free if index not in self.fingers]
        if not set(self.free) - set(self.fingers):
            raise InputError(f"all arm joints of {profile.name} are locked; leave one free", "locked")
        lower, upper = np.array([joint.range or (-1e6, 1e6) for joint in profile.joints]).T
        self.limits = self._safety_limits(lower, upper)
        self.servo = HandServo(self.kinematics, self.limits, self.home, definition.decision_rate)
        self._posed: tuple[Array, ArmPose] | None = None

        size = (FINGERS if definition.uses_gripper else OBJECT_UP if self.has_object else HAND_VELOCITY).stop
        self.set_spaces(Box(-np.inf, np.inf, (size,), np.float64), Box(-1, 1, (3 + definition.uses_gripper,)))
        self.centre = np.array(definition.centre)
        low, high = self._target_bounds()
        self.goal_space = Box(low, high + np.array([0, 0, definition.target_lift]), dtype=np.float64)
        self.start = self.kinematics.hand(self.home)
        self.clear_pose = self._raised_home() if self.has_object else self.home

    def pose(self, position: Array) -> ArmPose:
        """Remembered, because the observation, the servo and the safety law each ask for it."""
        if self._posed is None or self._posed[0] is not position:
            self._posed = position, self.chain.pose(position)
        return self._posed[1]

    def watched_points(self, position: Array) -> tuple[Array, Array]:
        pose = self.pose(position)
        return pose.points, pose.jacobians

    def observe(self, arm: ArmState, goal: Array) -> Observation:
        pose = self.pose(arm.position)
        hand = pose.points[..., 0, :]
        parts = [hand, (pose.jacobians[..., 0, :, :] @ arm.velocity[..., None])[..., 0]]
        if not self.has_object:
            return Observation(np.concatenate(parts, axis=-1), hand, goal)
        tracked = arm.tracked
        assert tracked is not None
        parts += [tracked.position - hand, tracked.velocity, *tracked.forward_and_up()]
        if self.definition.uses_gripper:
            parts += [x[..., self.fingers].mean(axis=-1, keepdims=True) for x in (arm.position, arm.velocity)]
        return Observation(np.concatenate(parts, axis=-1), tracked.position, goal)

    def torque(self, action: Array, arm: ArmState) -> Array:
        definition, pose = self.definition, self.pose(arm.position)
        action, hand = np.clip(action, -1, 1), pose.points[..., 0, :]
        velocity = np.clip(
            action[..., :3] * definition.hand_speed,
            BOX_RATE * (definition.hand_low - hand),
            BOX_RATE * (definition.hand_high - hand),
        )
        wanted = self.servo.joint_velocity(velocity, arm, pose)
        openings = arm.position[..., self.fingers]
        if definition.uses_gripper:
            off_centre = openings - openings.mean(axis=-1, keepdims=True)
            wanted[..., self.fingers] = FINGER_SPEED * action[..., 3:] - FINGER_CENTRING * off_centre
        torque = self.servo.torque(wanted, arm)
        # Clipping joint by joint would bend the hand's path, so the arm's torques shrink together.
        arm_joints = slice(self.chain.length)
        load = np.abs(torque[..., arm_joints]) / definition.max_torque[arm_joints]
        torque[..., arm_joints] /= np.maximum(load.max(axis=-1, keepdims=True), 1)
        return np.clip(torque, -self.limits.torque, self.limits.torque)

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
        pose[self.fingers] = 0
        return pose

    def could_be_goal(self, achieved: Array) -> Array:
        """False for an object that has fallen off the table."""
        return np.asarray(achieved[..., 2] > self.goal_space.low[2] - 0.01)

    def identity(self) -> dict[str, Any]:
        action = self.definition.model_dump(mode="json", include={"hand_speed", "hand_low", "hand_high"})
        return super().identity() | action

    def _target_bounds(self) -> tuple[Array, Array]:
        definition = self.definition
        middle = self.centre + np.array([definition.target_offset, 0, 0])
        low, high = middle - definition.target_range, middle + definition.target_range
        if definition.scene:
            low[2] = high[2] = definition.scene.object_height
        return low, high

    def _raised_home(self) -> Array:
        moves = np.isin(np.arange(len(self.home)), self.free) * 1.0
        point = self.start + np.array([0, 0, CLEAR_HEIGHT])

        def errors(change: Array) -> Array:
            return np.append(self.kinematics.hand(self.home + moves * change) - point, 0.01 * change)

        pose = np.asarray(self.home + moves * least_squares(errors, np.zeros_like(self.home)).x)
        if self.definition.uses_gripper:  # lets go of the object, which would keep the fingers from closing
            pose[self.fingers] = CLEAR_OPENING * self.limits.upper[self.fingers]
        return pose
