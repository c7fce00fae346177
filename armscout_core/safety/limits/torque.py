"""The limit on torque. It holds exactly, and wins over every other."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array


@dataclass(frozen=True)
class TorqueLimit:
    """Limits each joint's torque: |τ| ≤ most."""

    most: Array  # (n,) N·m

    def clip(self, torque: Array) -> Array:
        return np.asarray(np.clip(torque, -self.most, self.most))
