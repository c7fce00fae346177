"""Measurements from a tracker's readings of a hand that moves, whether they are live or recorded."""

from typing import NamedTuple

import numpy as np

from armscout_calibration.measurements.points import HandPoint
from armscout_calibration.measurements.tracker import Mounting
from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel

GROUP_SECONDS = 0.55  # of readings that make one measurement
NOISE = 0.003  # m on each axis of one reading, until the readings show their own
NOISE_WEIGHT = 10  # readings, for which that guess counts
LASTING_ERROR = NOISE / 3  # m on each axis, of a camera's own errors, which do not average away
STRAY = 5.0  # standard deviations from its group's median, beyond which a reading is left out


class Views(NamedTuple):
    """N readings, and the joints at the moments that they show."""

    angles: Array  # (N, n) rad
    velocities: Array  # (N, n) rad/s
    directions: Array  # (N, n) from -1 to 1: which way each joint last turned
    points: Array  # (N, 3) m in the tracker's frame


class ReadingNoise:
    """The covariance of one reading. A camera's is several times longer along its line of sight."""

    def __init__(self) -> None:
        self._squares, self._count = NOISE_WEIGHT * NOISE**2 * np.eye(3), NOISE_WEIGHT

    @property
    def covariance(self) -> Array:
        """(3, 3) m²."""
        return np.asarray(self._squares / self._count)

    @property
    def deviation(self) -> float:
        """m, in the worst direction."""
        return max(NOISE, float(np.sqrt(np.linalg.eigvalsh(self.covariance)[-1])))

    def take(self, errors: Array) -> None:
        """Of consecutive readings (N, 3) without strays. Second differences leave out the model's error."""
        bends = np.diff(errors, 2, axis=0)
        self._squares, self._count = self._squares + bends.T @ bends / 6, self._count + len(bends)


def is_typical(errors: Array, deviation: float) -> Array:
    """(N,): which of a group's errors (N, 3) are no strays."""
    median = np.median(errors, axis=0)
    # Early on, the model's error is large, and so is its change within a group.
    allowed = STRAY * deviation + 0.1 * np.linalg.norm(median)
    return np.asarray(np.linalg.norm(errors - median, axis=1) < allowed)


def averaged(
    model: CalibratedModel, views: Views, delay: float, noise: ReadingNoise, mounting: Mounting
) -> HandPoint | None:
    """A group as one measurement, or None if most of its readings disagree. `noise` learns from it.

    The model's error changes little within a group, so the readings' errors are averaged.
    """
    errors = views.points - model.readings(views.angles)
    is_kept = is_typical(errors, noise.deviation)
    if 2 * is_kept.sum() <= len(errors):
        return None
    noise.take(errors[is_kept])
    mean = Views(*(column[is_kept].mean(axis=0) for column in views))
    point = model.readings(mean.angles[None])[0] + errors[is_kept].mean(axis=0)
    return _measurement(mean._replace(points=point), delay, noise.covariance / is_kept.sum(), mounting)


def middle_view(views: Views, delay: float, mounting: Mounting) -> HandPoint:
    """One reading for the group, which is hardly a stray. It needs no pose of the tracker."""
    row = np.linalg.norm(views.points - np.median(views.points, axis=0), axis=1).argmin()
    return _measurement(Views(*(column[row] for column in views)), delay, NOISE**2 * np.eye(3), mounting)


def _measurement(view: Views, delay: float, covariance: Array, mounting: Mounting) -> HandPoint:
    """The view shows `delay` s before its stamp, so the fit is exact at that delay and linear about it."""
    return HandPoint.single(
        view.angles + delay * view.velocities,
        view.points,
        covariance + LASTING_ERROR**2 * np.eye(3),
        velocities=view.velocities,
        directions=view.directions,
        mounting=mounting,
    )
