"""What a way between two poses must keep to. It may come closer to things only near its ends."""

import numpy as np

from armscout_core.arrays import Array
from armscout_motion.ik.solutions import COMFORT
from armscout_motion.validity.checker import Rule, StateValidityChecker

STEP = 0.06  # rad between the poses that are checked
ON_THE_WAY = {Rule.CONTACT: COMFORT, Rule.BOX: -0.01, Rule.GUARD: -0.002, Rule.STRENGTH: 0.0}  # of slack
DIP = 0.0015  # m by which a way may have less slack than its end has
WIDENING = 0.02  # m of slack that is due for each rad from an end


class Corridor:
    def __init__(self, freedom: StateValidityChecker, ends: Array, comfort_share: float = 1.0) -> None:
        """`ends` (E, n) are the start, and the poses at which a way may end."""
        self._freedom, self._ends = freedom, ends
        self._end_slacks = freedom.survey(ends).slacks - DIP * freedom.size
        self._usual = freedom.size * np.array([ON_THE_WAY[rule] for rule in Rule])
        self._usual[Rule.CONTACT] *= comfort_share

    def shortfalls(self, poses: Array, slacks: Array) -> Array:
        """(N, len(Rule)); positive where a pose has less slack than is due."""
        distances = np.linalg.norm(poses[:, None] - self._ends, axis=2)[..., None]
        near_ends = (self._end_slacks + WIDENING * self._freedom.size * distances).min(axis=1)
        return np.asarray(np.minimum(self._usual, near_ends) - slacks)

    def holds(self, poses: Array) -> bool:
        return bool(self.shortfalls(poses, self._freedom.survey(poses).slacks).max() <= 0)


def line(start: Array, end: Array) -> Array:
    """The poses to check on a straight way, without its start."""
    return np.linspace(start, end, int(np.linalg.norm(end - start) / STEP) + 2)[1:]
