"""Whether a physical arm moves as the torques say it should."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.robot.stillness import has_moved
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.joint_range import RANGE_MARGIN

SPEED_MARGIN = 0.25  # of a joint's top speed, beyond which something else than the law moves it
SURE_PUSH = 0.25  # of a joint's torque limit, above its breakaway torque
RIGID_SECONDS = 0.6


class MotionWatch:
    """Finds a joint that runs away, and an arm that no longer answers torques."""

    def __init__(self, law: SafetyLaw, breakaway: Array) -> None:
        """`breakaway` (n,) N·m is infinite for a joint that is known not to move."""
        self._law, limit = law, law.envelope.max_torque
        self._watched = np.isfinite(breakaway) & law.is_free
        self._sure_push = np.minimum(breakaway + SURE_PUSH * limit, 0.95 * limit)
        self._too_fast = law.speed.most + SPEED_MARGIN * law.arm.top_speed
        self._anchor: Array | None = None
        self._pushed = np.zeros_like(limit)  # s of pushing on each joint since any joint moved

    def runaway(self, state: ArmState) -> str:
        names = self._law.arm.joint_names
        is_too_fast = np.abs(state.velocity) > self._too_fast
        is_out_of_range = self._law.range.excess(state.position) > RANGE_MARGIN
        for joint in np.flatnonzero(is_too_fast | is_out_of_range):
            where = f"{state.position[joint]:.2f} rad at {state.velocity[joint]:.2f} rad/s"
            return f"{names[joint]} ran away, to {where}; it was pushed, or it turns against its torque"
        return ""

    def rigidity(self, state: ArmState, torque: Array, elapsed: float) -> str:
        """`torque` acted for the `elapsed` s before `state`. One joint that stalls alone has seized."""
        if self._anchor is None or has_moved(state, self._anchor).any():
            self._anchor, self._pushed = state.position, np.zeros_like(self._pushed)
        is_pushed = self._watched & (np.abs(torque) > self._sure_push)
        self._pushed[is_pushed] += elapsed
        witnesses_needed = 2 if self._watched.sum() > 1 else 1
        if (self._pushed > RIGID_SECONDS).sum() >= witnesses_needed:
            return "no joint answers its torque: the arm is not in torque mode, or its states are frozen"
        return ""
