"""What a calibration has found of the camera or tracker that watched the hand."""

from dataclasses import dataclass, field

import numpy as np

from armscout_core.arrays import Array


@dataclass(frozen=True, eq=False)
class SensorModel:
    """Where a sensor's frame and its marker are. The default reads the hand itself, in the base frame."""

    pose: Array = field(default_factory=lambda: np.eye(4))  # of the readings' frame, in the base frame
    scale: float = 1.0  # of a length as read, over the true one
    delay: float = 0.0  # s by which a reading's stamp follows the moment that it shows
    marker: Array = field(default_factory=lambda: np.zeros(3))  # m in the hand's frame
    marker_turn: Array = field(default_factory=lambda: np.eye(3))  # in the hand's frame
    is_tied_to_base: bool = True  # or else its pose was unknown, and the first encoder defines the base frame

    @classmethod
    def restored(cls, tensor: Array) -> "SensorModel":
        pose, numbers, marker, marker_turn = np.split(tensor, [16, 19, 22])
        scale, delay, is_tied = numbers.tolist()
        return cls(pose.reshape(4, 4), scale, delay, marker, marker_turn.reshape(3, 3), bool(is_tied))

    def tensor(self) -> Array:
        numbers = [self.scale, self.delay, self.is_tied_to_base]
        return np.concatenate([self.pose.ravel(), numbers, self.marker, self.marker_turn.ravel()])

    def to_base(self, readings: Array) -> Array:
        """Points (..., 3) m in the base frame."""
        return np.asarray(readings @ self.pose[:3, :3].T / self.scale + self.pose[:3, 3])

    def from_base(self, points: Array) -> Array:
        """The readings (..., 3) that points in the base frame would give."""
        return np.asarray(self.scale * (points - self.pose[:3, 3]) @ self.pose[:3, :3])
