"""Noticing, with no force sensor, that the fingers stand on something."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS, ArmState

SINKING = 0.02  # m/s that the tips are told at least
SUNK, BLOCKED_SECONDS, LONGEST_GAP = 0.004, 0.7, 0.1  # m that they must then sink in so many s; and s
INSISTENCE, INSISTING = 0.06, (0.2, 0.45)  # m/s that they are told on top, over these s without sinking
STRAIGHTENING = 0.35, 0.55  # shares of its patience, over which the sideways motion fades
LIFTED = 0.002  # m
SERVO_LATENESS = 0.8  # s more, since the guard lets an arm with servos of its own gain speed only slowly
OVER_THE_BLOCK = 0.085  # m between the tips and the block, seen from above


class TouchWatch:
    """Notices fingers that are told to sink and do not.

    A policy may lean on the block. Anywhere else, the arm or the table is not where the model has it.
    """

    def __init__(self, is_servoed: bool) -> None:
        self._most_insistence = 0.0 if is_servoed else INSISTENCE  # a stiff servo would only overshoot
        self._patience = BLOCKED_SECONDS + SERVO_LATENESS * is_servoed
        self.problem: str | None = None  # stays, once there is one
        self._since = self._last = 0
        self._lowest = np.inf  # m. The guard lifts fingers that press, so it is their progress that counts.
        self._was_lifted = False

    @property
    def insistence(self) -> float:
        """m/s. A velocity loop's torque is too small at first for a loaded gear's friction at rest."""
        most = 0.0 if self._was_lifted else self._most_insistence
        return float(np.interp(self._waited, INSISTING, (0, most)))

    def steered(self, action: Array) -> Array:
        """Fingers that do not sink get only that to do, since a brisk sideways motion can hold them up."""
        if self.problem:
            return np.array([0, 0, 1.0])
        sideways = np.interp(self._waited / self._patience, STRAIGHTENING, (1, 0))
        return np.asarray(action * [sideways, sideways, 1])

    @property
    def _waited(self) -> float:
        return (self._last - self._since) / NANOSECONDS

    def take(self, state: ArmState, tips: Array, height: float, wanted_rise: float) -> None:
        """`tips` (3,) and their `height` above the table are in m, and the rise in m/s."""
        block = state.tracked
        may_lean = block is not None and np.linalg.norm((block.position - tips)[:2]) < OVER_THE_BLOCK
        is_blocked = wanted_rise < -SINKING and height > self._lowest - SUNK and not may_lean
        if not (is_blocked and 0 <= state.seconds_since(self._last) <= LONGEST_GAP):
            self._since, self._lowest, self._was_lifted = state.stamp, height, False
        self._was_lifted |= height > self._lowest + LIFTED
        self._last = state.stamp
        if state.seconds_since(self._since) > self._patience and not self.problem:
            self.problem = (
                f"the fingers have met something, {100 * height:.1f} cm above the table by the model. Clear "
                "the table and check table_height; if the arm is damaged, give a run of scout as self_model"
            )
