"""A driver's joint-state messages, put together into states in the profile's names and units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armscout_core.hardware import Driver
from armscout_core.joints import NANOSECONDS, ArmState, JointReader, MalformedMessage
from armscout_core.profile import RobotProfile


class StateAssembler:
    """Several messages may each bring some of the joints. A state has the stamp of its oldest part."""

    def __init__(self, profile: RobotProfile, driver: Driver | None = None) -> None:
        self._reader, self._driver = JointReader(profile), driver
        self.names = list((driver and driver.joint_names) or profile.joint_names)
        self._signs = np.array(driver.angle_signs if driver and driver.angle_signs else 1.0)
        self._longest_wait = profile.safety.state_timeout * NANOSECONDS
        self._parts: dict[str, tuple[int, float, float, float]] = {}  # stamp, position, velocity, effort
        self.absent: list[str] = []  # joints that the others have waited for in vain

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
        return replace(self._converted(min(stamps), angles, speeds), effort=np.array(efforts))

    def _converted(self, stamp: int, position: Sequence[float], velocity: Sequence[float]) -> ArmState:
        speeds = np.array(velocity)
        if self._driver:
            if self._driver.velocity_unit == "deg/s":  # Kinova's API gives -1 as 359
                speeds = np.radians(np.where(speeds > 180, speeds - 360, speeds))
            speeds = speeds * self._driver.velocity_scale
        return self._reader.state(stamp, self._signs * np.array(position), self._signs * speeds)
