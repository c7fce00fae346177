"""Bayesian linear regression, for priors that may fix some parameters exactly."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from armscout_core.arrays import Array


class Gaussian(NamedTuple):
    """A belief about P parameters."""

    mean: Array  # (P,)
    covariance: Array  # (P, P)

    def widened(self, covariance: Array) -> "Gaussian":
        return Gaussian(self.mean, self.covariance + covariance)

    def updated(self, rows: Array, misfits: Array, noises: Array) -> "Gaussian":
        """Kalman's step, for equations (k, P) that the mean misses by `misfits`, with variances `noises`."""
        shared = rows @ self.covariance
        gain = np.linalg.solve(shared @ rows.T + np.diag(noises), shared).T
        covariance = self.covariance - gain @ shared
        return Gaussian(self.mean + gain @ misfits, (covariance + covariance.T) / 2)

    def variances(self, rows: Array) -> Array:
        """(...,), of `rows` (..., P) times the parameters."""
        flat = rows.reshape(-1, len(self.mean))
        return np.asarray(np.maximum((flat @ self.covariance * flat).sum(axis=1), 0).reshape(rows.shape[:-1]))


@dataclass(frozen=True)
class Equations:
    """The log likelihood of parameters x, as pull·x − (x·precision·x + squares) / 2."""

    precision: Array  # (P, P)
    pull: Array  # (P,)
    squares: float

    @classmethod
    def of(cls, rows: Array, targets: Array, weights: Array) -> "Equations":
        """`rows` (..., P) times x are the `targets` (...), each with a noise of one over its weight."""
        is_used = weights > 0
        rows, targets = rows[is_used] * weights[is_used, None], (targets * weights)[is_used]
        return cls(rows.T @ rows, targets @ rows, float(targets @ targets))

    def __sub__(self, part: "Equations") -> "Equations":
        return Equations(self.precision - part.precision, self.pull - part.pull, self.squares - part.squares)

    def solve(self, prior: Gaussian) -> tuple[Gaussian, float]:
        """The posterior, and the log of the marginal likelihood."""
        mean = prior.mean
        factors = lu_factor(np.eye(len(mean)) + prior.covariance @ self.precision)
        covariance, pull = lu_solve(factors, prior.covariance), self.pull - self.precision @ mean
        covariance = (covariance + covariance.T) / 2
        step = covariance @ pull
        squares = self.squares - mean @ (self.pull + pull) - step @ pull
        log_determinant = np.log(np.abs(np.diag(factors[0]))).sum()
        return Gaussian(mean + step, covariance), float(-(squares + log_determinant) / 2)

    def beyond(self, prior: Gaussian) -> "Equations":
        """Those of the remaining parameters, when the first ones have this prior and are integrated out."""
        first, rest = slice(len(prior.mean)), slice(len(prior.mean), None)
        own, evidence = Equations(self.precision[first, first], self.pull[first], self.squares).solve(prior)
        shared = self.precision[rest, first]
        precision = self.precision[rest, rest] - shared @ own.covariance @ shared.T
        return Equations(precision, self.pull[rest] - shared @ own.mean, -2 * evidence)

    def solve_each(self, deviations: Array) -> tuple[Array, Array, Array]:
        """For S priors of independent parameters about 0, with these standard deviations (S, P).

        Returns the posteriors' means and variances (S, P), and the logs of the marginal likelihoods (S,).
        """
        scaled = np.eye(len(self.pull)) + deviations[..., None] * self.precision * deviations[:, None]
        covariances = deviations[..., None] * np.linalg.inv(scaled) * deviations[:, None]
        means = covariances @ self.pull
        evidence = (means @ self.pull - self.squares - np.linalg.slogdet(scaled)[1]) / 2
        return means, np.einsum("spp->sp", covariances), evidence
