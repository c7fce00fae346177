"""Where a hand is, or should be."""

from dataclasses import dataclass
from math import radians

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError

SHORTEST_QUATERNION = 1e-6
TURN_TOLERANCE = radians(3)  # unless a request gives another


@dataclass(frozen=True)
class Tolerance:
    """How near to a goal the hand must come."""

    position: float  # m
    orientation: float = TURN_TOLERANCE  # rad


@dataclass(frozen=True, eq=False)
class HandPose:
    """The position and orientation of the profile's hand frame, in the base frame."""

    position: Array  # (3,) m
    orientation: Array | None = None  # (4,) a quaternion, w first; None where any will do

    @classmethod
    def of_matrix(cls, position: Array, turn: Array) -> "HandPose":
        """`turn` is a rotation matrix."""
        orientation = np.empty(4)
        mujoco.mju_mat2Quat(orientation, np.ravel(turn))
        return cls(np.array(position), orientation)

    @property
    def turn(self) -> Array:
        """The orientation's rotation matrix (3, 3)."""
        turn = np.empty(9)
        mujoco.mju_quat2Mat(turn, self.orientation)
        return turn.reshape(3, 3)

    @property
    def xyzw(self) -> list[float]:
        """The orientation in ROS's order."""
        assert self.orientation is not None
        return [float(each) for each in np.roll(self.orientation, -1)]

    def normalised(self) -> "HandPose":
        """Refuses a quaternion that is no rotation."""
        if self.orientation is None:
            return self
        length = np.hypot.reduce(self.orientation)
        if not np.isfinite(length):
            raise InputError("its quaternion is not finite")
        if length < SHORTEST_QUATERNION:
            raise InputError("its quaternion is zero. A goal without an orientation goes to the topic goal")
        return HandPose(self.position, self.orientation / length)

    def from_frame(self, frame: "HandPose") -> "HandPose":
        """For a pose that is given in a frame, which itself stands at `frame` in the base's."""
        position = frame.position + frame.turn @ self.position
        return (
            HandPose(position)
            if self.orientation is None
            else HandPose.of_matrix(position, frame.turn @ self.turn)
        )

    def distance_to(self, other: "HandPose") -> float:
        """m."""
        return float(np.hypot.reduce(self.position - other.position))  # which cannot overflow

    def angle_to(self, other: "HandPose") -> float | None:
        """rad, or None unless both have an orientation."""
        if self.orientation is None or other.orientation is None:
            return None
        chord = min(np.linalg.norm(self.orientation - sign * other.orientation) for sign in (1, -1))
        return float(4 * np.arcsin(chord / 2))
