"""A LeRobot follower arm in rad, through nothing but the `Robot` contract."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from armscout.lerobot.config import BridgeConfig
from armscout.lerobot.robots import POSITION
from armscout_core.arrays import Array
from armscout_core.errors import InputError, unknown_choice


class BadCommand(ValueError):
    """A command that is not sent."""


class Follower:
    """The n joints that the bridge reads and commands. Any other motor is left where it is."""

    def __init__(self, robot: Any, config: BridgeConfig) -> None:
        self.robot, self.config = robot, config
        known = [key.removesuffix(POSITION) for key in robot.action_features]
        self.motors = list(
            config.motors or config.joints or (each for each in known if "gripper" not in each)
        )
        self.joints = list(config.joints or self.motors)
        for motor in (motor for motor in self.motors if motor not in known):
            hint = "" if config.motors else ". If the URDF's names differ, give LeRobot's in motors"
            raise InputError(
                unknown_choice("motor", motor, known) + hint, "motors" if config.motors else "joints"
            )
        self.scales = np.full(len(self.motors), 1.0 if config.unit == "rad" else math.pi / 180)  # rad a unit

    def connect(self) -> None:
        """LeRobot cuts the torque as it connects, and the contract cannot tell whether that is safe."""
        if not self.config.unit:
            raise InputError(f"{self.config.type} does not say its unit; add -p unit:=deg or -p unit:=rad")
        if not self.config.at_rest:
            raise InputError(
                f"LeRobot may cut the torque of {self.config.type} as it connects. "
                "Put the arm in its rest pose, and add -p at_rest:=true"
            )
        self.robot.connect(calibrate=False)
        self.require_calibrated()

    def read(self) -> Array:
        """(n,) rad."""
        observation = self.robot.get_observation()
        return np.asarray([observation[motor + POSITION] for motor in self.motors] * self.scales)

    def command(self, angles: Sequence[float]) -> None:
        if len(angles) != len(self.joints):
            raise BadCommand(f"it has {len(angles)} angles, for the joints {', '.join(self.joints)}")
        if not np.isfinite(angles).all():
            raise BadCommand("an angle is not finite")
        self.send(np.array(angles))

    def send(self, angles: Array) -> None:
        keys = (motor + POSITION for motor in self.motors)
        self.robot.send_action(dict(zip(keys, (angles / self.scales).tolist(), strict=True)))

    def disconnect(self) -> None:
        """The arm goes on holding its last command."""
        if self.robot.is_connected:
            self.robot.disconnect()

    def require_calibrated(self) -> None:
        """LeRobot's own calibration waits at a terminal and cuts the torque, so it is left to a person."""
        if self.robot.is_calibrated:
            return
        file, config = self.robot.calibration_fpath, self.config
        if not self.robot.calibration:
            raise InputError(
                f"there is no calibration at {file}. Give the arm's name with -p id:=NAME, "
                "or make one with lerobot-calibrate"
            )
        raise InputError(
            f"the motors hold another calibration than {file}. To load it, put the arm in its rest pose, run "
            f"lerobot-calibrate --robot.type={config.type} --robot.port={config.port} --robot.id={config.id} "
            f"--robot.calibration_dir={file.parent} and press Enter"
        )
