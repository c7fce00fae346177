"""The limit that keeps the hand and the watched bodies above the table and inside the box."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.profile import Safety
from armscout_core.safety.limits.walls import Gaps, WallLimit


class BoxLimit(WallLimit):
    """Keeps each coordinate p of each watched point in the box: near = p − low, and far = high − p."""

    name = "box"

    def __init__(self, safety: Safety) -> None:
        above_table = np.maximum(safety.box_low, [-np.inf, -np.inf, safety.table_height])
        self.low: Array = above_table + safety.clearance  # (3,) m
        self.high: Array = np.array(safety.box_high) - safety.clearance

    def shrink(self, distance: float) -> None:
        """Moves every wall inwards by so many m."""
        self.low, self.high = self.low + distance, self.high - distance

    def gaps(self, points: Array, jacobians: Array) -> Gaps:
        """From the watched points (..., P, 3) and their Jacobians (..., P, 3, n)."""
        flat = (*points.shape[:-2], -1)
        return Gaps(
            near=(points - self.low).reshape(flat),
            far=(self.high - points).reshape(flat),
            jacobians=jacobians.reshape(*flat, jacobians.shape[-1]),
        )

    def excess(self, points: Array) -> float:
        """m by which the worst of `points` (..., 3) lies outside, and negative if all are inside."""
        return float(np.maximum(self.low - points, points - self.high).max())
