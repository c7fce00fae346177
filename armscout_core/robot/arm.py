"""An arm as its profile describes it."""

from functools import cached_property

import numpy as np
from scipy.optimize import least_squares

from armscout_core.arrays import Array
from armscout_core.description.hardware import Driver
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain, KinematicState
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.forward import Kinematics
from armscout_core.kinematics.shapes import Shapes
from armscout_core.robot.command import RequestField
from armscout_core.robot.joints import NANOSECONDS


class Arm:
    """Joints, limits and kinematics. It knows nothing of tasks, or of damage."""

    def __init__(
        self, profile: RobotProfile, driver: Driver | None = None, home: Array | None = None
    ) -> None:
        """With a `driver`, the arm is a physical one. `home` (n,) replaces the profile's in its `chain`."""
        self.profile, self.driver = profile, driver
        self.command_interface = driver.interface if driver else "effort"
        self.is_servoed = self.command_interface != "effort"  # its own servos follow angles or velocities
        self.request_field: RequestField = "velocity" if self.is_servoed else "effort"
        self.hardware = profile.hardware if driver else None
        if self.hardware and self.is_servoed:
            self.hardware = self.hardware.for_servos()
        self.base_frame = (driver and driver.base_frame) or profile.base_frame
        self.joint_names = profile.joint_names
        self.fingers: list[int] = []  # joints beyond the hand, where a task can grip with them
        self.top_speed = profile.per_joint("max_speed")  # (n,) rad/s
        self.peak_torque = profile.per_joint("max_torque")  # (n,) N·m
        self.period = 1 / profile.control_rate  # s between torques
        self.period_ns = round(NANOSECONDS / profile.control_rate)
        self.kinematics = self.new_model()
        self.chain = Chain(Links(self.kinematics, profile.per_joint("home") if home is None else home))
        self.hinge_count = len(self.chain.links.axes)  # from the base to the hand
        self._last_state: tuple[Array, KinematicState] | None = None

    @cached_property
    def shapes(self) -> Shapes:
        return Shapes(self.profile)

    def new_model(self) -> Kinematics:
        """A model of the caller's own, which it may change, or use on another thread."""
        return Kinematics.of(self.profile)

    def reaching(self, point: Array, near: Array, is_free: Array) -> Array:
        """Joint angles with the hand at `point`, which differ little from `near`, and only in free joints."""

        def errors(change: Array) -> Array:
            return np.append(self.kinematics.hand(near + is_free * change) - point, 0.01 * change)

        return np.asarray(near + is_free * least_squares(errors, np.zeros_like(near)).x)

    def kinematic_state(self, position: Array) -> KinematicState:
        """At angles (..., n). Remembered, because the observation, the servo and the law each ask for it."""
        if self._last_state is None or self._last_state[0] is not position:
            self._last_state = position, self.chain.state(position)
        return self._last_state[1]

    def watched_points(self, position: Array) -> tuple[Array, Array]:
        """The hand and then the watched bodies: positions (..., P, 3) in m, and Jacobians (..., P, 3, n)."""
        if position.ndim == 1:
            return self.kinematics.watched_points(position)
        state = self.kinematic_state(position)
        return state.points, state.jacobians

    def links(self, home: Array) -> Links:
        """For frame corrections, so it refuses an arm whose faults they could not describe."""
        links = Links(self.kinematics, home)
        if not links.is_correctable:
            needed = "a chain of revolute joints from the base to the hand, one to a link"
            raise InputError(f"faults need {needed}; {self.profile.name} has none", "robot")
        return links

    def require_point(self, point: Array, frame: str | None) -> None:
        """Refuses a goal that is not a finite point in the arm's base frame."""
        if frame not in (None, self.base_frame, self.profile.base_frame):
            raise InputError(f"its frame is {frame!r}, and goals must be in '{self.base_frame}'")
        if not np.isfinite(point).all():
            raise InputError("it is not a finite point")
