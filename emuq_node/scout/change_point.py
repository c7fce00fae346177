"""Whether the geometry changed in the middle of a practice, by a generalised likelihood ratio test."""

import numpy as np

from emuq_node.scout.posterior import GeometryPosterior

LEAST_AFTER = 2  # sightings; one could be a stray
SIGNIFICANT = 30.0  # the drop in χ² that a step must bring, in units of what it leaves for each number
EXPLAINED = 0.5  # of the later sightings' χ², and of all the χ² that noise does not explain, likewise


def change_point(posterior: GeometryPosterior, least_shift: float) -> int | None:
    """The first sighting after one encoder slipped or one link bent, if that explains them far better.

    The step must move the hand by `least_shift` m, as a root mean square over all the poses.
    """
    seen, fit = posterior.sightings, posterior.fits[0]
    if len(seen) <= LEAST_AFTER:
        return None
    hands, jacobians = fit.geometry.with_error_jacobians(seen.angles)
    misfits, rows = np.einsum("nxy,ny->nx", seen.whiteners, seen.hands - hands), seen.whiteners @ jacobians
    faults = slice(fit.geometry.layout.bends.max() + 1)  # F of the P errors
    # Sums over the sightings from each one on.
    pulls, squares, overlaps, chi_squares = (
        np.cumsum(terms[::-1], axis=0)[::-1][1 : 1 - LEAST_AFTER]
        for terms in (
            np.einsum("nxf,nx->nf", rows[..., faults], misfits),
            (rows[..., faults] ** 2).sum(axis=1),
            rows[..., faults].swapaxes(1, 2) @ rows,  # (N, F, P)
            (misfits**2).sum(axis=1, keepdims=True),
        )
    )
    # What the fit could take up by itself is no evidence of a step.
    precision = np.einsum("nxp,nxq->pq", rows, rows) + np.diag(1 / posterior.prior.variances(fit.hypothesis))
    information = np.maximum(squares - (overlaps @ np.linalg.inv(precision) * overlaps).sum(axis=2), 1e-9)
    drops, levers = pulls**2 / information, np.sqrt((jacobians[..., faults] ** 2).sum(axis=1).mean(axis=0))
    left = np.maximum(((misfits**2).sum() - drops) / misfits.size, 1)
    misfit = np.maximum(chi_squares, (misfits**2).sum() - misfits.size)
    is_step = (drops > SIGNIFICANT * left) & (drops > EXPLAINED * misfit)
    is_step &= np.abs(pulls / information) * levers > least_shift
    return 1 + int((drops * is_step).max(axis=1).argmax()) if is_step.any() else None
