"""What a calibration has found of the torques that an arm needs."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array


@dataclass(frozen=True)
class TorqueModel:
    """What each joint needs, in N·m of request. Arrays are (n,)."""

    per_model_torque: Array  # for each N·m that the profile's model would need
    dry: Array
    viscous: Array  # for each rad/s
    bias: Array
    per_lever: Array  # for each m/rad by which the joint lifts the hand

    def holding(self, levers: Array) -> Array:
        """N·m (..., n) that keep each joint still, where they lift the hand by `levers` m/rad."""
        return np.asarray(self.bias + self.per_lever * levers)
