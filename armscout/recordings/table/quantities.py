"""What a table can hold: the names of its columns, in groups, and the units that they may come in."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from armscout_core.description.profile import RobotProfile

# The SI value of one of each.
TIMES = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
LENGTHS = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "in": 0.0254}
ANGLES = {"rad": 1.0, "deg": math.pi / 180, "°": math.pi / 180, "mrad": 1e-3, "rev": math.tau}
SPEEDS = {f"{name}/s": size for name, size in ANGLES.items()} | {"rpm": math.tau / 60}
EFFORTS = {"Nm": 1.0, "N·m": 1.0, "mNm": 1e-3, "A": 1.0, "mA": 1e-3}  # the fit finds the N·m of an ampere
UNITS = TIMES | LENGTHS | ANGLES | SPEEDS | EFFORTS

TIME, POINT, QUATERNION, EULER, SOCKET, PLANE = "time", "xyz", "quaternion", "rpy", "socket", "plane"
ANGLE, VELOCITY, EFFORT, COMMAND = "joints", "joints.velocity", "joints.effort", "joints.command"
LABELS = SOCKET, PLANE  # the columns that hold text
HELD = "held joints"  # that move the hand, but that the model takes as rigid


class Quantity(NamedTuple):
    """One column of the format."""

    group: str
    place: int  # in its group
    names: tuple[str, ...]  # a joint has one in the model, and may have another in the joint states
    units: Mapping[str, float]


def quantities(profile: RobotProfile, held: Sequence[str]) -> dict[str, list[Quantity]]:
    """By group. The joints come first, so that one that is named `pitch` gets that column."""

    def of_joints(suffix: str) -> list[tuple[str, ...]]:
        return [(joint.model_name + suffix, joint.name + suffix) for joint in profile.joints]

    def plain(*names: str) -> list[tuple[str, ...]]:
        return [(name,) for name in names]

    groups: dict[str, tuple[list[tuple[str, ...]], Mapping[str, float]]] = {
        ANGLE: (of_joints(""), ANGLES),
        VELOCITY: (of_joints(".velocity"), SPEEDS),
        EFFORT: (of_joints(".effort"), EFFORTS),
        COMMAND: (of_joints(".command"), ANGLES),
        HELD: (plain(*held), LENGTHS | ANGLES),
        TIME: (plain(TIME), TIMES),
        POINT: (plain("x", "y", "z"), LENGTHS),
        QUATERNION: (plain("qx", "qy", "qz", "qw"), {}),
        EULER: (plain("roll", "pitch", "yaw"), ANGLES),
        SOCKET: (plain(SOCKET), {}),
        PLANE: (plain(PLANE), {}),
    }
    return {
        group: [Quantity(group, place, names, units) for place, names in enumerate(members)]
        for group, (members, units) in groups.items()
    }
