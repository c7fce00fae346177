"""Joints that stood still in a recording although they were pushed."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from armscout_core.arrays import Array
from armscout_core.tasks.recover import RecoverTask
from emuq_node.scout.recorded.evidence import Evidence, OpenQuestion, Signal

STILL = 0.01  # rad
TREMBLING = 0.04  # rad/s. A joint that is pushed to and fro may answer and yet get nowhere.
OTHERS_MOVE = 0.05  # rad that another joint must travel meanwhile, or the arm may not have been listening
HARD_FRICTIONS, HARD_SHARE = 2.8, 0.9  # a hard push: so many times the model's friction, or of the limit
LEAST_SHARE = 0.4  # of the limit, for a model with little friction
PUSH_SECONDS = 0.1


def find_seized(task: RecoverTask, evidence: Evidence, pushes: Signal) -> tuple[Array, list[OpenQuestion]]:
    """The angle (n,) at which each joint was stuck by the end, or NaN. `pushes` are without gravity."""
    angles, limits = evidence.angles, task.law.envelope.max_torque
    hard = np.clip(HARD_FRICTIONS * task.arm.kinematics.friction, LEAST_SHARE * limits, HARD_SHARE * limits)
    seized_at, questions = np.full(len(limits), np.nan), []
    span = max(round(PUSH_SECONDS / float(np.median(np.diff(pushes.seconds)))), 1)
    for joint in task.law.free:
        own = angles.values[:, joint]
        speeds = np.abs(uniform_filter1d(evidence.velocities[:, joint], 3))
        moved = np.flatnonzero((np.abs(own - own[-1]) > STILL) | (speeds > TREMBLING))
        since = angles.seconds[min(moved[-1] + 1, len(own) - 1) if len(moved) else 0]
        if np.ptp(angles.between(since).values, axis=0).max() < OTHERS_MOVE:
            continue
        lasting = uniform_filter1d(pushes.between(since).values[:, joint], span, mode="constant")
        ways = int((lasting > hard[joint]).any()) + int((lasting < -hard[joint]).any())
        if ways == 2:
            seized_at[joint] = np.median(angles.between(since).values[:, joint])
        elif ways == 1 and (np.abs(lasting) > hard[joint]).sum() > 10 * span:
            text = f"joint {joint + 1} stood still under a hard push one way: it has seized, or was blocked"
            questions.append(OpenQuestion(text, "turn it the other way", (joint + 1,)))
    return seized_at, questions
