"""Sightings from a tracker, whose readings come while the arm moves."""

from collections import deque

import numpy as np

from armscout_calibration.estimation.geometry import Geometry
from armscout_calibration.practice.body import Body
from armscout_core.arrays import Array
from armscout_core.tasks.recover import Senses

GROUP_SECONDS = 0.55  # of readings that make one sighting
HISTORY = 200  # joint states that are kept for readings that come late
NOISE = 0.003  # m on each axis, of one reading, at least
STRAY = 5.0  # standard deviations from its group's median, beyond which a reading is left out

View = tuple[Array, Array]  # the joint angles at a reading's stamp, and the hand that it shows


class Tracker:
    def __init__(self) -> None:
        self._history: deque[tuple[float, Array]] = deque(maxlen=HISTORY)
        self._last: View | None = None  # with the joint angles at which that reading first came
        self.is_stuck = False

    def take(self, senses: Senses) -> View | None:
        """None without a new reading."""
        self._history.append((senses.seconds, senses.position))
        if not senses.has_reading or senses.seconds - senses.reading_age < self._history[0][0]:
            return None
        if self._last is not None and np.array_equal(senses.reading, self._last[1]):
            self.is_stuck |= bool(np.abs(senses.position - self._last[0]).max() > 0.05)
            return None
        self._last, self.is_stuck = (senses.position, senses.reading), False
        return self._angles_at(senses.seconds - senses.reading_age), senses.reading

    def _angles_at(self, seconds: float) -> Array:
        later = self._history[-1]
        for earlier in reversed(self._history):
            if earlier[0] <= seconds:
                share = (seconds - earlier[0]) / max(later[0] - earlier[0], 1e-9)
                return np.asarray(earlier[1] + min(share, 1) * (later[1] - earlier[1]))
            later = earlier
        return later[1]


class TrackerLog:
    """Makes a sighting of each group of views."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._group: list[tuple[float, Array, Array]] = []  # the time, and the view

    def take(self, view: View | None) -> None:
        seconds = self._body.senses.seconds
        if self._group and seconds - self._group[0][0] > GROUP_SECONDS:
            self._close_group()
        if view:
            self._group.append((seconds, *view))

    def _close_group(self) -> None:
        _, angles, hands = map(np.array, zip(*self._group, strict=True))
        self._group, posterior = [], self._body.posterior
        middle, hand, count = averaged(posterior.geometry, angles, hands)
        if count >= 2:
            self._body.add_sighting(middle, hand, np.eye(3) * NOISE**2 / count)


def averaged(
    geometry: Geometry, angles: Array, hands: Array, noise: float = NOISE, lever: Array | None = None
) -> tuple[Array, Array, int]:
    """A group of readings as one: its joint angles, its hand, and how many readings agree on that.

    The model's error changes little within a group, so the readings' errors are averaged.
    """
    errors = hands - geometry.hands(angles, lever)
    # Early on, the model's error is large, and so is its change within a group.
    allowed = STRAY * noise + 0.1 * np.linalg.norm(np.median(errors, axis=0))
    is_kept = np.linalg.norm(errors - np.median(errors, axis=0), axis=1) < allowed
    if not is_kept.any():
        return angles[0], hands[0], 0
    middle, error = angles[is_kept].mean(axis=0), errors[is_kept].mean(axis=0)
    return middle, geometry.hands(middle[None], lever)[0] + error, int(is_kept.sum())
