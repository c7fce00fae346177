"""A driver's joint-state messages, put together into states in the profile's names and units."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.hardware import Driver
from armscout_core.description.profile import RobotProfile
from armscout_core.robot.differencing import Differencer
from armscout_core.robot.joints import NANOSECONDS, ArmState, JointReader, MalformedMessage

OTHER_JOINTS, BAD_JOINT_STATE = "other_joints", "bad_joint_state"  # why a message is refused


class JointMessage(NamedTuple):
    """A `sensor_msgs/JointState`, in the driver's names and units."""

    stamp: int  # ns
    names: Sequence[str]
    position: Sequence[float]
    velocity: Sequence[float]
    effort: Sequence[float]


class StateAssembler:
    """Joins messages that each bring some of the joints into states, stamped as their oldest part."""

    def __init__(self, profile: RobotProfile, driver: Driver | None = None) -> None:
        self._reader, self.driver = JointReader(profile), driver
        self.names = list((driver and driver.joint_names) or profile.joint_names)
        self._longest_wait = profile.safety.state_timeout * NANOSECONDS
        self._parts: dict[str, tuple[int, float, float, float]] = {}  # stamp, position, velocity, effort
        self._has_range = np.array([joint.range is not None for joint in profile.joints])
        self._last_position: Array | None = None
        self.absent: list[str] = []  # joints that the others have waited for in vain
        # Servos' own velocities are often absent or wrong, and nothing that brakes such an arm needs them.
        self._differencer = Differencer() if driver and driver.interface != "effort" else None

    def forget_turns(self) -> None:
        """For an arm that nothing drives. A joint without a range is the same after a whole turn."""
        if self._last_position is not None:
            near_home = self._reader.wrapped(self._last_position)
            self._last_position = np.where(self._has_range, self._last_position, near_home)

    def read(self, message: JointMessage, refuse: Callable[[str, str], None]) -> ArmState | None:
        """As `take`, but a flaw goes to `refuse` as an event's name and a reason."""
        if not self.concerns_arm(message.names):
            refuse(OTHER_JOINTS, f"it names only other joints, such as {message.names[0]!r}")
            return None
        state = None
        try:
            state = self.take(*message)
        except MalformedMessage as error:
            refuse(BAD_JOINT_STATE, str(error))
        if self.absent:
            refuse(BAD_JOINT_STATE, f"it lacks {', '.join(self.absent)}")
        return state

    def concerns_arm(self, names: Sequence[str]) -> bool:
        """False for a message about other joints only, such as a gripper's."""
        return not names or not set(names).isdisjoint(self.names)

    def take(
        self,
        stamp: int,
        names: Sequence[str],
        position: Sequence[float],
        velocity: Sequence[float],
        effort: Sequence[float] = (),
    ) -> ArmState | None:
        """None while joints are still missing."""
        if not names:
            raise MalformedMessage("it names no joints")
        if self._differencer:
            velocity = [0.0] * len(names)
        for field, values in ("position", position), ("velocity", velocity):
            if len(values) != len(names):
                raise MalformedMessage(f"it has {len(names)} names but {len(values)} {field} values")
        parts = {
            name: part for name, part in self._parts.items() if abs(stamp - part[0]) <= self._longest_wait
        }
        for index, name in enumerate(names):
            if name in self.names:
                if names.count(name) > 1:
                    raise MalformedMessage(f"it repeats {name}")
                measured = effort[index] if len(effort) == len(names) else np.nan
                if name in self._parts:
                    self.absent = [joint for joint in self.names if joint not in parts and joint not in names]
                parts[name] = stamp, position[index], velocity[index], measured
        if len(parts) < len(self.names):
            self._parts = parts
            return None
        self._parts, self.absent = {}, []
        stamps, angles, speeds, efforts = zip(*(parts[name] for name in self.names), strict=True)
        in_radians = in_model_units(self.driver, np.array(angles), np.array(speeds))
        if self._differencer:
            self._reader.require_radians(in_radians[0])
        state = self._reader.state(min(stamps), *in_radians, self._last_position)
        self._last_position = state.position
        if self._differencer:
            velocities = self._differencer.velocity(state.stamp, state.position)
            state = replace(state, velocity=velocities, turns=in_radians[0] - state.position)
        return replace(state, effort=np.array(efforts))


def in_model_units(driver: Driver | None, angles: Array, speeds: Array) -> tuple[Array, Array]:
    """rad and rad/s in the model's directions, (..., n)."""
    if driver is None:
        return angles, speeds
    if driver.velocity_unit == "deg/s":  # Kinova's API gives -1 as 359
        speeds = np.radians(np.where(speeds > 180, speeds - 360, speeds))
    signs = np.array(driver.angle_signs or 1.0)
    return signs * angles, signs * speeds * driver.velocity_scale
