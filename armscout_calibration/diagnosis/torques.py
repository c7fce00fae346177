"""What fitted torques say of the joints, and what they leave open."""

import numpy as np

from armscout_calibration.diagnosis.dynamics import diagnose_dynamics
from armscout_calibration.diagnosis.efforts import within_reach_of_efforts
from armscout_calibration.diagnosis.joints import resistances
from armscout_calibration.diagnosis.questions import OpenQuestion, joint_words, numbers_of
from armscout_calibration.estimation.dynamics import INERTIA, LOAD
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis, FoundFault
from armscout_core.tasks.recover import RecoverTask

MOST_SCATTER = 0.03  # of the torque limit, beyond which a joint fits no one model
LEAST_INERTIA = 0.12  # of the model's, under which the applied torques did not cause the motion
MOST_DISTURBED = 0.3  # of the windows with motion
LEAST_DISTURBED = 6  # windows that are worth a word
LOADS = "torque_bias", "payload"
STRETCHES, UNSTEADY = 8, 0.3  # a load is unsteady if it differs by that share between so many stretches
IN_FREE_SPACE = "move both ways in free space, with nothing in the hand"
FAR_AND_BACK = "turn {} by 45° and back a few times, in free space"


def judged_joints(task: RecoverTask, fit: TorqueFit) -> Array:
    """(n,). A contact loads several joints, so if several fit badly, none is judged."""
    is_unfit = _is_unfit(task, fit)
    moving = fit.windows.is_sliding.any(axis=1)
    is_spoilt = is_unfit.sum() >= 2 or (fit.is_disturbed & moving).sum() > MOST_DISTURBED * moving.sum()
    return np.asarray(fit.has_moved_enough & ~is_unfit & (not is_spoilt))


def diagnose_torques(
    task: RecoverTask, fit: TorqueFit, is_movable: Array, *, knows_geometry: bool
) -> tuple[Diagnosis, list[OpenQuestion]]:
    is_judged = judged_joints(task, fit) & is_movable
    found = diagnose_dynamics(fit.dynamics, task.law.envelope.max_torque, resistances(task), is_judged)
    questions = [*_about_motion(fit, is_judged, is_movable & fit.is_measured), *_about_contact(fit)]
    if not all(_is_steady(fit, fault) for fault in found.faults):
        found.faults = [fault for fault in found.faults if fault.kind not in LOADS]
        text = "a load on the joints came or went: the arm may have touched or carried something"
        questions.append(OpenQuestion(text, IN_FREE_SPACE))
    if fit.gravity_scale is not None:
        found, own_questions = within_reach_of_efforts(found, fit, knows_geometry=knows_geometry)
        questions += own_questions
    for fault in (each for each in found.faults if each.look_alikes and each.joint):
        text = f"a weak motor and friction look alike in joint {fault.joint}"
        harder = "start and stop that joint more sharply, since friction does not grow with acceleration"
        questions.append(OpenQuestion(text, harder, (fault.joint or 0,)))
    return found, questions


def _is_steady(fit: TorqueFit, fault: FoundFault) -> bool:
    """A fit to a passing contact is wrong one way while it lasts, and the other way for the rest."""
    if fault.kind not in LOADS:
        return True
    if fault.joint:
        own = np.eye(len(fit.scatter))[fault.joint - 1] * np.ones_like(fit.seen)
    else:
        own = fit.windows.terms[..., LOAD]
    own = fault.size * own * fit.is_used / fit.scatter
    misfits = (fit.seen - fit.expected) / fit.scatter
    stretches = np.array_split(np.flatnonzero(own.any(axis=1)), STRETCHES)
    shares = [(misfits[rows] * own[rows]).sum() / (own[rows] ** 2).sum() for rows in stretches if len(rows)]
    return bool(np.ptp(shares) < UNSTEADY)


def _is_unfit(task: RecoverTask, fit: TorqueFit) -> Array:
    weakness = np.maximum(fit.dynamics.mean[:, INERTIA], 1)  # which magnifies the noise too
    is_scattered = fit.scatter > MOST_SCATTER * weakness * task.law.envelope.max_torque
    is_moved_by_others = (fit.dynamics.mean[:, INERTIA] < LEAST_INERTIA) & (fit.gravity_scale is None)
    return np.asarray(fit.windows.has_slid & (is_scattered | is_moved_by_others))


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
