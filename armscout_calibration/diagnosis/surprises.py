"""Telling a change in a joint from the ordinary differences between its torques and their model."""

import numpy as np

from armscout_calibration.estimation.dynamics import TorqueMisfit
from armscout_core.arrays import Array

# A healthy joint's friction wanders with its temperature.
DRIFT = 0.1  # share of its friction: the standard deviation between days
DRIFT_SECONDS = 600.0  # in which it wanders so far
MOST_DRIFT = 3.5 * DRIFT  # beyond which even a slow change is wear
LEAST_NOISE = 0.01  # of the torque limit, for a joint that its model fits better than it will elsewhere
ORDINARY = 3.0  # standard deviations, up to which a window is no surprise
MOST_EVIDENCE = 1.5  # standard deviations beyond that, which one window can add. It may have been a bump.
ENOUGH = 5.0  # of such evidence, that shows a change
GROSS = 3.0  # times an ordinary misfit, from which one counts whatever its sign


class TorqueWatch:
    """Follows each joint's slow drift in friction with a Kalman filter, and sums what that leaves (CUSUM)."""

    def __init__(self, limits: Array) -> None:
        """`limits` (n,) are the joints' torques in N·m."""
        self._least_noise = LEAST_NOISE * limits
        self._drift, self._variance = np.zeros_like(limits), np.full_like(limits, DRIFT**2)
        self._evidence = np.zeros((2, len(limits)))  # for more torque than expected, and for less
        self.has_changed = np.zeros(len(limits), bool)  # it stays so

    def take(self, misfit: TorqueMisfit, seconds: float, is_known: Array) -> None:
        """Of a window of so many `seconds`. Only the joints (n,) whose model `is_known` are judged."""
        is_judged, friction = misfit.is_sliding & is_known, misfit.friction
        self._variance += (DRIFT**2 - self._variance) * 2 * seconds / DRIFT_SECONDS
        left = misfit.torques - self._drift * friction
        noise = np.maximum(misfit.scatter, self._least_noise) ** 2 + misfit.deviations**2
        variance = noise + self._variance * friction**2
        scores = left / np.sqrt(variance)
        # Noise in one velocity pulls two windows opposite ways, so each way has its own sum.
        ways = np.where(np.abs(scores) > GROSS * ORDINARY, np.abs(scores), [scores, -scores])
        summed = np.maximum(self._evidence + np.minimum(ways - ORDINARY, MOST_EVIDENCE), 0)
        self._evidence = np.where(is_judged, summed, self._evidence)
        self.has_changed |= self._evidence.max(axis=0) >= ENOUGH

        gain = self._variance * friction / variance * (is_judged & (np.abs(scores) < ORDINARY))
        self._drift = np.clip(self._drift + gain * left, -MOST_DRIFT, MOST_DRIFT)
        self._variance *= 1 - gain * friction
