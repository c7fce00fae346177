"""Where the true hand is beside a finished model's, by what the sensor has seen at work.

A practice stays near home, and cannot tell every error of the camera from one of the arm. Views from further
away can. They go through a Kalman filter over the model's errors, and the model itself stays as it is.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.estimation.linear import Gaussian
from armscout_calibration.measurements.points import HandPoint
from armscout_core.arrays import Array
from armscout_core.goals.results import CONFIDENCE

LASTING_ERROR = 0.2  # of the tolerance on each axis, by which a sensor may be off however long it looks
FORGETTING = 0.02  # of what it has learned, with each view, since views share their errors and an arm warms
HEAVY_TAILS = 1.3  # times a normal error's variance, so that its 99% bound holds


@dataclass(frozen=True)
class HandOffset:
    """The true hand less the model's, in the base frame, by the model and the sensor together."""

    shift: Array  # (3,) m
    covariance: Array  # (3, 3) m², which includes what the sensor cannot see, such as an error of its pose
    is_final: bool = True  # or else it still gets more exact

    def covering(self, rivals: Array) -> "HandOffset":
        """Widened until a normal error goes as far as the furthest of these shifts (K, 3), with `CONFIDENCE`.

        A fault's unlikely look-alike may have the hand a centimetre away, and add little to the variance.
        """
        far = rivals[(rivals**2).sum(axis=1).argmax()] / ndtri((1 + CONFIDENCE) / 2)
        return replace(self, covariance=self.covariance + np.outer(far, far))


class Residual(NamedTuple):
    """What the sensor read at some joint angles, less what the model expected, in the sensor's frame."""

    angles: Array  # (n,) rad
    shift: Array  # (3,) m
    noise: Array  # (3, 3) m²


class OffsetFilter:
    """Its belief is kept by the calibrator's posterior, and so lasts until the next fit."""

    def __init__(self, calibrator: Calibrator) -> None:
        self._posterior, self._model = calibrator.posterior, calibrator.model
        self._lasting = (LASTING_ERROR * calibrator.task.tolerance) ** 2 * np.eye(3)

    def expected(self, angles: Array, *, once_seen: bool = False) -> HandOffset:
        """At the joint angles (n,), without a reading there, or as sure as it will be `once_seen` there."""
        of_hand, of_reading, common = self._rows(angles)
        belief = self._with(common)
        if once_seen:
            belief = belief.updated(of_reading, np.zeros(3), self._lasting.diagonal())
        return _offset(belief, of_hand)

    def measured(self, residual: Residual) -> HandOffset:
        """It learns nothing from that."""
        return _offset(*self._given(residual))

    def take(self, residual: Residual) -> None:
        mean, covariance = self._given(residual)[0]
        covariance = (1 - FORGETTING) * covariance[:-3, :-3] + FORGETTING * self._posterior.moments
        self._posterior.since_fit = Gaussian(np.sqrt(1 - FORGETTING) * mean[:-3], covariance)

    def _given(self, residual: Residual) -> tuple[Gaussian, Array]:
        """The belief after that reading, and the hand's rows."""
        of_hand, of_reading, common = self._rows(residual.angles)
        belief, noise = self._with(common), residual.noise + self._lasting
        misfit = residual.shift - of_reading @ belief.mean
        # Whatever has made it larger than expected has moved the hand, too, and only here.
        excess = misfit @ misfit - belief.variances(of_reading).sum() - noise.trace()
        belief = self._with(common + np.eye(3) * max(excess, 0) / 3)
        variances, axes = np.linalg.eigh(noise)
        return belief.updated(axes.T @ of_reading, axes.T @ misfit, variances), of_hand

    def _rows(self, angles: Array) -> tuple[Array, Array, Array]:
        """The Jacobians (3, P + 3) of the hand and of the reading, by the errors and by a local shift.

        And that shift's covariance: it stands for backlash, and for what the model does not explain.
        """
        posterior, here = self._posterior, angles[None]
        [of_hand] = posterior.geometry.error_jacobians(here)
        view = HandPoint.of(here, np.zeros((1, 3)), mounting=posterior.mounting)
        [of_reading] = view.linearised(posterior.geometry)[1]
        common = self._model.hand_covariances(here)[0] - of_hand @ posterior.moments @ of_hand.T
        into_frame = self._model.sensor.pose[:3, :3].T
        return np.hstack([of_hand, np.eye(3)]), np.hstack([of_reading, into_frame]), common

    def _with(self, common: Array) -> Gaussian:
        mean, covariance = self._posterior.since_fit
        covariance = np.pad(covariance, (0, 3))
        covariance[-3:, -3:] = common
        return Gaussian(np.pad(mean, (0, 3)), covariance)


def _offset(belief: Gaussian, of_hand: Array) -> HandOffset:
    return HandOffset(of_hand @ belief.mean, HEAVY_TAILS * of_hand @ belief.covariance @ of_hand.T)
