"""Whether the geometry changed in the middle of a practice, by a generalised likelihood ratio test."""

import numpy as np

from armscout_calibration.estimation.fit import inverse
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.geometry import Geometry
from armscout_calibration.measurements.measurement import Measurement
from armscout_core.arrays import Array

LEAST_BEFORE, LEAST_AFTER = 3, 2  # measurements; fewer could be strays
SIGNIFICANT = 30.0  # the drop in χ² that a step must bring
MOST_LEFT = 2.5  # of χ² for each number, that it may leave; more shows something else, such as backlash


def change_point(posterior: GeometryPosterior, least_shift: float) -> int | None:
    """The first measurement after one encoder slipped or one link bent, if that explains them far better.

    The step must move the hand by `least_shift` m, as a root mean square over all the measurements.
    """
    if len(posterior.measurements) < LEAST_BEFORE + LEAST_AFTER or not posterior.fits:
        return None
    measurements, fit = posterior.measurements, posterior.fits[0]
    dimensions = [batch.whiteners.shape[1] for batch in measurements]
    padded = [_whitened(batch, fit.geometry, max(dimensions)) for batch in measurements]
    misfits, rows = map(np.concatenate, zip(*padded, strict=True))
    faults = slice(fit.geometry.layout.bends.max() + 1)  # F of the P errors
    # Sums over the measurements from each one on.
    pulls, squares, overlaps = (
        np.cumsum(terms[::-1], axis=0)[::-1][LEAST_BEFORE : 1 - LEAST_AFTER]
        for terms in (
            np.einsum("nxf,nx->nf", rows[..., faults], misfits),
            (rows[..., faults] ** 2).sum(axis=1),
            rows[..., faults].swapaxes(1, 2) @ rows,  # (N, F, P)
        )
    )
    # What the model could take up by itself is no evidence of a step.
    variances, errors, stacked = fit.variances, fit.geometry.errors - fit.means, np.concatenate(rows)
    covariance = inverse(stacked.T @ stacked, variances)[0]
    slope = np.einsum("nxp,nx->p", rows, misfits) - errors / variances
    pulls = pulls - overlaps @ covariance @ slope
    information = np.maximum(squares - (overlaps @ covariance * overlaps).sum(axis=2), 1e-9)
    jacobians = fit.geometry.error_jacobians(measurements.angles)[..., faults]
    drops, levers = pulls**2 / information, np.sqrt((jacobians**2).sum(axis=1).mean(axis=0))
    chi_square = (misfits**2).sum() + (errors**2 / variances).sum() - slope @ covariance @ slope
    numbers = np.dot(dimensions, [len(batch) for batch in measurements])
    is_step = (drops > SIGNIFICANT) & (chi_square - drops < MOST_LEFT * numbers)
    is_step &= np.abs(pulls / information) * levers > least_shift
    return LEAST_BEFORE + int((drops * is_step).max(axis=1).argmax()) if is_step.any() else None


def _whitened(batch: Measurement, geometry: Geometry, dimension: int) -> tuple[Array, Array]:
    """With rows of zeros up to `dimension`, so that all kinds fit in one array."""
    residuals, jacobians = batch.whitened(geometry)
    padding = [(0, 0), (0, dimension - residuals.shape[1])]
    return np.pad(residuals, padding), np.pad(jacobians, [*padding, (0, 0)])
