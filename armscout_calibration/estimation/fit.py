"""The most probable geometry under one set of faults, with the sizes of the background and of the noise.

Gauss-Newton finds the errors. Beside each of its steps, MacKay's rule moves the sizes towards the greatest
evidence, so that a group of unknowns which the data do not call for shrinks away.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import wrightomega

from armscout_calibration.estimation.hypotheses import Prior
from armscout_calibration.geometry import Geometry
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_core.arrays import Array
from armscout_core.scheduler import Job

TAILS = 8.0  # the degrees of freedom of Student's t, under which strays do not spoil a fit
NOISE_DOUBT = 0.7  # the standard deviation of the logarithm of the factor on a source's stated noise
SPREADS = -4.0, 7.0  # the least and the greatest logarithm of any factor
CONVERGED = 0.05  # the gain in log probability at which a fit ends
FEW = 30  # measurements, up to which two steps fit in a control period's few ms
MOST_STEPS = 25


@dataclass(frozen=True)
class Fit:
    """A most probable geometry, with Laplace's approximation about it."""

    faults: int  # an index into `Prior.fault_sets`
    geometry: Geometry
    spreads: dict[str, float]  # the logarithm of the factor on each group of unknowns, and on each noise
    means: Array  # (P,) of the prior
    variances: Array
    information: Array  # (P, P) that the measurements give
    pull: Array  # (P,): the slope of their log likelihood
    covariance: Array  # (P, P)
    log_weight: float  # of the set of faults, up to a constant


class Evidence(NamedTuple):
    """One source's whitened measurements, each weighed by how well it fits."""

    information: Array  # JᵀWJ (P, P)
    pull: Array  # JᵀWr (P,)
    squares: float  # rᵀWr
    numbers: float  # that were measured
    weighed_numbers: float
    cost: float  # -2 log likelihood


def fitted(
    prior: Prior,
    faults: int,
    measurements: MeasurementSet,
    errors: Array,
    spreads: dict[str, float],
    *,
    converged: float = CONVERGED,
    worth: float = 1.0,
) -> Job[Fit]:
    """From `errors` and `spreads`, in short pieces. A measurement is `worth` so many independent ones."""
    names = [*prior.names, *dict.fromkeys(batch.source for batch in measurements)]
    doubts = np.append(prior.doubts, [NOISE_DOUBT] * (len(names) - len(prior.names))).clip(1e-4)
    logarithms, of_faults = np.array([spreads.get(name, 0.0) for name in names]), prior.of_faults(faults)
    sizes = np.pad(prior.members.sum(axis=1), (0, len(names) - len(prior.names)))
    for step in range(MOST_STEPS):
        if step % 2 == 0 or len(measurements) > FEW:
            yield
        geometry, spreads = Geometry(prior.layout, errors), dict(zip(names, logarithms.tolist(), strict=True))
        background, sources = prior.background(spreads), _evidence(measurements, geometry, spreads, worth)
        variances, means = background + of_faults, prior.means(background)
        information = sum((each.information for each in sources), np.zeros((len(errors),) * 2))
        pull = sum((each.pull for each in sources), np.zeros_like(errors))
        covariance, occam = inverse(information, variances)
        slope = pull - (errors - means) / variances
        change = covariance @ slope
        # For each group and each source: how many numbers tell its size, and the sum of their squares.
        shares = prior.members * background / variances
        own = (errors + change - means) * (errors + change) / variances  # a mean grows with its factor
        counts = [*shares @ (1 - covariance.diagonal() / variances - own.clip(max=0))]
        squares = [*shares @ own.clip(min=0)]
        for each in sources:
            counts.append(each.numbers - np.vdot(each.information, covariance))
            left = each.squares - change @ (2 * each.pull - each.information @ change)
            squares.append(left * each.numbers / each.weighed_numbers)  # the same in the end, but quicker
        better = _likeliest_spreads(logarithms, np.array(counts), np.array(squares), doubts, sizes)
        better[prior.never_narrowed] = better[prior.never_narrowed].clip(0)
        gain = slope @ change + (better - logarithms) ** 2 @ (2 * np.array(counts) + doubts**-2)
        cost = (
            sum(each.cost for each in sources)
            + (errors - means) ** 2 @ (1 / variances)
            + logarithms**2 @ doubts**-2
        )
        if gain / 2 < (converged if step else CONVERGED):
            break
        errors, logarithms = errors + change, better
    log_weight = prior.log_odds[faults] - (cost + occam) / 2
    return Fit(faults, geometry, spreads, means, variances, information, pull, covariance, float(log_weight))


def inverse(information: Array, variances: Array) -> tuple[Array, float]:
    """The posterior's covariance, and the logarithm of the prior's determinant over the posterior's."""
    scales = np.outer(np.sqrt(variances), np.sqrt(variances))
    precision = information * scales
    # The pinch on the diagonal keeps it definite in rounding, where two free unknowns do the same.
    precision[np.diag_indices_from(precision)] = precision.diagonal() * (1 + 1e-13) + 1
    root = np.linalg.cholesky(precision)
    half = lapack.dtrtri(root, lower=True)[0]
    return half.T @ half * scales, 2 * float(np.log(root.diagonal()).sum())


def _evidence(
    measurements: MeasurementSet, geometry: Geometry, spreads: dict[str, float], worth: float
) -> list[Evidence]:
    sources: dict[str, list[Any]] = {}
    for batch in measurements:
        (residuals, jacobians), spread = batch.whitened(geometry), spreads[batch.source]
        squares, dimension = (residuals**2).sum(axis=1) * np.exp(-2 * spread), residuals.shape[1]
        weights = (TAILS + dimension) / (TAILS + squares)
        roots = np.sqrt(weights) * np.exp(-spread)
        rows = (roots[:, None, None] * jacobians).reshape(residuals.size, -1)
        cost = (TAILS + dimension) * np.log1p(squares / TAILS).sum() + 2 * spread * residuals.size
        pull = rows.T @ (roots[:, None] * residuals).ravel()
        own = rows.T @ rows, pull, weights @ squares, residuals.size, dimension * weights.sum(), cost
        sums = zip(sources.get(batch.source, [0] * len(own)), own, strict=True)
        sources[batch.source] = [earlier + worth * each for earlier, each in sums]
    return [Evidence(*own) for own in sources.values()]


def _likeliest_spreads(spreads: Array, counts: Array, squares: Array, doubts: Array, sizes: Array) -> Array:
    """A step towards each u that solves  squares · exp(2 (spread - u)) = count + u / doubt².

    As a group of `sizes` numbers shrinks, so does its count, and a whole step would overshoot.
    """
    widths, counts = 2 * doubts**2, counts.clip(0)
    omega = wrightomega(np.log(widths * squares.clip(1e-300)) + widths * counts + 2 * spreads).real
    overshoots = (
        (counts - squares).clip(0) * (1 - counts / sizes.clip(1)).clip(0) / (squares.clip(0) + 1 / widths)
    )
    steps = ((omega - widths * counts) / 2 - spreads) / (1 + overshoots)
    return np.asarray((spreads + steps).clip(*SPREADS))
