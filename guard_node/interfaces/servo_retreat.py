"""Backing an arm with servos of its own away from where a joint stopped following. Arrays are (n,) in rad."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.robot.stillness import MOVING
from guard_node.states import Mode, Verdict
from guard_node.watchdogs.following import COASTING_SECONDS, FollowingWatch
from guard_node.watchdogs.joint_states import is_moving

RETREAT_ANGLE, GAVE_WAY = 0.02, 0.004  # beyond its play that a joint is told to go back, and that it must
LEAST_APPROACH = 0.015  # that counts as a whole motion towards the contact


class ServoRetreat:
    """A short motion to `target`, which also shows whether the joint has seized."""

    def __init__(self, state: ArmState, joint: int, following: FollowingWatch, upwards: Array | None) -> None:
        """It goes the way that the arm came, unless the joints' directions `upwards` are given."""
        self.joint, self._start, self._lateness = joint, state, following.lateness
        self._unwound, approach = following.unwound(state), following.approach
        away = -np.clip(approach / max(abs(approach[joint]), LEAST_APPROACH), -1, 1)
        away[joint] = -np.sign(following.excess[joint])
        away = away if upwards is None else upwards / np.abs(upwards).max()
        self.target = self._unwound + away * (RETREAT_ANGLE + following.play[joint])
        # Another joint was moving, so the driver itself was at work.
        self.had_company = bool((np.abs(np.delete(state.velocity, joint)) > MOVING).any())
        self.is_given_up = False
        self._arrived: ArmState | None = None  # when the command did

    def is_over(self, state: ArmState, command: Array) -> bool:
        """Takes each joint state."""
        if self._arrived is None and np.allclose(command, self.target, atol=GAVE_WAY / 4, rtol=0):
            self._arrived = state
        patience = self._lateness + COASTING_SECONDS * is_moving(state)
        return self._arrived is not None and state.seconds_since(self._arrived.stamp) >= patience

    def has_moved(self, state: ArmState) -> Array:
        return np.asarray(np.abs(state.position - self._start.position) > GAVE_WAY)

    def give_up(self) -> None:
        """It goes on, until the joint is no longer pulled at."""
        self.target[self.joint], self._arrived, self.is_given_up = self._unwound[self.joint], None, True

    def verdict(self, names: list[str]) -> Verdict:
        seen = (
            f"{names[self.joint]} does not follow its command at {self._start.position[self.joint]:.2f} rad"
        )
        others = "" if self.had_company else ", or the driver has stopped"
        return Verdict(Mode.HOLDING, f"{seen}: it has met something or has seized{others}")
