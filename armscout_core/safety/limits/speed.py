"""The limit on each joint's speed."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array


@dataclass(frozen=True)
class SpeedLimit:
    """|u| ≤ most, where u is the velocity that the torque steers a joint towards."""

    most: Array  # (n,) rad/s

    def clip(self, velocity: Array) -> Array:
        return np.asarray(np.clip(velocity, -self.most, self.most))
