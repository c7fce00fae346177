"""A stream of angles, as the short trajectories that a trajectory controller takes."""

import numpy as np

from armscout_core.arrays import Array

SECONDS = 0.002, 0.05  # the least and the most that a step takes


class TrajectorySteps:
    """Each goes from the last angles to the new ones, in the time that the last had.

    Without that first point the controller would start from the measured angles, and so lose its stiffness.
    """

    def __init__(self) -> None:
        self._last: tuple[Array, float] | None = None

    def to(self, angles: Array, now: float) -> tuple[list[Array], tuple[float, float]]:
        """The two points, and their s from the start."""
        (before, then), self._last = self._last or (angles, now), (angles, now)
        return [before, angles], (0.0, float(np.clip(now - then, *SECONDS)))
