"""Judges an attempt at a target by the true hand."""

from collections import deque

import numpy as np

from armscout_core.arrays import Array

REST_SECONDS = 0.3
REST_DISTANCE = 0.001  # m that the hand may move in that time


class Referee:
    def __init__(self, tolerance: float, period: float) -> None:
        self._tolerance = tolerance
        self._path: deque[Array] = deque(maxlen=round(REST_SECONDS / period) + 1)

    def watch(self, hand: Array) -> None:
        """On every control period."""
        self._path.append(hand)

    def error(self, target: Array) -> float:
        """m from the hand to `target`."""
        return float(np.linalg.norm(self._path[-1] - target))

    def has_reached(self, target: Array) -> bool:
        """At rest within the tolerance."""
        if len(self._path) != self._path.maxlen or self.error(target) > self._tolerance:
            return False
        return bool(np.linalg.norm(np.array(self._path) - self._path[-1], axis=1).max() <= REST_DISTANCE)
