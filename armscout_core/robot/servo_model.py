"""What a calibration has found of the gap between the angles that an arm is told and those that it takes."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain


@dataclass(frozen=True)
class ServoModel:
    """A moving joint falls short of its command by its sag, and by half its play. Arrays are (n,) in rad."""

    full_sag: Array  # under the joint's full load, as `Chain.loads` counts that
    play: Array  # from side to side, with the dead band and what friction adds

    @classmethod
    def restored(cls, tensor: Array) -> "ServoModel":
        return cls(*tensor.reshape(2, -1))

    def tensor(self) -> Array:
        return np.array([self.full_sag, self.play])

    def sag(self, chain: Chain, angles: Array) -> Array:
        """(N, n) by which the command must exceed the angles (N, n), to carry the arm there."""
        return np.asarray(-self.full_sag * chain.loads(angles))
