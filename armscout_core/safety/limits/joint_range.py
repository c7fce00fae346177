"""The limit on each joint's angle."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.safety.limits.relaxation import LimitRelaxation

RANGE_MARGIN = 0.04  # rad. The law stays within it, so beyond it something else has moved the arm.


@dataclass(frozen=True)
class RangeLimit:
    """Slows a joint at the angle q as it nears either end: −k (q − lower) ≤ u ≤ k (upper − q)."""

    lower: Array  # (n,) rad
    upper: Array  # (n,) rad
    approach_rate: float  # k, in 1/s

    def velocities(self, position: Array, relaxation: LimitRelaxation | None = None) -> tuple[Array, Array]:
        """The least and the greatest u, (..., n) in rad/s."""
        room_below = position - self.lower
        room_above = self.upper - position
        if relaxation:
            room_below = relaxation.room("lower", room_below, RANGE_MARGIN)
            room_above = relaxation.room("upper", room_above, RANGE_MARGIN)
        return -self.approach_rate * room_below, self.approach_rate * room_above

    def excess(self, position: Array) -> Array:
        """rad (..., n) beyond the nearer end, and negative inside the range."""
        return np.asarray(np.maximum(self.lower - position, position - self.upper))
