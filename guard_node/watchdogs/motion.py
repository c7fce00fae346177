"""Whether a physical arm moves as the torques say it should."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.control.stalls import has_moved
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import RANGE_MARGIN
from armscout_core.tasks.arm_task import ArmTask

SPEED_MARGIN = 0.25  # of a joint's top speed, beyond which something else than the law moves it
SURE_PUSH = 0.25  # of a joint's torque limit, above its breakaway torque
RIGID_SECONDS = 0.6


class MotionWatch:
    def __init__(self, task: ArmTask, breakaway: Array) -> None:
        """`breakaway` (n,) N·m is infinite for a joint that is known not to move."""
        self._task, limit = task, np.array(task.definition.max_torque)
        self._watched = np.isfinite(breakaway) & (task.limits.torque > 0)
        self._sure_push = np.minimum(breakaway + SURE_PUSH * limit, 0.95 * limit)
        self._too_fast = task.limits.speed + SPEED_MARGIN * task.profile.per_joint("max_speed")
        self._anchor: Array | None = None
        self._pushed = np.zeros_like(limit)  # s of pushing on each joint since any joint moved

    def runaway(self, arm: ArmState) -> str:
        limits, names = self._task.limits, self._task.profile.joint_names
        beyond = np.maximum(limits.lower - arm.position, arm.position - limits.upper)
        for joint in np.flatnonzero((np.abs(arm.velocity) > self._too_fast) | (beyond > RANGE_MARGIN)):
            where = f"{arm.position[joint]:.2f} rad at {arm.velocity[joint]:.2f} rad/s"
            return f"{names[joint]} ran away, to {where}; it was pushed, or it turns against its torque"
        return ""

    def rigidity(self, arm: ArmState, torque: Array, elapsed: float) -> str:
        """`torque` acted for the `elapsed` s before `arm`. One joint that stalls alone has seized."""
        if self._anchor is None or has_moved(arm, self._anchor).any():
            self._anchor, self._pushed = arm.position, np.zeros_like(self._pushed)
        self._pushed += elapsed * (self._watched & (np.abs(torque) > self._sure_push))
        if (self._pushed > RIGID_SECONDS).sum() >= (2 if self._watched.sum() > 1 else 1):
            return "no joint answers its torque: the arm is not in torque mode, or its states are frozen"
        return ""
