"""Names the faults in an arm's geometry, and says whether the model can be trusted."""

import numpy as np

from armscout_calibration.estimation.hypotheses import BACKGROUNDS, Site
from armscout_calibration.estimation.posterior import Fit, GeometryPosterior
from armscout_core.robot.faults import Diagnosis, FoundFault, LookAlike

NINETY = 1.645  # standard deviations either side that hold 90%
LOOK_ALIKE = 0.02  # the least probability of a fault that is listed as one
LEAST_MEASUREMENTS = 4
# As shares of the task's tolerance:
MOST_MISFIT = 0.6  # the measurements' scatter about the model
MOST_UNCERTAINTY = 1.0  # the root mean square of the hand's error over the workspace, by the posterior


def diagnose_geometry(posterior: GeometryPosterior, tolerance: float, survey: np.ndarray) -> Diagnosis:
    """The joint angles `survey` (N, n) stand for the workspace."""
    count = len(posterior.measurements)
    if count < LEAST_MEASUREMENTS:
        return Diagnosis(problem=f"the hand was found only {count} times in practice; practise for longer")
    best = posterior.fits[0]
    faults = [_found(posterior, site) for site in posterior.prior.fault_sets[best.hypothesis.faults]]
    note = BACKGROUNDS[best.hypothesis.background].note
    return Diagnosis(
        faults=faults, notes=[note] if note else [], problem=_problem(posterior, tolerance, survey)
    )


def fit_weights(fits: list[Fit]) -> np.ndarray:
    weights = np.exp([fit.log_weight - fits[0].log_weight for fit in fits])
    return np.asarray(weights / weights.sum())


def unexplained(posterior: GeometryPosterior, tolerance: float) -> str | None:
    if (misfit := posterior.scatter()) > MOST_MISFIT * tolerance:
        return f"the model does not explain where the hand was seen: it is off by {1000 * misfit:.0f} mm"
    return None


def _problem(posterior: GeometryPosterior, tolerance: float, survey: np.ndarray) -> str | None:
    if problem := unexplained(posterior, tolerance):
        return problem
    hands, squares = posterior.geometry.chain.hands(survey), 0.0
    for fit, weight in zip(posterior.fits, fit_weights(posterior.fits), strict=True):
        theirs, jacobians = fit.geometry.chain.hands(survey), fit.geometry.error_jacobians(survey)
        variances = np.einsum("nxp,nxp->n", jacobians @ np.linalg.inv(fit.precision), jacobians)
        squares += weight * np.mean(variances + ((theirs - hands) ** 2).sum(axis=1))
    if np.sqrt(squares) > MOST_UNCERTAINTY * tolerance:
        return (
            f"the hand's position is still uncertain by {1000 * np.sqrt(squares):.0f} mm; practise for longer"
        )
    return None


def _found(posterior: GeometryPosterior, site: Site) -> FoundFault:
    best, numbers = posterior.fits[0], posterior.prior.numbers_of(site)
    values, covariance = (
        best.geometry.errors[numbers],
        np.linalg.inv(best.precision)[np.ix_(numbers, numbers)],
    )
    size, direction, axis = float(values[0]), np.ones(1), None
    if site.kind == "bent_link":
        links, size = best.geometry.layout.links, float(np.linalg.norm(values))
        direction = values / size
        axis = tuple((direction @ links.across[site.joint] @ links.frames[site.joint]).round(4).tolist())
    half = NINETY * float(np.sqrt(direction @ covariance @ direction))
    return FoundFault(
        kind=site.kind,
        joint=site.joint + 1,
        size=size,
        axis=axis,
        interval=(size - half, size + half),
        look_alikes=_look_alikes(posterior, site),
    )


def rivals(posterior: GeometryPosterior, site: Site) -> list[tuple[Fit, float, tuple[Site, ...]]]:
    """The fits that do without this fault, the likeliest first, with their probabilities and faults."""
    faults = [posterior.prior.fault_sets[fit.hypothesis.faults] for fit in posterior.fits]
    weighed = zip(posterior.fits, fit_weights(posterior.fits).tolist(), faults, strict=True)
    return [(fit, weight, own) for fit, weight, own in weighed if site not in own]


def _look_alikes(posterior: GeometryPosterior, site: Site) -> list[LookAlike]:
    named, shares = posterior.prior.fault_sets[posterior.fits[0].hypothesis.faults], dict[Site, float]()
    for _, weight, faults in rivals(posterior, site):
        for other in faults:
            shares[other] = shares.get(other, 0.0) + weight * (other not in named)
    likely = sorted((each for each in shares if shares[each] > LOOK_ALIKE), key=lambda each: -shares[each])
    return [LookAlike(kind=each.kind, joint=each.joint + 1) for each in likely]
