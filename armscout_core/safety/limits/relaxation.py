"""Where an arm was found beyond its limits, so that the law holds it there and does not drive it back."""

import numpy as np

from armscout_core.arrays import Array

LOCKED_SLACK = 0.15  # rad from home within which a locked joint is brought there


class LimitRelaxation:
    """Moves each limit to where the arm was found, from when the guard begins to drive until it lets go."""

    def __init__(self) -> None:
        self._excess: dict[str, Array] = {}
        self._lock_angles: Array | None = None

    def room(self, limit: str, distance: Array, margin: float) -> Array:
        """The `distance` to a limit that starts where the arm was found, and follows it back inside.

        An arm that is forced out by more than `margin` takes the limit along.
        """
        excess = np.maximum(-distance, 0)
        self._excess[limit] = np.clip(self._excess.get(limit, excess), np.maximum(excess - margin, 0), excess)
        return np.asarray(distance + self._excess[limit])

    def lock_angles(self, home: Array, position: Array) -> Array:
        if self._lock_angles is None:
            self._lock_angles = np.where(np.abs(position - home) <= LOCKED_SLACK, home, position)
        return self._lock_angles
