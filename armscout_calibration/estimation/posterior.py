"""What the measurements say of the arm's geometry."""

from dataclasses import dataclass

import numpy as np

from armscout_calibration.estimation.hypotheses import BACKGROUNDS, Hypothesis, Prior
from armscout_calibration.estimation.screening import Screening
from armscout_calibration.geometry import ErrorLayout, Geometry
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import Uncertainty
from armscout_core.scheduler import Job, finish

TAILS = 8.0  # the degrees of freedom of Student's t, under which one stray measurement does not spoil a fit
SAMPLES = 800
CONVERGED = 0.05  # the gain in log probability at which a fit ends
MOST_STEPS = 12


@dataclass(frozen=True)
class Fit:
    """The most probable geometry under one hypothesis, with Laplace's approximation about it."""

    hypothesis: Hypothesis
    geometry: Geometry
    precision: Array  # (P, P)
    log_weight: float  # of the hypothesis, up to a constant


class GeometryPosterior:
    """A mixture over hypotheses of which faults the arm has, with the most probable geometry under each."""

    def __init__(self, layout: ErrorLayout, size: float) -> None:
        """`size` scales lengths: it is 1 for the Jaco."""
        self.prior, self._layout, self._size = Prior(layout, size), layout, size
        self.measurements = MeasurementSet()
        self.geometry = Geometry.nominal(layout)  # the most probable
        self.fits: list[Fit] = []  # the likeliest first
        self._take_samples(np.zeros((1, layout.size)))

    def update(self, rng: np.random.Generator, new_hypotheses: int = 4, kept: int = 2) -> Job[None]:
        """Fits the `kept` likeliest hypotheses again, and those that now look best."""
        measurements, about = self.measurements, self.geometry
        screening = yield from self._screened(measurements, about)
        starts = {each: screening.mean(each) for each in screening.likeliest(new_hypotheses)}
        starts |= {fit.hypothesis: fit.geometry.errors for fit in self.fits[:kept]}
        fits = []
        for hypothesis, errors in starts.items():
            fits.append((yield from self._fitted(hypothesis, errors, measurements)))
        self.fits = sorted(fits, key=lambda fit: -fit.log_weight)
        self.geometry = self.fits[0].geometry
        if np.abs(self.geometry.errors - about.errors).max() > 0.03:  # too far for the linearisation
            screening = yield from self._screened(measurements, self.geometry)
        self._take_samples(screening.samples(SAMPLES, rng))
        yield

    def settle(self, rng: np.random.Generator) -> None:
        """A thorough update, which may be slow."""
        for _ in range(2):
            finish(self.update(rng, new_hypotheses=20, kept=20))

    def resample(self, rng: np.random.Generator) -> None:
        """For a geometry or measurements that did not come through `update`, such as a checkpoint's."""
        self._take_samples(finish(self._screened(self.measurements, self.geometry)).samples(SAMPLES, rng))

    def misfits(self) -> Array:
        """m (N,) between each measurement and the most probable geometry."""
        return self.measurements.misfits(self.geometry)

    def scatter(self) -> float:
        """m: the root mean square of the misfits, without the worst tenth."""
        misfits = np.sort(self.misfits())
        kept = misfits[: len(misfits) - len(misfits) // 10]
        return float(np.sqrt(np.mean(kept**2))) if len(kept) else 0.0

    def hand_errors(self, angles: Array) -> Array:
        """Samples (S, 3) of the true hand less the most probable one, at the joint angles (n,)."""
        return np.asarray(self._error_samples @ self.geometry.error_jacobians(angles[None])[0].T)

    def _take_samples(self, errors: Array) -> None:
        self._error_samples = samples = errors - self.geometry.errors  # (S, P)
        twists, moments = self.geometry.error_twists(), samples.T @ samples / len(samples)
        self.uncertainty = Uncertainty(
            frames=twists @ moments @ twists.T, offsets=np.sqrt(moments.diagonal()[self._layout.offsets])
        )

    def _screened(self, measurements: MeasurementSet, about: Geometry) -> Job[Screening]:
        screening = Screening(self.prior, measurements, about, self._size)
        for index in range(len(BACKGROUNDS)):
            yield
            screening.add_background(index)
        return screening

    def _fitted(self, hypothesis: Hypothesis, errors: Array, measurements: MeasurementSet) -> Job[Fit]:
        """Gauss-Newton from `errors`."""
        variances = self.prior.variances(hypothesis)
        for step in range(MOST_STEPS):
            if step % 2 == 0:
                yield
            geometry = Geometry(self._layout, errors)
            information, pull, cost = _robust_normal_equations(measurements, geometry)
            precision, slope = information + np.diag(1 / variances), pull - errors / variances
            change = np.linalg.solve(precision, slope)
            if slope @ change / 2 < CONVERGED:
                break
            errors = errors + change
        cost += (geometry.errors**2 / variances).sum()
        occam = np.linalg.slogdet(precision)[1] + np.log(variances).sum()
        return Fit(
            hypothesis, geometry, precision, self.prior.log_probability(hypothesis) - (cost + occam) / 2
        )


def _robust_normal_equations(measurements: MeasurementSet, geometry: Geometry) -> tuple[Array, Array, float]:
    """JᵀWJ (P, P), JᵀWr (P,) and -2 log likelihood. W weighs each measurement by how well it fits."""
    size = geometry.layout.size
    information, pull, cost = np.zeros((size, size)), np.zeros(size), 0.0
    for batch in measurements:
        residuals, jacobians = batch.whitened(geometry)
        squares, power = (residuals**2).sum(axis=1), TAILS + residuals.shape[1]
        roots = np.sqrt(power / (TAILS + squares))
        rows = (roots[:, None, None] * jacobians).reshape(-1, size)
        information += rows.T @ rows
        pull += rows.T @ (roots[:, None] * residuals).ravel()
        cost += power * np.log1p(squares / TAILS).sum()
    return information, pull, cost
