"""Joint velocities from the angles alone."""

from collections import deque

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS, nearest_turn

WINDOW = 0.09  # s at least, over which a hobby servo's one step is still under the speed that counts as rest
LONGEST_GAP = 0.5  # s


class Differencer:
    """The mean velocity over the last tenth of a second."""

    def __init__(self) -> None:
        self._past: deque[tuple[int, Array]] = deque()

    def velocity(self, stamp: int, position: Array) -> Array:
        """(n,) rad/s. It is zero at first, and after a gap or a step back in time."""
        past = self._past
        if past and not 0 <= stamp - past[-1][0] < LONGEST_GAP * NANOSECONDS:
            past.clear()
        past.append((stamp, position))
        while len(past) > 1 and stamp - past[1][0] >= WINDOW * NANOSECONDS:
            past.popleft()
        seconds = max((stamp - past[0][0]) / NANOSECONDS, WINDOW)
        return np.asarray((position - nearest_turn(past[0][1], position)) / seconds)
