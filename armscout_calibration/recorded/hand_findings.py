"""What a recorded hand says of the arm's geometry, and what it leaves open."""

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.diagnosis.geometry import (
    LEAST_MEASUREMENTS,
    diagnose_geometry,
    fit_weights,
    unexplained,
)
from armscout_calibration.estimation.posterior import Fit
from armscout_calibration.measurements.points import HandPoint
from armscout_calibration.recorded.evidence import OpenQuestion
from armscout_core.robot.faults import Diagnosis, FoundFault, name_of

SURE = 0.9  # the least probability that there is a fault, for it to be named
SWEEP = np.linspace(-0.8, 0.8, 5)  # rad either side of the usual pose
EVERY_JOINT = "turn every joint by 45° or more, with the hand in view"


def diagnose_hand(calibrator: Calibrator) -> tuple[Diagnosis | None, list[OpenQuestion]]:
    """None if the sightings cannot tell."""
    posterior, tolerance = calibrator.posterior, calibrator.task.definition.tolerance
    poses = len(posterior.measurements.of_kind(HandPoint))
    if poses < LEAST_MEASUREMENTS:
        text = f"the hand was found in too few different poses ({poses}) to show an offset or a bend"
        return None, [OpenQuestion(text, EVERY_JOINT)]
    posterior.settle(np.random.default_rng(0))
    if problem := unexplained(posterior, tolerance):
        return None, [OpenQuestion(problem, "check that the topic is the profile's hand, in m")]
    found, questions = diagnose_geometry(posterior, tolerance, posterior.measurements.angles), []
    sure = [fault for fault in found.faults if _is_sure(calibrator, fault, len(found.faults))]
    for fault in found.faults:
        name, joints = name_of(fault.kind, fault.joint), (fault.joint or 0,)
        if fault not in sure:
            questions.append(OpenQuestion(f"there may be {name}", _telling_motion(calibrator, fault), joints))
        elif fault.look_alikes:
            others = " or ".join(name_of(each.kind, each.joint) for each in fault.look_alikes)
            questions.append(
                OpenQuestion(f"{name} looks like {others}", _telling_motion(calibrator, fault), joints)
            )
        if fault.joint == len(calibrator.task.home):
            text = f"a marker that is mounted askew looks like {name}"
            questions.append(
                OpenQuestion(text, "check the marker's frame against the profile's hand", joints)
            )
    return Diagnosis(faults=sure, notes=found.notes), questions


def _rivals(calibrator: Calibrator, fault: FoundFault) -> list[tuple[Fit, float]]:
    """The fits that do without this fault, with their probabilities, the likeliest first."""
    posterior, site = calibrator.posterior, (fault.kind, (fault.joint or 0) - 1)
    weighed = zip(posterior.fits, fit_weights(posterior.fits).tolist(), strict=True)
    return [each for each in weighed if site not in posterior.prior.fault_sets[each[0].hypothesis.faults]]


def _is_sure(calibrator: Calibrator, fault: FoundFault, named: int) -> bool:
    """That this fault is there, or else another in its place."""
    fault_sets = calibrator.posterior.prior.fault_sets
    with_fewer = [
        share for fit, share in _rivals(calibrator, fault) if len(fault_sets[fit.hypothesis.faults]) < named
    ]
    return sum(with_fewer) < 1 - SURE


def _telling_motion(calibrator: Calibrator, fault: FoundFault) -> str:
    """The joint whose turning sets the best fit furthest apart from its rival."""
    rivals, posterior = _rivals(calibrator, fault), calibrator.posterior
    if not rivals:
        return EVERY_JOINT
    usual, gaps = np.median(posterior.measurements.angles, axis=0), []
    for direction in np.diag(1.0 * calibrator.is_movable):
        poses = usual + SWEEP[:, None] * direction
        gaps.append(
            np.linalg.norm(
                posterior.geometry.chain.hands(poses) - rivals[0][0].geometry.chain.hands(poses), axis=1
            ).max()
        )
    if max(gaps) < 0.2 * calibrator.task.definition.tolerance:
        return "track the hand's orientation too; no one joint's motion moves the hand differently"
    joint, gap = int(np.argmax(gaps)) + 1, 1000 * max(gaps)
    return f"turn joint {joint} by 45° each way with the hand in view, where the two differ by {gap:.0f} mm"
