"""The posterior under every hypothesis at once, with the hand taken as linear in the errors.

It is too rough to choose among hypotheses with large faults, but it finds those that deserve a proper fit,
and it says where the hand is least certain.
"""

import numpy as np

from armscout_calibration.estimation.hypotheses import BACKGROUNDS, Hypothesis, Prior
from armscout_calibration.geometry import Geometry
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_core.arrays import Array

ROUGHNESS = 0.003  # m of noise on a Jaco, which stands for all that is not linear
ROUGHNESS_SHARE = 0.15  # of the misfit at the point of linearisation, added to that


class Screening:
    """Weighs every hypothesis by a linear model of the measurements, and draws samples of the errors."""

    def __init__(self, prior: Prior, measurements: MeasurementSet, about: Geometry, size: float) -> None:
        self._prior = prior
        self._information, self._pull = _normal_equations(measurements, about, size)
        self._backgrounds: list[tuple[Array, Array, Array]] = []  # covariance, fault means, fault precisions
        self.log_weights = np.full((len(BACKGROUNDS), len(prior.fault_sets)), -np.inf)

    def add_background(self, index: int) -> None:
        """Weighs all the hypotheses with one background. Call it for each, in order."""
        prior, information, pull = self._prior, self._information, self._pull
        variances = prior.background_variances[index]
        precision = information + np.diag(1 / variances)
        covariance = np.linalg.inv(precision)
        log_evidence = (
            pull @ covariance @ pull - np.linalg.slogdet(precision)[1] - np.log(variances).sum()
        ) / 2
        # What the measurements say of the faults, once the background has explained what it can.
        left = information - information @ covariance @ information
        left_pull = (pull - information @ covariance @ pull)[prior.numbers]
        precisions = left[prior.numbers[:, :, None], prior.numbers[:, None, :]]
        precisions += np.eye(prior.numbers.shape[1]) / prior.fault_variances[..., None]
        means = np.linalg.solve(precisions, left_pull[..., None])[..., 0]
        occam = np.linalg.slogdet(precisions)[1] + np.log(prior.fault_variances).sum(axis=1)
        log_evidences = log_evidence + ((means * left_pull).sum(axis=1) - occam) / 2
        self.log_weights[index] = log_evidences + prior.log_odds + np.log(BACKGROUNDS[index].odds)
        self._backgrounds.append((covariance, means, precisions))

    def likeliest(self, count: int) -> list[Hypothesis]:
        best = np.argsort(-self.log_weights, axis=None, kind="stable")[:count]
        return [Hypothesis(*divmod(index, self.log_weights.shape[1])) for index in best.tolist()]

    def mean(self, hypothesis: Hypothesis) -> Array:
        """An error vector (P,)."""
        faults = self._backgrounds[hypothesis.background][1][[hypothesis.faults]]
        return np.asarray(
            self._with_background(hypothesis.background, np.array([hypothesis.faults]), faults)[0]
        )

    def samples(self, count: int, rng: np.random.Generator) -> Array:
        """Error vectors (count, P). Unlikely hypotheses get more than their share, to be tested."""
        weights = np.exp(0.7 * (self.log_weights - self.log_weights.max()))
        counts = rng.multinomial(count, (weights / weights.sum()).ravel()).reshape(weights.shape)
        drawn = []
        for index, (covariance, means, precisions) in enumerate(self._backgrounds):
            used = np.flatnonzero(counts[index])
            roots = np.linalg.inv(np.linalg.cholesky(precisions[used])).repeat(counts[index, used], axis=0)
            rows = used.repeat(counts[index, used])
            faults = means[rows] + np.einsum("sk,skl->sl", rng.standard_normal(means[rows].shape), roots)
            noise = rng.standard_normal((len(rows), len(covariance))) @ np.linalg.cholesky(covariance).T
            drawn.append(self._with_background(index, rows, faults) + noise)
        return np.vstack(drawn)

    def _with_background(self, index: int, rows: Array, faults: Array) -> Array:
        """Error vectors with these faults, and with the background that then fits best."""
        errors = np.zeros((len(rows), len(self._pull)))
        np.add.at(errors, (np.arange(len(rows))[:, None], self._prior.numbers[rows]), faults)
        return np.asarray(errors + (self._pull - errors @ self._information) @ self._backgrounds[index][0])


def _normal_equations(measurements: MeasurementSet, about: Geometry, size: float) -> tuple[Array, Array]:
    """JᵀJ (P, P) and Jᵀy (P,), for whitened measurements y ≈ J · errors."""
    information, pull = np.zeros((len(about.errors),) * 2), np.zeros_like(about.errors)
    # The roughness is much the same in neighbouring measurements, so many of them do not average it away.
    roughness = ROUGHNESS * size * max(1.0, len(measurements) / 15) ** 0.5
    for batch in measurements:
        residuals = batch.residuals(about)
        own_noise = np.linalg.norm(np.linalg.inv(batch.whiteners), axis=(1, 2)) / np.sqrt(residuals.shape[1])
        noise = np.sqrt(own_noise**2 + roughness**2 + ROUGHNESS_SHARE**2 * (residuals**2).sum(axis=1))
        rows = (batch.jacobians(about) / noise[:, None, None]).reshape(-1, len(about.errors))
        information += rows.T @ rows
        pull += rows.T @ ((residuals / noise[:, None]).ravel() + rows @ about.errors)
    return information, pull
