"""What a recorded hand says of the arm's geometry, and what it leaves open."""

import numpy as np

from armscout_calibration.diagnosis.geometry import LEAST_MEASUREMENTS, findings, is_sure, rivals, unexplained
from armscout_calibration.diagnosis.questions import OpenQuestion
from armscout_calibration.diagnosis.touches import diagnose_touches
from armscout_calibration.estimation.hypotheses import Site
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.measurements.points import HandPoint
from armscout_calibration.measurements.touches import Touch, touches_in
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis, name_of
from armscout_core.tasks.recover import RecoverTask

SWEEP = np.linspace(-0.8, 0.8, 5)  # rad either side of the usual configuration
LEAST_GAP = 0.002  # of the arm's length, by which two fits must differ to be told apart
EVERY_JOINT = "turn every joint by 45° or more, with the hand in view"


def diagnose_hand(
    task: RecoverTask, posterior: GeometryPosterior
) -> tuple[Diagnosis | None, list[OpenQuestion]]:
    """After a thorough fit, which it makes. None if the measurements cannot tell."""
    count = len(posterior.measurements.of_kind(HandPoint, Touch))
    if count < LEAST_MEASUREMENTS:
        text = f"the hand was found in too few configurations ({count}) to show an offset or a bend"
        return None, [OpenQuestion(text, EVERY_JOINT)]
    posterior.settle(np.random.default_rng(0))
    survey = posterior.measurements.angles
    touched = diagnose_touches(posterior, [*task.arm.profile.touchable], task.tolerance, survey)
    if touched.problem:
        return None, [OpenQuestion(touched.problem, "practise again")]
    if problem := unexplained(posterior, task.tolerance):
        return None, [OpenQuestion(problem, "check that the topic is the profile's hand, in m")]
    found, questions = sure_findings(posterior, task.law.is_free)
    found.notes += touched.notes
    if touches_in(posterior.measurements) and not posterior.prior.sees_base:
        text = "a table cannot show an offset of joint 1"
        questions.append(OpenQuestion(text, "mark a box as touchable, and practise again", (1,)))
    return found, questions


def sure_findings(posterior: GeometryPosterior, is_free: Array) -> tuple[Diagnosis, list[OpenQuestion]]:
    """A fault that is not sure becomes a question, which one of the joints `is_free` (n,) could settle."""
    found, sure, questions = findings(posterior), [], []
    for fault in found.faults:
        name, site, joints = name_of(fault.kind, fault.joint), Site.of(fault), (fault.joint or 0,)
        if not is_sure(posterior, site):
            motion = _telling_motion(posterior, site, is_free)
            questions.append(OpenQuestion(f"there may be {name}", motion, joints))
        else:
            sure.append(fault)
            if others := " or ".join(name_of(each.kind, each.joint) for each in fault.look_alikes):
                motion = _telling_motion(posterior, site, is_free)
                questions.append(OpenQuestion(f"{name} looks like {others}", motion, joints))
        if fault.joint == len(is_free):
            text = f"a marker that is mounted askew looks like {name}"
            questions.append(
                OpenQuestion(text, "check the marker's frame against the profile's hand", joints)
            )
    return Diagnosis(faults=sure, notes=found.notes), questions


def _telling_motion(posterior: GeometryPosterior, site: Site, is_free: Array) -> str:
    """The joint whose turning sets the best fit furthest apart from its rival."""
    if not (others := rivals(posterior, site)):
        return EVERY_JOINT
    best, rival = posterior.geometry.chain, others[0][0].geometry.chain
    usual, gaps = np.median(posterior.measurements.angles, axis=0), []
    for direction in np.diag(1.0 * is_free):
        swept = usual + SWEEP[:, None] * direction
        gaps.append(np.linalg.norm(best.hands(swept) - rival.hands(swept), axis=1).max())
    if max(gaps) < LEAST_GAP * posterior.geometry.layout.length:
        return "track the hand's orientation too; no one joint's motion moves the hand differently"
    joint, gap = int(np.argmax(gaps)) + 1, 1000 * max(gaps)
    return f"turn joint {joint} by 45° each way with the hand in view, where the two differ by {gap:.0f} mm"
