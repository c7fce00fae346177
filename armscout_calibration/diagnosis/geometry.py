"""Names the faults in an arm's geometry, and says whether the model can be trusted."""

import numpy as np

from armscout_calibration.diagnosis.questions import joint_words, numbers_of
from armscout_calibration.estimation.fit import Fit
from armscout_calibration.estimation.hypotheses import Site
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.geometry import SHIFTS, TOOL, TURNS
from armscout_calibration.measurements.points import LEVER, HandTurn
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis, FoundFault, LookAlike

NINETY = 1.645  # standard deviations either side that hold 90%
LOOK_ALIKE = 0.02  # the least probability of a fault that is listed as one
LEAST_MEASUREMENTS = 4
LEAST_FAULT = np.radians(0.6)
CLEAR = 3.0  # standard deviations, from which a difference is reported
# What is worth a note, in rad or as a share of the arm's length:
NOTED_FRAMES, NOTED_DEFLECTION, NOTED_TURN, NOTED_SHIFT = 0.006, 0.002, 0.035, 0.01
# As shares of the task's tolerance:
MOST_MISFIT = 0.6  # the measurements' scatter about the model
MOST_UNCERTAINTY = 1.0  # the root mean square of the hand's error over the workspace, by the posterior


def diagnose_geometry(posterior: GeometryPosterior, tolerance: float, survey: Array) -> Diagnosis:
    """The joint angles `survey` (N, n) stand for the workspace."""
    count = len(posterior.measurements)
    if count < LEAST_MEASUREMENTS:
        return Diagnosis(problem=f"the hand was found only {count} times in practice; practise for longer")
    found = findings(posterior)
    found.problem = unexplained(posterior, tolerance) or _uncertain(posterior, tolerance, survey)
    return found


def findings(posterior: GeometryPosterior) -> Diagnosis:
    """The faults, and the ordinary differences of the arm and its sensor."""
    found = [_found(posterior, site) for site in posterior.prior.fault_sets[posterior.fits[0].faults]]
    faults = [each for each in found if abs(each.size) >= LEAST_FAULT]
    return Diagnosis(faults=faults, notes=[*_arm_notes(posterior.fits[0]), *_sensor_notes(posterior)])


def fit_weights(fits: list[Fit]) -> Array:
    weights = np.exp([fit.log_weight - fits[0].log_weight for fit in fits])
    return np.asarray(weights / weights.sum())


def unexplained(posterior: GeometryPosterior, tolerance: float) -> str | None:
    if (misfit := posterior.scatter()) > MOST_MISFIT * tolerance:
        return f"the model does not explain where the hand was seen: it is off by {1000 * misfit:.0f} mm"
    return None


def size_deviations(posterior: GeometryPosterior) -> Array:
    """rad (n,): how well the data would tell a fault in each encoder from a healthy arm's own offset."""
    fit, offsets = posterior.fits[0], posterior.prior.layout.offsets
    # One less the share of the prior that is left, without the rounding of that difference.
    told = (fit.covariance @ fit.information).diagonal()[offsets].clip(1e-12)
    return np.asarray(
        np.sqrt(fit.covariance.diagonal()[offsets] / told + posterior.prior.background(fit.spreads)[offsets])
    )


def rivals(posterior: GeometryPosterior, site: Site) -> list[tuple[Fit, float, tuple[Site, ...]]]:
    """The fits that do without this fault, the likeliest first, with their probabilities and faults."""
    faults = [posterior.prior.fault_sets[fit.faults] for fit in posterior.fits]
    weighed = zip(posterior.fits, fit_weights(posterior.fits).tolist(), faults, strict=True)
    return [(fit, weight, own) for fit, weight, own in weighed if site not in own]


def _uncertain(posterior: GeometryPosterior, tolerance: float, survey: Array) -> str | None:
    hands, squares = posterior.geometry.chain.hands(survey), 0.0
    for fit, weight in zip(posterior.fits, fit_weights(posterior.fits), strict=True):
        theirs, jacobians = fit.geometry.chain.hands(survey), fit.geometry.error_jacobians(survey)
        variances = np.einsum("nxp,nxp->n", jacobians @ fit.covariance, jacobians)
        squares += weight * np.mean(variances + ((theirs - hands) ** 2).sum(axis=1))
    if np.sqrt(squares) > MOST_UNCERTAINTY * tolerance:
        return (
            f"the hand's position is still uncertain by {1000 * np.sqrt(squares):.0f} mm; practise for longer"
        )
    return None


def _found(posterior: GeometryPosterior, site: Site) -> FoundFault:
    best, numbers = posterior.fits[0], posterior.prior.numbers_of(site)
    values, covariance = best.geometry.errors[numbers], best.covariance[np.ix_(numbers, numbers)]
    # The fault came on top of whatever the healthy arm had there.
    covariance = covariance + np.diag(posterior.prior.background(best.spreads)[numbers])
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


def _look_alikes(posterior: GeometryPosterior, site: Site) -> list[LookAlike]:
    named, shares = posterior.prior.fault_sets[posterior.fits[0].faults], dict[Site, float]()
    for _, weight, faults in rivals(posterior, site):
        for other in faults:
            shares[other] = shares.get(other, 0.0) + weight * (other not in named)
    likely = sorted((each for each in shares if shares[each] > LOOK_ALIKE), key=lambda each: -shares[each])
    return [LookAlike(kind=each.kind, joint=each.joint + 1) for each in likely]


def _arm_notes(fit: Fit) -> list[str]:
    geometry, layout, notes = fit.geometry, fit.geometry.layout, []
    turn, shift = (np.sqrt(fit.variances[layout.numbers[name]].mean()) for name in (TURNS, SHIFTS))
    if max(turn, shift / layout.length) > NOTED_FRAMES:
        notes.append(
            f"many joint frames are a little off, by about {np.degrees(turn):.1f}° and {1000 * shift:.0f} mm"
        )
    if (tool := np.linalg.norm(geometry[TOOL])) > NOTED_SHIFT * layout.length:
        notes.append(f"the hand's point is {1000 * tool:.0f} mm from where the model has it")
    deviations = np.sqrt(fit.covariance.diagonal()[layout.deflections])
    gives, has_play = geometry.chain.deflections > np.maximum(CLEAR * deviations, NOTED_DEFLECTION)
    if gives.any():
        most = np.degrees(geometry.chain.give[gives].max())
        notes.append(
            f"there is give in {joint_words(numbers_of(gives))}: up to {most:.1f}° under the arm's weight"
        )
    if has_play.any():
        most = np.degrees(2 * geometry.chain.play[has_play].max())
        notes.append(f"there is backlash in {joint_words(numbers_of(has_play))}: up to {most:.1f}°")
    return notes


def _sensor_notes(posterior: GeometryPosterior) -> list[str]:
    """Where the sensor is far from what was stated of it."""
    mounting, geometry, notes = posterior.mounting, posterior.geometry, []
    turn, shift = np.linalg.norm(geometry[mounting.key("pose")].reshape(2, 3), axis=1)
    if mounting.pose is not None and (turn > NOTED_TURN or shift > 3 * NOTED_SHIFT * geometry.layout.length):
        moved = f"by {np.degrees(turn):.1f}° and {1000 * shift:.0f} mm"
        notes.append(f"the whole arm seems moved, {moved}: check the base's or the camera's pose")
    if abs(scale := posterior.sensor.scale - 1) > 3 * NOTED_SHIFT:
        notes.append(f"the sensor reads lengths {abs(scale):.0%} too {'long' if scale > 0 else 'short'}")
    turns = posterior.measurements.of_kind(HandTurn).misfits(geometry) / LEVER
    if len(turns) and (miss := np.median(turns)) > 3 * NOTED_TURN:
        notes.append(
            f"the orientations miss by {np.degrees(miss):.0f}°, so they hardly count; check their convention"
        )
    marker = geometry[mounting.key("marker")]
    if mounting.marker is not None and np.linalg.norm(marker) > NOTED_SHIFT * geometry.layout.length:
        x, y, z = (1000 * posterior.sensor.marker).round().astype(int)
        notes.append(
            f"the marker sits at ({x}, {y}, {z}) mm in the hand's frame, or else the tool ends there"
        )
    return notes
