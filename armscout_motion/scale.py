"""What a task says of its arm: its size beside the Jaco's, and its model when healthy."""

import numpy as np

from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.tasks.recover import RecoverTask

JACO_GOAL_RADIUS = 0.05  # m


def arm_size(task: RecoverTask) -> float:
    return task.definition.goal_radius / JACO_GOAL_RADIUS


def healthy_model(task: RecoverTask) -> CalibratedModel:
    """The arm as its profile describes it, with no joint locked."""
    return CalibratedModel.nominal(task.arm.kinematics, task.links, np.ones_like(task.law.is_free))
