"""Where a goal that comes as a stream is going."""

from collections import deque

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose

WINDOW = 0.3  # s of readings through which a straight line is fitted
LEAST_READINGS = 4  # under which it gets no velocity, so two goals in a row are not taken for a motion
LONGEST_GAP = 0.5  # s between two readings of one motion
MISSED, LEAST_SILENCE = 2.5, 0.1  # intervals, and s, without a reading, after which the stream has ended


class GoalStream:
    """The latest readings of a moving goal, and the line that they lie on."""

    def __init__(self, first: HandPose) -> None:
        self.latest = first
        self._readings: deque[tuple[float, HandPose]] = deque()

    def take(self, goal: HandPose, seconds: float) -> None:
        readings, self.latest = self._readings, goal
        if readings and seconds - readings[-1][0] > LONGEST_GAP:
            readings.clear()
        readings.append((seconds, goal))
        while len(readings) > LEAST_READINGS and seconds - readings[0][0] > WINDOW:
            readings.popleft()

    def is_live(self, now: float) -> bool:
        if len(self._readings) < LEAST_READINGS:
            return False
        first, last = self._readings[0][0], self._readings[-1][0]
        interval = (last - first) / (len(self._readings) - 1)
        return last > first and now - last <= max(MISSED * interval, LEAST_SILENCE)

    def expected(self, now: float, ahead: float) -> HandPose:
        """`ahead` s from `now`. A stream that has ended stays at its last reading."""
        if not self.is_live(now):
            return self.latest
        times = np.array([seconds for seconds, _ in self._readings]) - (now + ahead)
        offsets = np.array([self._offset(goal) for _, goal in self._readings])
        centred = times - times.mean()
        offset = offsets.mean(axis=0) - times.mean() * (centred @ offsets) / (centred @ centred)
        if self.latest.orientation is None:
            return HandPose(self.latest.position + offset[:3])
        orientation = self.latest.orientation.copy()
        mujoco.mju_quatIntegrate(orientation, offset[3:], 1.0)
        return HandPose(self.latest.position + offset[:3], orientation)

    def _offset(self, goal: HandPose) -> Array:
        """(6,): m and rad from the latest reading."""
        turn = np.zeros(3)
        if goal.orientation is not None:
            mujoco.mju_subQuat(turn, goal.orientation, self.latest.orientation)
        return np.concatenate([goal.position - self.latest.position, turn])
