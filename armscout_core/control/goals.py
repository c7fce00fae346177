"""The goals that reach a controller, one at a time from a person or as a noisy stream from a camera."""

import numpy as np

from armscout_core.arrays import Array

STREAM_GAP = 0.5  # s between goals, up to which they are a stream
SAME_PLACE = 0.4  # of the goal radius, within which a stream's goals are readings of one place


class Goals:
    def __init__(self, radius: float) -> None:
        self.waiting: Array | None = None
        self.served: Array | None = None  # being approached or held
        self.reading: Array | None = None  # the last place that was asked for
        self._same_place = SAME_PLACE * radius
        self._heard = -np.inf

    def absorb(self, goal: Array, now: float) -> bool:
        """Returns True if `goal` only repeats the waiting or the served one. `now` is the arm's time in s."""
        tolerance = self._same_place if 0 <= now - self._heard <= STREAM_GAP else 0.0
        self._heard = now
        if self.waiting is not None and _distance(goal, self.waiting) <= tolerance:
            self.reading = goal
            return True
        if self.served is not None and _distance(goal, self.served) <= tolerance:
            self.waiting, self.reading = None, goal  # whatever came in between is taken back
            return True
        return False

    def replace(self, goal: Array) -> None:
        self.waiting = self.reading = goal

    def serve_next(self) -> Array:
        assert self.waiting is not None
        self.served, self.waiting = self.waiting, None
        return self.served

    def drop(self) -> Array | None:
        """Forgets both. Returns the one that was still waiting."""
        waiting, self.waiting, self.served = self.waiting, None, None
        return waiting


def _distance(one: Array, other: Array) -> float:
    return float(np.hypot.reduce(one - other))  # which cannot overflow
