"""What recorded torques say of the joints, and what they leave open."""

import numpy as np

from armscout_calibration.diagnosis.dynamics.efforts import within_reach_of_efforts
from armscout_calibration.diagnosis.dynamics.faults import about_the_model, beside_the_model, with_reversals
from armscout_calibration.diagnosis.questions import OpenQuestion, joint_words, numbers_of
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.estimation.torque_terms import FRICTIONS
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.robot.faults import Diagnosis, FoundFault

# A joint fits no one model if its scatter is beyond both of these. On the real arms it is within a half.
MOST_SCATTER, MOST_UNEXPLAINED = 0.04, 0.2  # of its usual torque, and of what its motion needed
LEAST_INERTIA = 0.12  # of the model's, under which the applied torques did not cause the motion
MOST_UNFIT = 0.35  # of the joints that moved. A wrist whose gears are coupled has two that do not fit.
MOST_DISTURBED = 0.3  # of the windows with motion
LEAST_DISTURBED = 6  # windows that are worth a word
IN_FREE_SPACE = "move both ways in free space, with nothing in the hand"
FAR_AND_BACK = "turn {} by 45° and back a few times, in free space"
WITH_THE_HAND = "record the hand's position too, and name its topic with --hand-topic"


def judged_joints(fit: TorqueFit) -> Array:
    """(n,). A contact loads several joints, so if several fit badly, none is judged."""
    is_unfit = _is_unfit(fit)
    moving = fit.windows.is_sliding.any(axis=1)
    is_spoilt = is_unfit.sum() > max(MOST_UNFIT * fit.windows.has_slid.sum(), 1)
    is_spoilt |= (fit.is_disturbed & moving).sum() > MOST_DISTURBED * moving.sum()
    return np.asarray(fit.has_moved_enough & ~is_unfit & (not is_spoilt))


def diagnose_torques(
    fit: TorqueFit, is_movable: Array, unsure_chain: Chain | None
) -> tuple[Diagnosis, list[OpenQuestion]]:
    """`unsure_chain` is the geometry that was assumed, if no hand signal has checked it."""
    is_judged = judged_joints(fit) & is_movable
    found = beside_the_model(fit, is_judged, unsure_chain)
    questions = [*_about_motion(fit, is_judged, is_movable & fit.is_measured), *_about_contact(fit)]
    if found.passing:
        text = "a load on the joints came or went: the arm may have touched or carried something, or changed"
        questions.append(OpenQuestion(text, IN_FREE_SPACE))
    diagnosis = Diagnosis(notes=about_the_model(fit, is_judged, found._replace(doubtful=[])))
    for fault in with_reversals(found, fit):
        kinds = {fault.kind, *(each.kind for each in fault.look_alikes)}
        if "encoder_offset" in kinds and fault.kind != "payload":
            questions.append(_about_offset(fault))
        else:
            diagnosis.faults.append(fault)
    questions += [_about_doubt(each) for each in found.doubtful if not fit.has_other_units]
    if fit.terms.are_efforts:
        diagnosis, own_questions = within_reach_of_efforts(diagnosis, fit, knows_geometry=not unsure_chain)
        questions += own_questions
    for fault in (
        each for each in diagnosis.faults if each.look_alikes and each.kind in ("gain", "friction")
    ):
        text = f"a weak motor and friction look alike in joint {fault.joint}"
        harder = "start and stop that joint more sharply, since friction does not grow with acceleration"
        questions.append(OpenQuestion(text, harder, (fault.joint or 0,)))
    return diagnosis, questions


def _is_unfit(fit: TorqueFit) -> Array:
    inertias = fit.usual_inertia() @ fit.posterior.mean
    needed = np.sqrt(
        fit.windows.while_sliding(fit.part(FRICTIONS) ** 2 + (inertias * fit.windows.inertial) ** 2)
    )
    is_scattered = fit.scatter > np.maximum(MOST_SCATTER * fit.terms.usual, MOST_UNEXPLAINED * needed)
    is_moved_by_others = (inertias < LEAST_INERTIA) & (not fit.terms.are_efforts)
    return np.asarray(fit.windows.has_slid & (is_scattered | is_moved_by_others))


def _about_offset(fault: FoundFault) -> OpenQuestion:
    """A link's weight turns with its encoder's error, but also with an error in its centre of mass."""
    plain = fault.model_copy(update={"look_alikes": []})
    text = f"the arm's weight acts as if {plain}; that may be an encoder's offset or the model's masses"
    return OpenQuestion(text, WITH_THE_HAND, (fault.joint,) if fault.joint else ())


def _about_doubt(fault: FoundFault) -> OpenQuestion:
    if fault.kind == "encoder_offset":
        return _about_offset(fault)
    text = f"it may be that {fault}, but a healthy arm can differ from its model as much"
    return OpenQuestion(
        text, "compare with an earlier recording, with --baseline", (fault.joint,) if fault.joint else ()
    )


def _about_motion(fit: TorqueFit, is_judged: Array, is_movable: Array) -> list[OpenQuestion]:
    questions = []
    if joints := numbers_of(is_movable & ~fit.has_moved_enough):
        text = (
            f"{joint_words(joints)} moved too little to show friction, strength or a torque bias, "
            f"and {'are' if joints[1:] else 'is'} not judged"
        )
        questions.append(OpenQuestion(text, FAR_AND_BACK.format("each" if joints[1:] else "it"), joints))
    if joints := numbers_of(is_movable & fit.has_moved_enough & ~is_judged):
        text = f"the torques of {joint_words(joints)} fit no one model, as after a contact or a change"
        questions.append(OpenQuestion(text, IN_FREE_SPACE, joints))
    return questions


def _about_contact(fit: TorqueFit) -> list[OpenQuestion]:
    if fit.is_disturbed.sum() < LEAST_DISTURBED:
        return []
    start, end = fit.windows.starts[fit.is_disturbed][0], fit.windows.ends[fit.is_disturbed][-1]
    text = (
        f"between {start:.0f} and {end:.0f} s, some torques did not fit the rest and were left out: "
        "the arm may have touched or carried something, or changed"
    )
    return [OpenQuestion(text, IN_FREE_SPACE)]
