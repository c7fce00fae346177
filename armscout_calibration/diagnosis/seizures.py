"""Joints that stood still in a recording, against their reference or a push that no healthy one resists."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from armscout_calibration.diagnosis.following import STILL, Following, following
from armscout_calibration.diagnosis.holding import friction_beyond_model, holding_torques
from armscout_calibration.diagnosis.questions import OpenQuestion, joint_words, numbers_of
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.measurements.motion import RecordedMotion, Signal
from armscout_core.arrays import Array
from armscout_core.tasks.recover import RecoverTask

STILL_SECONDS = 1.0  # at least. A joint that turns round stands still for less.
TREMBLING = 0.04  # rad/s. A joint that is pushed to and fro may answer and yet get nowhere.
OTHERS_MOVE = 0.05  # rad that another joint must travel meanwhile, or the arm may not have been listening
HARD_FRICTIONS, HARD_SHARE = 2.8, 0.9  # a hard push: so many times the model's friction, or of the limit
LEAST_SHARE = 0.4  # of the limit, for a model with little friction
STICTION = 1.3  # times its friction, that a joint at rest can hold on top of its load
PUSH_SECONDS = 0.1
LASTING = 1.0  # s of hard pushes that are worth a question
MOST_HARD = 1000  # moments of one joint's hard pushes that are weighed against its load
PUSHED = "stood still under a hard push"


def find_seized(
    task: RecoverTask, motion: RecordedMotion, pushes: Signal | None, fit: TorqueFit | None = None
) -> tuple[Array, list[OpenQuestion]]:
    """The angle (n,) at which each joint was stuck by the end, or NaN. `pushes` are without gravity.

    A position reference decides where it can, and else the pushes do. `fit` gives the arm's real friction
    and loads. Without it, they are taken to be the model's.
    """
    count, questions = len(task.home), []
    by_reference, by_pushes, is_idle, is_halted = np.zeros((4, count), bool)
    stands_at = np.full(count, np.nan)
    for joint in task.law.free:
        rest = motion.angles.between(_still_since(motion, joint))
        if np.ptp(rest.seconds) < STILL_SECONDS:
            continue
        stands_at[joint], since, answer = np.median(rest.values[:, joint]), rest.seconds[0], Following.CLOSE
        if motion.commands:
            ends = task.arm.profile.joints[joint].range
            answer = following(motion.angles, motion.commands, joint, since, ends)
        if np.ptp(rest.values, axis=0).max() < OTHERS_MOVE:
            is_halted[joint] = answer in (Following.SEIZED, Following.BLOCKED)
            continue
        by_reference[joint] = answer is Following.SEIZED
        is_idle[joint] = answer is Following.IDLE and np.ptp(motion.angles.values[:, joint]) < OTHERS_MOVE
        if answer in (Following.SEIZED, Following.IDLE):
            continue
        seconds = _hard_seconds(task, motion, pushes.between(since), joint, fit) if pushes else [0.0]
        by_pushes[joint] = min(seconds) > 0
        if not by_pushes[joint] and (answer is Following.BLOCKED or max(seconds) > LASTING):
            how = "did not follow its reference" if answer is Following.BLOCKED else PUSHED
            text = f"joint {joint + 1} {how} one way: it has seized, or was blocked"
            questions.append(OpenQuestion(text, "turn it the other way", (joint + 1,)))
    joints = numbers_of(by_pushes)
    if len(joints) > 1 and fit and fit.gravity_scale is not None:  # efforts show an outside load too
        text = f"{joint_words(joints)} stood still under large efforts: they have seized, or held a load"
        questions.append(OpenQuestion(text, "turn each both ways, in free space", joints))
        by_pushes[:] = False
    if joints := numbers_of(is_halted):
        text = f"{joint_words(joints)} did not follow the reference, but the whole arm may have been stopped"
        questions.append(OpenQuestion(text, "move another joint at the same time", joints))
    if (joints := numbers_of(is_idle)) and not fit:  # a fit says which joints moved too little
        text = f"the reference kept {joint_words(joints)} still, so a seizure there would go unseen"
        questions.append(OpenQuestion(text, "turn each joint both ways", joints))
    return np.where(by_reference | by_pushes, stands_at, np.nan), questions


def _still_since(motion: RecordedMotion, joint: int) -> float:
    own, speeds = motion.angles.values[:, joint], uniform_filter1d(motion.velocities[:, joint], 3)
    moved = np.flatnonzero((np.abs(own - own[-1]) > STILL) | (np.abs(speeds) > TREMBLING))
    return float(motion.angles.seconds[min(moved[-1] + 1, len(own) - 1) if len(moved) else 0])


def _hard_seconds(
    task: RecoverTask, motion: RecordedMotion, pushes: Signal, joint: int, fit: TorqueFit | None
) -> list[float]:
    """For how long the joint was pushed each way by more than it takes to hold it still."""
    limit, modelled = task.law.envelope.max_torque[joint], task.arm.kinematics.friction[joint]
    further = friction_beyond_model(task, fit, joint) if fit else 0.0
    if len(pushes) < 2:
        return [0.0, 0.0]
    hard = np.clip(HARD_FRICTIONS * modelled, LEAST_SHARE * limit, HARD_SHARE * limit)
    period = float(np.median(np.diff(pushes.seconds)))
    lasting = uniform_filter1d(pushes.values[:, joint], max(round(PUSH_SECONDS / period), 1), mode="constant")
    seconds = []
    for way in (1, -1):
        rows = np.flatnonzero(way * lasting > hard + HARD_FRICTIONS * further)
        step = len(rows) // MOST_HARD + 1
        rows = rows[::step]
        if fit and len(rows):
            load, margin = holding_torques(task, motion, fit, joint, pushes.seconds[rows])
            rows = rows[way * (lasting[rows] - load) > STICTION * (modelled + further) + margin]
        seconds.append(len(rows) * step * period)
    return seconds
