"""Names the faults in an arm's geometry, and says whether the model can be trusted."""

import numpy as np

from armscout_calibration.diagnosis.questions import joint_words, numbers_of
from armscout_calibration.diagnosis.standing_out import CLEAR, NINETY, FaultRule
from armscout_calibration.estimation.fit import Fit
from armscout_calibration.estimation.hypotheses import BACKGROUND, Site
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.geometry import OFFSETS, SHIFTS, TOOL, TURNS
from armscout_calibration.measurements.touches import touches_in
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis, FoundFault, LookAlike, describe, name_of

SURE = 0.9  # the least probability that there is a fault, for it to be named
LOOK_ALIKE = 0.02  # the least probability of a fault that is listed as one
FEW_JOINTS = 1.25  # Student's 90% over the normal's, for a deviation that comes from five joints
LEAST_MEASUREMENTS = 4
# What is worth a note, in rad or as a share of the arm's length:
NOTED_OFFSET = 0.008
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
    for fault in [each for each in found.faults if not is_sure(posterior, Site.of(each))]:
        found.faults.remove(fault)
        found.notes.append(f"there may be {name_of(fault.kind, fault.joint)}; a longer practice would tell")
    found.problem = unexplained(posterior, tolerance) or _uncertain(posterior, tolerance, survey)
    return found


def findings(posterior: GeometryPosterior) -> Diagnosis:
    """The faults, and the ordinary differences of the arm and its sensor."""
    best, named = posterior.fits[0], FaultRule(posterior).named(posterior.fits[0])
    notes = [
        *_ordinary_offsets(best, named),
        *_arm_notes(best, posterior.measurements.angles),
        *_sensor_notes(posterior),
    ]
    if Site("encoder_offset", 0) in named:
        thing = "box" if touches_in(posterior.measurements) else "camera"
        notes.append(f"a {thing} that is turned about the base looks like an offset of joint 1's encoder")
    return Diagnosis(faults=[_found(posterior, site) for site in named], notes=notes)


def fit_weights(fits: list[Fit]) -> Array:
    weights = np.exp([fit.log_weight - fits[0].log_weight for fit in fits])
    return np.asarray(weights / weights.sum())


def unexplained(posterior: GeometryPosterior, tolerance: float) -> str | None:
    if (misfit := posterior.scatter()) > MOST_MISFIT * tolerance:
        return f"the model does not explain where the hand was seen: it is off by {1000 * misfit:.0f} mm"
    return None


def rivals(posterior: GeometryPosterior, site: Site) -> list[tuple[Fit, float, tuple[Site, ...]]]:
    """The fits that do without this fault, the likeliest first, with their probabilities and faults."""
    faults = map(FaultRule(posterior).named, posterior.fits)
    weighed = zip(posterior.fits, fit_weights(posterior.fits).tolist(), faults, strict=True)
    return [(fit, weight, own) for fit, weight, own in weighed if site not in own]


def is_sure(posterior: GeometryPosterior, site: Site) -> bool:
    """That this fault is there, or else another in its place."""
    named = len(FaultRule(posterior).named(posterior.fits[0]))
    return sum(weight for _, weight, faults in rivals(posterior, site) if len(faults) < named) < 1 - SURE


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
    if site.kind == "encoder_offset":
        covariance = covariance + (FEW_JOINTS * _usual_offset(posterior)) ** 2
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


def _usual_offset(posterior: GeometryPosterior) -> float:
    """rad: the root mean square offset of those encoders that have no fault, and that the data show."""
    best, offsets = posterior.fits[0], posterior.prior.layout.offsets
    faulty = [site.joint for site in FaultRule(posterior).named(best) if site.kind == "encoder_offset"]
    shown = (best.covariance @ best.information).diagonal()[offsets] * ~np.isin(offsets, faulty)
    squares = shown @ best.geometry.errors[offsets] ** 2 + BACKGROUND[OFFSETS][0] ** 2
    return float(np.sqrt(squares / (shown.sum() + 1)))


def _look_alikes(posterior: GeometryPosterior, site: Site) -> list[LookAlike]:
    named, shares = FaultRule(posterior).named(posterior.fits[0]), dict[Site, float]()
    for _, weight, faults in rivals(posterior, site):
        for other in faults:
            shares[other] = shares.get(other, 0.0) + weight * (other not in named)
    likely = sorted((each for each in shares if shares[each] > LOOK_ALIKE), key=lambda each: -shares[each])
    return [LookAlike(kind=each.kind, joint=each.joint + 1) for each in likely]


def _ordinary_offsets(fit: Fit, named: tuple[Site, ...]) -> list[str]:
    offsets, deviations = (
        fit.geometry[OFFSETS],
        np.sqrt(fit.covariance.diagonal()[fit.geometry.layout.offsets]),
    )
    return [
        f"{describe('encoder_offset', joint + 1, offsets[joint])}, which healthy arms show too"
        for joint in np.flatnonzero(np.abs(offsets) > np.maximum(CLEAR * deviations, NOTED_OFFSET)).tolist()
        if Site("encoder_offset", joint) not in named
    ]


def _arm_notes(fit: Fit, angles: Array) -> list[str]:
    geometry, layout, notes = fit.geometry, fit.geometry.layout, []
    turn, shift = (np.sqrt(fit.variances[layout.numbers[name]].mean()) for name in (TURNS, SHIFTS))
    sizes = [f"{np.degrees(turn):.1f}°"] * int(turn > NOTED_FRAMES)
    sizes += [f"{1000 * shift:.0f} mm"] * int(shift > NOTED_FRAMES * layout.length)
    if sizes:
        notes.append(f"many joint frames are a little off, by about {' and '.join(sizes)}")
    if (tool := np.linalg.norm(geometry[TOOL])) > NOTED_SHIFT * layout.length:
        notes.append(f"the hand's point is {1000 * tool:.0f} mm from where the model has it")
    deviations = np.sqrt(fit.covariance.diagonal()[layout.deflections])
    sags = geometry.chain.give * np.abs(geometry.chain.loads(angles)).max(axis=0)  # at the measured poses
    is_large = np.array([sags, geometry.chain.play]) > NOTED_DEFLECTION
    gives, has_play = is_large & (geometry.chain.deflections > CLEAR * deviations)
    if gives.any():
        most = np.degrees(sags[gives].max())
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
    marker = geometry[mounting.key("marker")]
    if mounting.marker is not None and np.linalg.norm(marker) > NOTED_SHIFT * geometry.layout.length:
        x, y, z = (1000 * posterior.sensor.marker).round().astype(int)
        notes.append(
            f"the marker sits at ({x}, {y}, {z}) mm in the hand's frame, or else the tool ends there"
        )
    return notes
