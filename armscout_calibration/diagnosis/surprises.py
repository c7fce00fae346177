"""Telling a change in a joint from the ordinary differences between its torques and their model."""

import numpy as np

from armscout_calibration.estimation.dynamics import WINDOW, DynamicsPosterior, TorqueMisfit
from armscout_calibration.estimation.linear import Gaussian
from armscout_calibration.estimation.torque_terms import FRICTIONS, PER_LOAD
from armscout_calibration.estimation.windows import LEAST_WINDOWS
from armscout_core.arrays import Array

# What is ordinary. The first three are standard deviations.
DRIFT = 0.1  # share of a joint's friction. A real UR10e's differed by up to 21% over five months.
UNEVENNESS = 0.06  # share of it, from one angle to the next. That arm's scatter is 2 to 5%.
PER_LOAD_DOUBT = 0.1  # share of its load. Real gears lose 5 to 23%, which a practice near home hardly shows.
OVERCONFIDENCE = 2.0  # times its own standard deviation, by which a model is off where it was not fitted
MEMORY = 300.0  # s in which what the watch has learned fades
REPEATS = 8.0  # windows that are worth one that is independent
SCATTER_WINDOWS = 100  # over which a joint's scatter is followed

# What is a change.
ORDINARY, MOST_EVIDENCE, ENOUGH = 2.0, 1.5, 5.5  # standard deviations: allowed, counted in one window, summed
OUTLYING, GROSS = 2.5, 4.0  # from which a window is not learned, and from which it counts whatever its sign
WEAR, WEAR_WINDOWS = 0.5, 500  # share of the practice's friction that no warming explains, over so many


class Surprises:
    """A two-sided CUSUM test for each joint."""

    def __init__(self, count: int) -> None:
        self._sums = np.zeros((2, count))

    def take(self, scores: Array, is_judged: Array) -> Array:
        """Misfits (n,) in standard deviations. Returns which joints have now changed."""
        # Noise in one velocity pulls two windows opposite ways. A change does not.
        ways = np.where(np.abs(scores) > GROSS, np.abs(scores), [scores, -scores])
        sums = np.maximum(self._sums + np.minimum(ways - ORDINARY, MOST_EVIDENCE), 0)
        has_changed: Array = is_judged & (sums.max(axis=0) >= ENOUGH)
        self._sums = np.where(is_judged, sums, self._sums) * ~has_changed
        return has_changed


class TorqueWatch:
    """Notices a sudden change in a joint's torques, or a slow one that has grown too large.

    At work it runs a Kalman filter on the model's errors, which takes up a warming joint and a pose that the
    practice never visited. The model itself stays as it is.
    """

    def __init__(self, dynamics: DynamicsPosterior) -> None:
        terms, (mean, covariance), count = dynamics.terms, dynamics.belief, len(dynamics.scatter)
        frictions = terms.by_joint(dict.fromkeys(FRICTIONS, 1.0)) * mean
        self._ordinary = (
            OVERCONFIDENCE**2 * covariance
            + terms.together(DRIFT * frictions)
            + terms.apart({PER_LOAD: PER_LOAD_DOUBT})
        )
        self._errors, self._unwatched = Gaussian(np.zeros_like(mean), self._ordinary), 0.0  # and s
        self._dynamics, self._surprises, self._noise = dynamics, Surprises(count), dynamics.scatter**2
        self._further_friction, self._friction = np.zeros((2, count))  # N·m, as running means
        self._windows = np.zeros(count)
        self.has_changed = np.zeros(count, bool)  # it stays so

    def take_in_practice(self, misfit: TorqueMisfit) -> None:
        """While the model itself still learns. A joint that changes is learned afresh."""
        noise = misfit.scatter**2 + (UNEVENNESS * misfit.friction) ** 2
        scores = misfit.torques / np.sqrt(noise + (OVERCONFIDENCE * misfit.deviations) ** 2)
        self._dynamics.forget(self._surprises.take(scores, self._is_judged(misfit)))

    def take(self, misfit: TorqueMisfit) -> None:
        self._unwatched += WINDOW
        if not (is_judged := self._is_judged(misfit)).any():
            return
        kept, self._unwatched = np.exp(-self._unwatched / MEMORY), 0.0
        mean, covariance = self._errors
        errors = Gaussian(np.sqrt(kept) * mean, kept * covariance + (1 - kept) * self._ordinary)
        left, noise = (
            misfit.torques - misfit.rows @ errors.mean,
            self._noise + (UNEVENNESS * misfit.friction) ** 2,
        )
        scores = left / np.sqrt(noise + errors.variances(misfit.rows))
        self.has_changed |= self._surprises.take(scores, is_judged) | self._is_worn(misfit, is_judged)

        is_usual = is_judged & (np.abs(scores) < OUTLYING)
        self._errors = errors.updated(misfit.rows[is_usual], left[is_usual], REPEATS * noise[is_usual])
        growth = is_judged * (np.minimum(scores**2, OUTLYING**2) - 1) / SCATTER_WINDOWS
        self._noise = np.maximum(self._noise * (1 + growth), misfit.scatter**2)

    def _is_judged(self, misfit: TorqueMisfit) -> Array:
        return np.asarray(misfit.is_sliding & (self._dynamics.windows >= LEAST_WINDOWS))

    def _is_worn(self, misfit: TorqueMisfit, is_judged: Array) -> Array:
        """(n,). The filter would follow slow wear for ever, so this compares with the practice itself."""
        self._windows += is_judged
        share = is_judged / np.clip(self._windows, 1, WEAR_WINDOWS)
        self._further_friction += share * (misfit.torques * np.sign(misfit.friction) - self._further_friction)
        self._friction += share * (np.abs(misfit.friction) - self._friction)
        allowed = np.maximum(WEAR * self._friction, ORDINARY * misfit.scatter)
        return np.asarray((self._windows >= WEAR_WINDOWS) & (np.abs(self._further_friction) > allowed))
