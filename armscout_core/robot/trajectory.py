"""A trajectory of joint angles, read as ros2_control's trajectory controller reads one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError, unknown_choice
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import NANOSECONDS, TURN, nearest_turn

MAX_POINTS, MAX_SECONDS = 2000, 600.0
MAX_SWEEP = 2 * TURN  # rad between a joint's least and greatest angle, which spares its cables
MAX_TRAVEL = 200.0  # rad that a joint may turn in all, which bounds the work of the check
NEAR_START = 0.05  # rad from the arm, within which a point at time 0 is where the arm is
STILL = 0.01  # rad by which a joint that cannot move may be told to
MOVING = 0.01  # rad/s
LARGEST = 1e6  # rad, rad/s or rad/s²

Rows = Sequence[Sequence[float]]


class GoalToleranceViolated(InputError):
    """A trajectory's end is missed, in angle or in time."""


@dataclass(frozen=True)
class TrajectoryMessage:
    """A `JointTrajectory` message as it came. Each of the rows is one point's, and may be empty."""

    joint_names: Sequence[str]
    times: Sequence[float]  # s from the start
    positions: Rows
    velocities: Rows
    accelerations: Rows
    stamp: int = 0  # ns at which it starts; 0 means now
    path_tolerances: Mapping[str, float] = field(default_factory=dict)  # rad, by joint
    goal_tolerances: Mapping[str, float] = field(default_factory=dict)
    time_tolerance: float = 0.0  # s by which it may be late; 0 means any


@dataclass(frozen=True, eq=False)
class JointTrajectory:
    """A checked trajectory, in the profile's order and the model's directions. Unnamed joints stay still."""

    arm: Arm
    times: Array  # (K,) s
    angles: Array  # (K, n) rad; NaN for a joint that is not named, until `from_here`
    velocities: Array | None
    accelerations: Array | None
    stamp: int
    path_tolerances: Array  # (n,) rad
    goal_tolerances: Array
    time_tolerance: float
    must_start_near: bool = True  # false once that was checked, and the arm has since braked past its start

    @classmethod
    def read(cls, message: TrajectoryMessage, arm: Arm) -> "JointTrajectory":
        joints, times = [_joint(name, arm) for name in message.joint_names], np.array(message.times, float)
        if not joints or len(set(joints)) < len(joints):
            raise InputError("it names a joint twice" if joints else "it names no joints")
        _require_rising(times)
        signs = angle_signs(arm)
        angles = signs * _table(message.positions, "positions", joints, arm, np.nan)
        require_short(angles[:, joints], [arm.joint_names[joint] for joint in joints])
        velocities, accelerations = (
            signs * _table(rows, name, joints, arm, 0.0) if any(map(len, rows)) else None
            for name, rows in (("velocities", message.velocities), ("accelerations", message.accelerations))
        )
        if velocities is None and accelerations is not None:
            raise InputError("it has accelerations but no velocities")
        if velocities is not None and np.abs(velocities[-1]).max() > MOVING:
            raise InputError("it does not end at rest: its last velocities are not zero")
        on_path, at_goal = (
            _tolerances(message.path_tolerances, arm),
            _tolerances(message.goal_tolerances, arm),
        )
        return cls(
            arm,
            times,
            angles,
            velocities,
            accelerations,
            message.stamp,
            on_path,
            at_goal,
            message.time_tolerance,
        )

    def at(self, now: int) -> "JointTrajectory":
        """What is left of it at the stamp `now`, with its times counted from then."""
        elapsed = (now - self.stamp) / NANOSECONDS if self.stamp else 0.0
        if elapsed <= 0:
            return self
        if elapsed >= self.times[-1]:
            ago = f"{elapsed - self.times[-1]:.3g} s ago"
            raise InputError(f"by its stamp it ended {ago}. A stamp of zero starts it at once")
        return replace(self, times=self.times - elapsed, stamp=now)

    def from_here(self, here: Array, is_usable: Array) -> "JointTrajectory":
        """The same without its elapsed points, and with a first point at time 0 and exactly at `here`."""
        angles = np.where(np.isnan(self.angles), here, self.angles)
        nearest = nearest_turn(angles[0], here)
        low, high = np.array([joint.range or (np.nan, np.nan) for joint in self.arm.profile.joints]).T
        # Drivers wrap as they like, but an angle within a joint's range means just that angle.
        is_outside = (angles[0] < low) | (angles[0] > high)
        is_wrapped = np.isnan(low) | (is_outside & (np.abs(nearest - here) <= NEAR_START))
        angles = angles + is_wrapped * (nearest - angles[0])
        for joint in np.flatnonzero(~is_usable & (np.abs(angles - here).max(axis=0) > STILL)):
            raise InputError(f"it moves {self.arm.joint_names[joint]}, which has seized or is locked")
        if self.must_start_near:
            self._require_near(np.abs(angles - here))
        later = self.times > 0 if len(self.times) > 1 else np.array([True])
        begins_now = not later[0] and self.times[0] == 0
        times = np.append(0.0, self.times[later] if self.times[-1] else 1.0)
        velocities, accelerations = (
            None if rows is None else np.vstack([rows[0] * begins_now, rows[later]]) * is_usable
            for rows in (self.velocities, self.accelerations)
        )
        angles = np.vstack([here, np.where(is_usable, angles[later], here)])
        return replace(self, times=times, angles=angles, velocities=velocities, accelerations=accelerations)

    def require_in_time(self, seconds: float) -> None:
        """`seconds` is what the arm needs for it."""
        if self.is_overdue(seconds):
            raise GoalToleranceViolated(
                f"this arm needs {seconds:.3g} s for it, which is beyond its goal_time_tolerance"
            )

    def is_overdue(self, seconds: float) -> bool:
        """So long after its start."""
        return bool(self.time_tolerance and seconds > self.times[-1] + self.time_tolerance)

    def lag_problem(self, lag: Array) -> str:
        return self._beyond(lag, self.path_tolerances, "path_tolerance")

    def end_problem(self, position: Array) -> str:
        tolerances = np.minimum(self.goal_tolerances, NEAR_START)
        return self._beyond(self.angles[-1] - position, tolerances, "goal_tolerance")

    def _beyond(self, lag: Array, tolerances: Array, name: str) -> str:
        for joint in np.flatnonzero(np.abs(lag) > tolerances):
            return f"{self.arm.joint_names[joint]} is {abs(lag[joint]):.2g} rad off, beyond its {name}"
        return ""

    def _require_near(self, offsets: Array) -> None:
        """`offsets` (K, n) are rad from the arm. Any point will do, up to the first that is still to come."""
        times = np.maximum(self.times[: np.searchsorted(self.times, 0.0) + 1], 0)
        excess = offsets[: len(times)] - NEAR_START - np.outer(times, self.arm.top_speed)
        if excess.max(axis=1).min() > 0:
            joint = int(excess[0].argmax())
            off = f"{self.arm.joint_names[joint]} is {offsets[0, joint]:.2f} rad from its first point"
            raise InputError(f"it starts far from the arm: {off}, which is due after {times[0]:g} s")


def angle_signs(arm: Arm) -> Array:
    """A trajectory's angles run as the driver reports them."""
    return np.array((arm.driver and arm.driver.angle_signs) or 1.0)


def require_short(angles: Array, names: list[str]) -> None:
    """Refuses a way through the angles (K, n) on which a joint turns too far."""
    sweeps, travels = np.ptp(angles, axis=0), np.abs(np.diff(angles, axis=0)).sum(axis=0)
    for joint in np.flatnonzero(sweeps > MAX_SWEEP):
        raise InputError(
            f"it turns {names[joint]} {sweeps[joint] / TURN:.3g} times, and the limit is 2 turns"
        )
    for joint in np.flatnonzero(travels > MAX_TRAVEL):
        far = f"{travels[joint]:,.0f} rad in all, and the limit is {MAX_TRAVEL:g} rad"
        raise InputError(f"{names[joint]} would travel {far}")


def require_size(points: int) -> None:
    if not 0 < points <= MAX_POINTS:
        raise InputError(f"it has {points:,} points, and must have 1 to {MAX_POINTS:,}")


def _joint(name: str, arm: Arm) -> int:
    """By the driver's name, the profile's, or that in the exported model."""
    for names in ((arm.driver and arm.driver.joint_names) or (), arm.joint_names, arm.profile.model_names):
        if name in names:
            return names.index(name)
    raise InputError(unknown_choice("joint", name, arm.joint_names))


def _require_rising(times: Array) -> None:
    require_size(len(times))
    if times.max() > MAX_SECONDS:
        raise InputError(f"it lasts {times.max():g} s, and the limit is {MAX_SECONDS:g} s")
    if times[0] < 0:
        raise InputError("its first point's time_from_start is negative")
    for point in np.flatnonzero(np.diff(times) <= 0):
        raise InputError(f"its times do not rise: {times[point + 1]:g} s follows {times[point]:g} s")


def _table(rows: Rows, name: str, joints: list[int], arm: Arm, absent: float) -> Array:
    for point, row in enumerate(rows, 1):
        if len(row) != len(joints):
            raise InputError(f"its point {point} has {len(row)} {name} for {len(joints)} joints")
    table = np.full((len(rows), len(arm.joint_names)), absent)
    table[:, joints] = rows
    if not (np.abs(table[:, joints]) < LARGEST).all():
        raise InputError(f"its {name} are not all finite")
    return table


def _tolerances(by_name: Mapping[str, float], arm: Arm) -> Array:
    """Zero and below mean none."""
    tolerances = np.full(len(arm.joint_names), np.inf)
    for name, tolerance in by_name.items():
        tolerances[_joint(name, arm)] = tolerance if tolerance > 0 else np.inf
    return tolerances
