"""An arm as its profile describes it."""

from functools import cached_property

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.hardware import Driver
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError
from armscout_core.kinematics.batch import ArmPose, BatchKinematics
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.forward import Kinematics
from armscout_core.kinematics.shapes import Shapes
from armscout_core.robot.command import InterfaceName
from armscout_core.robot.joints import NANOSECONDS


class Arm:
    """Joints, limits and kinematics. It knows nothing of tasks, or of damage."""

    command_interface: InterfaceName = "effort"  # the part of a `JointCommand` that its driver takes

    def __init__(self, profile: RobotProfile, driver: Driver | None = None) -> None:
        """With a `driver`, the arm is a physical one."""
        self.profile, self.driver = profile, driver
        self.hardware = profile.hardware if driver else None
        self.base_frame = (driver and driver.base_frame) or profile.base_frame
        self.joint_names = profile.joint_names
        self.fingers: list[int] = []  # joints beyond the hand, where a task can grip with them
        self.top_speed = profile.per_joint("max_speed")  # (n,) rad/s
        self.peak_torque = profile.per_joint("max_torque")  # (n,) N·m
        self.period = 1 / profile.control_rate  # s between torques
        self.period_ns = round(NANOSECONDS / profile.control_rate)
        self.kinematics = self.new_model()

    @cached_property
    def shapes(self) -> Shapes:
        return Shapes(self.profile)

    def new_model(self) -> Kinematics:
        """A model of the caller's own, which it may change, or use on another thread."""
        return Kinematics.of(self.profile)

    def watched_points(self, position: Array) -> tuple[Array, Array]:
        """The hand and then the watched bodies: positions (P, 3) in m, and Jacobians (P, 3, n)."""
        return self.kinematics.watched_points(position)

    def links(self, home: Array) -> Links:
        return Links(self.kinematics, home, self.profile.name)

    def require_point(self, point: Array, frame: str | None) -> None:
        """Refuses a goal that is not a finite point in the arm's base frame."""
        if frame not in (None, self.base_frame, self.profile.base_frame):
            raise InputError(f"its frame is {frame!r}, and goals must be in '{self.base_frame}'")
        if not np.isfinite(point).all():
            raise InputError("it is not a finite point")


class BatchArm(Arm):
    """An arm whose joint angles may have any leading batch shape."""

    def __init__(self, profile: RobotProfile, reference: Array, driver: Driver | None = None) -> None:
        """The hand's rotation is counted from the joint angles `reference`."""
        super().__init__(profile, driver)
        self._batch = BatchKinematics(self.kinematics, reference)
        self.hinge_count = self._batch.length  # from the base to the hand
        self.fingers = list(range(self.hinge_count, len(reference)))
        self._posed: tuple[Array, ArmPose] | None = None

    def pose(self, position: Array) -> ArmPose:
        """Remembered, because the observation, the hand's servo and the safety law each ask for it."""
        if self._posed is None or self._posed[0] is not position:
            self._posed = position, self._batch.pose(position)
        return self._posed[1]

    def watched_points(self, position: Array) -> tuple[Array, Array]:
        pose = self.pose(position)
        return pose.points, pose.jacobians
