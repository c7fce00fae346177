"""The limit on each joint's speed."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array


@dataclass(frozen=True)
class SpeedLimit:
    """Limits the velocity u that the torque steers each joint towards: |u| ≤ most."""

    most: Array  # (n,) rad/s

    def clip(self, velocity: Array) -> Array:
        return np.asarray(np.clip(velocity, -self.most, self.most))
