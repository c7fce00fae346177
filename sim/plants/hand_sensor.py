"""What a cell tells a practising controller about the true hand."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing
from armscout_core.robot.joints import NANOSECONDS, HandReading

TRACKER_PERIOD = NANOSECONDS // 10
TRACKER_NOISE = 0.003  # m, the standard deviation on each axis


class HandSensor:
    """The goal-only reward on every control period, or a camera's view ten times a second."""

    def __init__(self, sensing: Sensing, goal_radius: float, rng: np.random.Generator) -> None:
        self._sensing, self._goal_radius, self._rng = sensing, goal_radius, rng
        self._next_view = 0
        self.goal: Array | None = None  # the controller's last practice goal

    def is_at_goal(self, hand: Array) -> bool:
        return self.goal is not None and bool(np.linalg.norm(hand - self.goal) <= self._goal_radius)

    def read(self, hand: Array, stamp: int) -> HandReading | None:
        """`hand` is the true one. None between a tracker's views."""
        if self._sensing == "reward":
            return HandReading(stamp, np.array([float(self.is_at_goal(hand)), 0.0, 0.0]))
        if stamp < self._next_view:
            return None
        self._next_view = max(self._next_view + TRACKER_PERIOD, stamp + TRACKER_PERIOD // 2)
        return HandReading(stamp, self._rng.normal(hand, TRACKER_NOISE))
