"""The limit on how fast a torque changes. It holds exactly."""

from dataclasses import dataclass

from armscout_core.arrays import Array


@dataclass(frozen=True)
class TorqueRateLimit:
    """Limits how fast each joint's torque changes: |τ − τ_previous| ≤ most · elapsed."""

    most: Array  # (n,) N·m/s

    def torques(self, previous: Array, elapsed: float) -> tuple[Array, Array]:
        """The least and the greatest (..., n) in N·m, `elapsed` s after the torque `previous`."""
        change = self.most * elapsed
        return previous - change, previous + change
