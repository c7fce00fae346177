"""What every task on an arm has: a profile, damage, limits, rates and a goal test."""

from dataclasses import replace
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.definitions import ArmDefinition
from armscout_core.errors import InputError
from armscout_core.robot.hardware import Driver
from armscout_core.robot.joints import NANOSECONDS, ArmState
from armscout_core.robot.kinematics import Kinematics
from armscout_core.robot.profile import RobotProfile
from armscout_core.safety.law import SafetyLimits, safe_torque, servo_torque
from armscout_core.safety.leeway import Leeway
from armscout_core.safety.trunk_limit import TrunkGaps
from armscout_core.tasks.task import Observation, Task

LATE_DECISION = 1.5  # decision periods, after which a step no longer shows what its action does


class ArmTask(Task):
    """Serves the environments and the nodes alike, so that a policy meets the same dynamics in both."""

    home: Array  # (n,) where an episode starts
    clear_pose: Array  # (n,) where the arm waits while the scene is reset
    home_tolerance: float  # rad, and rad/s
    limits: SafetyLimits
    ends_at_goal = True  # otherwise only the last step is judged
    has_object = False
    finds_damage = False  # whether joints may seize unannounced, which its controller then looks out for

    def __init__(
        self, name: str, definition: ArmDefinition, profile: RobotProfile, driver: Driver | None = None
    ) -> None:
        """With a `driver`, the arm is a physical one."""
        self.name, self.definition, self.profile, self.driver = name, definition, profile, driver
        self.base_frame = (driver and driver.base_frame) or profile.base_frame
        self.hardware = profile.hardware if driver else None
        self.trunk_gaps = TrunkGaps(profile) if driver else None
        self._check_within_hardware()
        self.locked = sorted({profile.joint_index(joint) for joint in definition.locked})
        self.free = [index for index in range(len(profile.joints)) if index not in self.locked]
        if not self.free:
            raise InputError(f"all joints of {profile.name} are locked; leave one free", "locked")
        try:
            self.kinematics = Kinematics.of(profile)
        except InputError as error:
            raise InputError(f"{definition.robot}: {error}", "robot") from error
        self.tick_ns = round(NANOSECONDS / profile.control_rate)
        self.ticks_per_decision = round(profile.control_rate / definition.decision_rate)
        self.step_ns = self.ticks_per_decision * self.tick_ns
        self.shortest_step_ns = self.step_ns - self.tick_ns // 2  # a driver's states jitter
        self.longest_step_ns = round(LATE_DECISION * self.step_ns)
        self.max_steps = round(definition.episode_seconds * definition.decision_rate)

    def observe(self, arm: ArmState, goal: Array) -> Observation:
        raise NotImplementedError

    def torque(self, action: Array, arm: ArmState) -> Array:
        """The request in N·m, to be held until the next decision."""
        raise NotImplementedError

    def draw_target(self, rng: np.random.Generator) -> Array:
        raise NotImplementedError

    def require_point(self, goal: Array, frame: str) -> None:
        if frame not in (self.base_frame, self.profile.base_frame):
            raise InputError(f"its frame is {frame!r}, and goals must be in '{self.base_frame}'")
        if not np.isfinite(goal).all():
            raise InputError("it is not a finite point")

    def require_reachable(self, goal: Array) -> None:
        """Raises an `InputError` that says why a finite goal cannot be served."""
        raise NotImplementedError

    def holding_pose(self, goal: Array, position: Array) -> Array:
        """Where to stay once the goal is reached at the joint angles `position`."""
        return position

    def watched_points(self, position: Array) -> tuple[Array, Array]:
        return self.kinematics.watched_points(position)

    def safe_torque(
        self, request: Array, arm: ArmState, previous: Array, elapsed: float, leeway: Leeway | None = None
    ) -> Array:
        points, jacobians = self.watched_points(arm.position)
        return safe_torque(
            self.limits,
            request,
            position=arm.position,
            velocity=arm.velocity,
            points=points,
            jacobians=jacobians,
            previous=previous,
            elapsed=elapsed,
            gaps=self.trunk_gaps(points, jacobians) if self.trunk_gaps else None,
            may_seize=self.finds_damage,
            leeway=leeway,
        )

    def guarded_torque(
        self, request: Array, arm: ArmState, previous: Array, elapsed: float, leeway: Leeway | None = None
    ) -> Array:
        """The law's torque, and a servo's on each locked joint: nothing else locks a healthy arm's."""
        torque = self.safe_torque(request, arm, previous, elapsed, leeway)
        if self.locked:
            limits = replace(self.limits, torque=np.array(self.definition.max_torque))
            angles = leeway.lock_angles(self.home, arm.position) if leeway else self.home
            hold = servo_torque(limits, angles, arm.position, arm.velocity)
            change = limits.torque_rate * elapsed
            torque[..., self.locked] = np.clip(hold, previous - change, previous + change)[..., self.locked]
        return torque

    def reached(self, achieved: Array, goal: Array) -> Array:
        return np.asarray(np.linalg.norm(achieved - goal, axis=-1) <= self.definition.goal_radius)

    def resolved_config(self) -> dict[str, Any]:
        return {"robot": self.definition.robot, "locked": tuple(str(index + 1) for index in self.locked)}

    def identity(self) -> dict[str, Any]:
        return {
            "robot": self.profile.name,
            "task": self.name,
            "joint_names": self.profile.joint_names,
            "locked": [index + 1 for index in self.locked],
            "control_rate": self.profile.control_rate,
            "decision_rate": self.definition.decision_rate,
            "home": self.home.tolist(),
            "max_speed": self.limits.speed.tolist(),
            "max_torque": self.limits.torque.tolist(),
        }

    def safety_settings(self) -> dict[str, Any]:
        return self.limits.as_json()

    def _safety_limits(self, lower: Array, upper: Array) -> SafetyLimits:
        safety = self.profile.safety
        moves = np.isin(np.arange(len(self.home)), self.free)
        inertia, damping = self.kinematics.mass_matrix(self.home), self.kinematics.damping
        if not safety.full_dynamics:
            inertia, damping = np.diag(inertia.diagonal()), np.zeros_like(damping)
        tuning = self.hardware or safety
        impedance = tuning.braking_bandwidth * inertia + np.diag(damping)
        limits = SafetyLimits(
            torque=np.array(self.definition.max_torque) * moves,
            torque_rate=self.profile.per_joint("max_torque_rate"),
            speed=self.profile.per_joint("max_speed"),
            lower=lower,
            upper=upper,
            gain=impedance.diagonal().copy(),
            damping=damping,
            mobility=np.linalg.pinv(impedance * np.outer(moves, moves)),
            approach_rate=tuning.approach_rate,
            servo_rate=safety.approach_rate,
            box_low=np.maximum(safety.box_low, [-np.inf, -np.inf, safety.table_height]) + safety.clearance,
            box_high=np.array(safety.box_high) - safety.clearance,
        )
        points, _ = self.kinematics.watched_points(self.home)
        if ((points < limits.box_low) | (points > limits.box_high)).any():
            raise InputError(f"at home, {self.profile.name} is outside its safety box", "robot")
        return limits

    def _check_within_hardware(self) -> None:
        definition, profile = self.definition, self.profile
        if len(profile.joints) != len(definition.max_torque):
            needed = f"{len(definition.max_torque)} joints; {profile.name} has {len(profile.joints)}"
            raise InputError(f"{self.name} needs {needed}", "robot")
        if profile.control_rate % definition.decision_rate:
            raise InputError(
                f"{self.name} needs a control_rate that is a multiple of {definition.decision_rate:g}",
                "robot",
            )
        for joint, torque in zip(profile.joints, definition.max_torque, strict=True):
            if torque > joint.max_torque:
                raise InputError(
                    f"{self.name} needs {torque:g} N·m, beyond the limits of {joint.name}", "robot"
                )
