"""Which configurations a path may pass through."""

import numpy as np

from armscout_core.arrays import Array
from armscout_motion.validity.checker import Constraint, StateValidityChecker

STEP = 0.06  # rad between the configurations that are checked on a segment
IN_PASSING = {Constraint.BOX: -0.01, Constraint.GUARD: -0.002}  # m of slack that are enough on the way
DIP = 0.0015  # m by which a path may have less slack than its end has


class MotionValidator:
    """Holds a path to the checker's margins and their padding. It may have less only near an end that has."""

    def __init__(self, checker: StateValidityChecker, ends: Array, end_slacks: Array, padding: float) -> None:
        """`ends` (E, n) are where a path may start or end. `padding` is a share of the margins' own."""
        self._checker, self._ends, self._end_slacks = checker, ends, end_slacks - DIP * checker.scale
        self._usual = checker.scale * np.array([IN_PASSING.get(constraint, 0.0) for constraint in Constraint])
        self._usual[Constraint.CONTACT] = padding * checker.margins.padding * checker.scale
        self._recovery = checker.margins.recovery * checker.scale

    def shortfalls(self, configurations: Array, slacks: Array) -> Array:
        """(N, len(Constraint)); positive where a configuration has less slack than is due."""
        distances = np.linalg.norm(configurations[:, None] - self._ends, axis=2)[..., None]
        near_ends = (self._end_slacks + self._recovery * distances).min(axis=1)
        return np.asarray(np.minimum(self._usual, near_ends) - slacks)

    def worst_shortfalls(self, configurations: Array) -> Array:
        """(N,), over the constraints."""
        slacks = self._checker.clearances(configurations).slacks
        return np.asarray(self.shortfalls(configurations, slacks).max(axis=1))

    def accepts(self, configurations: Array) -> bool:
        return bool(self.worst_shortfalls(configurations).max() <= 0)


def segment(start: Array, end: Array, step: float = STEP) -> Array:
    """The configurations to check on a straight line, with both its ends."""
    return np.linspace(start, end, int(np.linalg.norm(end - start) / step) + 2)
