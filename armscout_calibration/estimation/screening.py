"""The posterior under every set of faults at once, with the measurements taken as linear in the errors.

It is too rough to choose among large faults, but it finds the sets that deserve a proper fit, and it says
where the hand is least certain.
"""

import numpy as np
from scipy.special import softmax

from armscout_calibration.estimation.fit import Fit, inverse
from armscout_calibration.estimation.hypotheses import Prior
from armscout_calibration.geometry import Geometry
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_core.arrays import Array

ROUGHNESS = 0.003  # of the arm's length: noise that stands for all that is not linear
ROUGHNESS_SHARE = 0.15  # of the misfit at the point of linearisation, added to that
UNLIKELY = 7.0  # the log probability below the best's, from which a set of faults is not worth a fit
TEMPERING = 0.7  # the power of the probabilities in a sample, so that unlikely faults get tested too


class Screening:
    """Weighs every set of faults over one background, and draws samples of the errors."""

    def __init__(self, prior: Prior, spreads: dict[str, float], information: Array, pull: Array) -> None:
        """From JᵀJ (P, P) and Jᵀy (P,), for whitened measurements y ≈ J · errors."""
        self._prior, self.spreads, self._information = prior, spreads, information
        background = prior.background(spreads)
        self._usual = prior.means(background)
        self._pull = pull = pull - information @ self._usual
        self._covariance = covariance = inverse(information, background)[0]
        # What the measurements say of the faults, once the background has explained what it can. The plain
        # J'J - J'J C J'J would be lost in rounding, beside a precise sensor in an unknown frame.
        named = slice(prior.layout.bends.max() + 1)
        left = information[named] @ covariance[:, named] / background[named]
        left_pull = (covariance[named] @ pull / background[named])[prior.numbers]
        self._precisions = ((left + left.T) / 2)[prior.numbers[:, :, None], prior.numbers[:, None, :]]
        self._precisions += np.eye(prior.numbers.shape[1]) / prior.fault_variances[..., None]
        self._means = np.linalg.solve(self._precisions, left_pull[..., None])[..., 0]
        occam = np.linalg.slogdet(self._precisions)[1] + np.log(prior.fault_variances).sum(axis=1)
        self.log_weights = prior.log_odds + ((self._means * left_pull).sum(axis=1) - occam) / 2

    @classmethod
    def rough(
        cls, prior: Prior, spreads: dict[str, float], measurements: MeasurementSet, about: Geometry
    ) -> "Screening":
        """With enough added noise to hold for faults that are far from `about`."""
        information, pull = _roughly(measurements, about)
        return cls(prior, spreads, information, pull + information @ about.errors)

    @classmethod
    def of_changes(
        cls, prior: Prior, spreads: dict[str, float], measurements: MeasurementSet, about: Geometry
    ) -> "Screening":
        """Of further errors on top of `about`, for a worst case: no set of faults counts as rare."""
        screening = cls(prior, spreads, *_roughly(measurements, about))
        screening.log_weights = screening.log_weights - prior.log_odds
        return screening

    @classmethod
    def near(cls, prior: Prior, fit: Fit) -> "Screening":
        """At the noise that a fit has found, which shows small faults."""
        return cls(prior, fit.spreads, fit.information, fit.pull + fit.information @ fit.geometry.errors)

    def likeliest(self, count: int) -> list[int]:
        """At most so many sets of faults."""
        best = np.argsort(-self.log_weights, kind="stable")[:count]
        return list(best[self.log_weights[best] > self.log_weights.max() - UNLIKELY].tolist())

    def mean(self, faults: int) -> Array:
        """An error vector (P,)."""
        return np.asarray(self._with_background(np.array([faults]), self._means[[faults]])[0])

    def samples(self, count: int, rng: np.random.Generator) -> Array:
        """Error vectors (count, P)."""
        counts = drawn_counts(TEMPERING * self.log_weights, count, rng)
        used = np.flatnonzero(counts)
        roots = np.linalg.inv(np.linalg.cholesky(self._precisions[used])).repeat(counts[used], axis=0)
        rows = used.repeat(counts[used])
        faults = self._means[rows] + np.einsum("sk,skl->sl", rng.standard_normal(roots.shape[:2]), roots)
        return self._with_background(rows, faults) + normal_samples(self._covariance, count, rng)

    def _with_background(self, rows: Array, faults: Array) -> Array:
        """Error vectors with these faults, and with the background that then fits best."""
        errors = np.zeros((len(rows), len(self._pull)))
        np.add.at(errors, (np.arange(len(rows))[:, None], self._prior.numbers[rows]), faults)
        return np.asarray(self._usual + errors + (self._pull - errors @ self._information) @ self._covariance)


def _roughly(measurements: MeasurementSet, about: Geometry) -> tuple[Array, Array]:
    """JᵀJ and Jᵀr, whitened by the measurements' noise and by what is not linear."""
    information, pull = np.zeros((len(about.errors),) * 2), np.zeros_like(about.errors)
    # The roughness is much the same in neighbouring measurements, so many of them do not average it away.
    roughness = ROUGHNESS * about.layout.length * max(1.0, len(measurements) / 15) ** 0.5
    for batch in measurements:
        residuals, jacobians = batch.linearised(about)
        added = roughness**2 + ROUGHNESS_SHARE**2 * (residuals**2).sum(axis=1)
        roots = np.linalg.inv(batch.whiteners)
        noise = roots @ roots.swapaxes(1, 2) + added[:, None, None] * np.eye(residuals.shape[1])
        whiteners = np.linalg.inv(np.linalg.cholesky(noise))
        rows = (whiteners @ jacobians).reshape(residuals.size, -1)
        information += rows.T @ rows
        pull += rows.T @ (whiteners @ residuals[..., None]).ravel()
    return information, pull


def drawn_counts(log_weights: Array, count: int, rng: np.random.Generator) -> Array:
    return rng.multinomial(count, softmax(log_weights))


def normal_samples(covariance: Array, count: int, rng: np.random.Generator) -> Array:
    """(count, P) about zero."""
    root = np.linalg.cholesky(covariance + np.diag(1e-10 * covariance.diagonal()))
    return np.asarray(rng.standard_normal((count, len(root))) @ root.T)
