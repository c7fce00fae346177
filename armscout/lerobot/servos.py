"""A follower on Feetech or Dynamixel servos, whose bus tells their torque, their steps and their range."""

import math
from typing import Any

import numpy as np

from armscout.lerobot.config import BridgeConfig
from armscout.lerobot.follower import BadCommand, Follower
from armscout_core.arrays import Array
from armscout_core.errors import InputError

FAR_BEYOND = 0.5  # rad outside a joint's range, from which a command is in another unit


def has_servos(robot: Any) -> bool:
    tables = getattr(getattr(robot, "bus", None), "model_ctrl_table", {})
    return bool(tables) and all("Torque_Enable" in table for table in tables.values())


class ServoFollower(Follower):
    """Its torque stays as it was found until the first command, and is never cut."""

    def __init__(self, robot: Any, config: BridgeConfig) -> None:
        from lerobot.motors import MotorNormMode

        super().__init__(robot, config)
        if config.unit:
            raise InputError(f"the servos of {config.type} tell their unit, so leave it out", "unit")
        self._bus = bus = robot.bus
        for motor in self.motors:  # whatever use_degrees is: -100 to 100 would hide angles beyond the range
            bus.motors[motor].norm_mode = MotorNormMode.DEGREES
        ticks = np.array([bus.model_resolution_table[bus.motors[motor].model] for motor in self.motors])
        self._tick = math.tau / ticks  # (n,) rad
        self.scales = self._tick * (ticks - 1) / 360  # LeRobot's 360° are one tick short of a turn
        self._limp: list[str] = []
        self._ends = self._angles = np.zeros(len(ticks))  # rad either side of zero, and as last read

    def connect(self) -> None:
        bus = self._bus
        bus.connect()
        self.require_calibrated()
        self._limp = [motor for motor in bus.motors if not bus.read("Torque_Enable", motor, normalize=False)]
        # LeRobot's connect sets the servos up with their torque cut. An arm that holds was set up before.
        if len(self._limp) == len(bus.motors):
            bus.disconnect(disable_torque=False)
            bus.enable_torque = lambda *_, **__: None  # or they would make for whatever goal they last had
            self.robot.connect(calibrate=False)
            del bus.enable_torque
        ranges = [bus.calibration[motor] for motor in self.motors]
        self._ends = np.array([each.range_max - each.range_min for each in ranges]) / 2 * self._tick
        self.read()

    def read(self) -> Array:
        self._angles = super().read()
        return self._angles

    def send(self, angles: Array) -> None:
        # An arm that rests outside its range may be told to stay there.
        inside = angles.clip(np.minimum(-self._ends, self._angles), np.maximum(self._ends, self._angles))
        for joint in np.flatnonzero(np.abs(angles - inside) > FAR_BEYOND):
            raise BadCommand(f"{self.joints[joint]} is {angles[joint]:g} rad, far beyond its range")
        if self._limp:
            self._hold()
        super().send(inside + self._tick / 2)  # LeRobot rounds down, by which a repeated hold would creep

    def _hold(self) -> None:
        """Gives each limp motor its torque, with its goal where it stands."""
        bus = self._bus
        present = {motor: bus.read("Present_Position", motor, normalize=False) for motor in self._limp}
        for motor, ticks in present.items():  # one by one, since only such a write is acknowledged
            bus.write("Goal_Position", motor, ticks, normalize=False)
        bus.enable_torque(self._limp)
        self._limp = []
