"""What the sightings say of the arm's geometry."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from armscout_calibration.estimation.geometry import ErrorLayout, Geometry
from armscout_calibration.estimation.hypotheses import BACKGROUNDS, Hypothesis, Prior
from armscout_calibration.estimation.screening import Screening
from armscout_calibration.measurements.points import Sightings
from armscout_core.arrays import Array

TAILS = 8.0  # the degrees of freedom of Student's t, under which one stray sighting does not spoil a fit
SAMPLES = 800
CONVERGED = 0.05  # the gain in log probability at which a fit ends
MOST_STEPS = 12
Pieces = Generator[None, None, None]


@dataclass(frozen=True)
class Fit:
    """The most probable geometry under one hypothesis, with Laplace's approximation about it."""

    hypothesis: Hypothesis
    geometry: Geometry
    precision: Array  # (P, P)
    log_weight: float  # of the hypothesis, up to a constant


class GeometryPosterior:
    _twist_moments: Array | None  # worked out when it is first needed

    def __init__(self, layout: ErrorLayout, size: float) -> None:
        """`size` scales lengths: it is 1 for the Jaco."""
        self.prior, self._layout, self._size = Prior(layout, size), layout, size
        self.sightings = Sightings.none(len(layout.offsets))
        self.geometry = Geometry(layout, np.zeros(layout.size))  # the most probable
        self.fits: list[Fit] = []  # the likeliest first
        self._doubt(np.zeros((1, layout.size)))

    def update(self, rng: np.random.Generator, new_hypotheses: int = 4, kept: int = 2) -> Pieces:
        """Fits the `kept` likeliest hypotheses again, and those that now look best."""
        sightings, about = self.sightings, self.geometry
        screening = yield from self._screened(sightings, about)
        starts = {each: screening.mean(each) for each in screening.likeliest(new_hypotheses)}
        starts |= {fit.hypothesis: fit.geometry.errors for fit in self.fits[:kept]}
        fits = []
        for hypothesis, errors in starts.items():
            fits.append((yield from self._fitted(hypothesis, errors, sightings)))
        self.fits = sorted(fits, key=lambda fit: -fit.log_weight)
        self.geometry = self.fits[0].geometry
        if np.abs(self.geometry.errors - about.errors).max() > 0.03:  # too far for the linearisation
            screening = yield from self._screened(sightings, self.geometry)
        self._doubt(screening.samples(SAMPLES, rng) - self.geometry.errors)
        yield

    def recall_doubts(self, rng: np.random.Generator) -> None:
        """For a geometry that did not come from `update`, such as a checkpoint's. May be slow."""
        screening = Screening(self.prior, self.sightings, self.geometry, self._size)
        for index in range(len(BACKGROUNDS)):
            screening.add_background(index)
        self._doubt(screening.samples(SAMPLES, rng) - self.geometry.errors)

    def settle(self, rng: np.random.Generator) -> None:
        """A thorough update, which may be slow."""
        for _ in range(2):
            for _ in self.update(rng, new_hypotheses=20, kept=20):
                pass

    def misfits(self) -> Array:
        """m (N,) from each sighting to where the most probable geometry has the hand."""
        seen = self.sightings
        return np.asarray(np.linalg.norm(seen.hands - self.geometry.hands(seen.angles, seen.levers), axis=1))

    def scatter(self) -> float:
        """m: the root mean square of the misfits, without the worst tenth."""
        misfits = np.sort(self.misfits())
        return (
            float(np.sqrt(np.mean(misfits[: len(misfits) - len(misfits) // 10] ** 2)))
            if len(misfits)
            else 0.0
        )

    def hand_covariances(self, angles: Array) -> tuple[Array, Array]:
        """The most probable hands (N, 3), and the second moments (N, 3, 3) of the true ones about them."""
        hands, jacobians = self.geometry.with_error_jacobians(angles)
        return hands, jacobians @ self._moments @ jacobians.swapaxes(1, 2)

    def uncorrected_misfits(self) -> Array:
        """m (N,) from each sighting to the hand of the profile's own model."""
        layout, sightings = self.geometry.layout, self.sightings
        hands = Geometry(layout, np.zeros(layout.size)).hands(sightings.angles, sightings.levers)
        return np.asarray(np.linalg.norm(sightings.hands - hands, axis=1))

    def hand_doubts(self, angles: Array) -> Array:
        """m (N,): the root mean square of the true hand's distance from the most probable one."""
        if self._twist_moments is None:
            twists = self.geometry.error_twists()
            self._twist_moments = twists @ self._moments @ twists.T
        jacobians = self.geometry.twist_jacobians(angles)
        variances = (jacobians @ self._twist_moments * jacobians).sum(axis=(1, 2))
        return np.asarray(np.sqrt(np.maximum(variances, 0)))

    def hand_errors(self, angles: Array) -> Array:
        """Samples (S, 3) of the true hand less the most probable one, at the joint angles (n,)."""
        return np.asarray(self.doubts @ self.geometry.with_error_jacobians(angles[None])[1][0].T)

    def _doubt(self, samples: Array) -> None:
        self.doubts = samples  # (S, P): the true errors less the most probable ones
        self._moments = samples.T @ samples / len(samples)
        self._twist_moments = None

    def _screened(self, sightings: Sightings, about: Geometry) -> Generator[None, None, Screening]:
        screening = Screening(self.prior, sightings, about, self._size)
        for index in range(len(BACKGROUNDS)):
            yield
            screening.add_background(index)
        return screening

    def _fitted(
        self, hypothesis: Hypothesis, errors: Array, sightings: Sightings
    ) -> Generator[None, None, Fit]:
        """Gauss-Newton from `errors`, with each sighting weighted by how well it fits."""
        variances, whiteners = self.prior.variances(hypothesis), sightings.whiteners
        for step in range(MOST_STEPS):
            if step % 2 == 0:
                yield
            geometry = Geometry(self._layout, errors)
            hands, jacobians = geometry.with_error_jacobians(sightings.angles, sightings.levers)
            misfits = np.einsum("nxy,ny->nx", whiteners, sightings.hands - hands)
            squares = (misfits**2).sum(axis=1)
            roots = np.sqrt((TAILS + 3) / (TAILS + squares))
            rows = (roots[:, None, None] * whiteners @ jacobians).reshape(-1, len(errors))
            precision = rows.T @ rows + np.diag(1 / variances)
            slope = rows.T @ (roots[:, None] * misfits).ravel() - errors / variances
            change = np.linalg.solve(precision, slope)
            if slope @ change / 2 < CONVERGED:
                break
            errors = errors + change
        cost = (TAILS + 3) * np.log1p(squares / TAILS).sum() + (geometry.errors**2 / variances).sum()
        occam = np.linalg.slogdet(precision)[1] + np.log(variances).sum()
        return Fit(
            hypothesis, geometry, precision, self.prior.log_probability(hypothesis) - (cost + occam) / 2
        )
