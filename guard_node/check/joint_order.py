"""Stopping an arm that has taken its first angles for other joints', or for degrees.

Every plain stop would be read as wrongly. But which way each joint sets off shows how the driver reads an
array, and the right arrangement of the starting angles then brings the arm back.
"""

from itertools import permutations

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.hardware import Driver
from armscout_core.robot.joints import ArmState
from guard_node.check import remedies

MOVED, NEAR = 0.008, 0.03  # rad that show a joint's way, and within which its target does not
ROUND_SECONDS, MOST_SECONDS = 0.15, 2.0  # for a new command to show; and in all
MOST_JOINTS = 7  # beyond which there are too many orders to try


class OrderSearch:
    """Keeps the readings of an array that explain the motion best. Angles here are the driver's own."""

    def __init__(self, start: ArmState, driver: Driver, knows_order: bool) -> None:
        count = len(start.position)
        self._start, self._signs = start, np.array(driver.angle_signs or 1.0)
        orders = (
            [tuple(range(count))] if knows_order or count > MOST_JOINTS else [*permutations(range(count))]
        )
        # Each reading: the slot that each joint obeys, and the rad in a unit. The first is the right one.
        self._slots = np.array([orders[0], *orders])
        self._units = np.insert(np.ones(len(orders)), 1, np.radians(1))
        self._misses, self._best = np.zeros(len(self._units)), 0
        self._home = self._sent = self._since = self._raw(start)
        self._due = 0.0  # s since the start

    def is_over(self, state: ArmState) -> bool:
        seconds = state.seconds_since(self._start.stamp)
        is_back = np.abs(state.position - self._start.position).max() < NEAR
        return seconds > MOST_SECONDS or (
            self._due > 0 and (is_back or (not self._best and seconds > self._due))
        )

    def command(self, state: ArmState) -> Array:
        """As the guard's angles (n,), which its link turns into the driver's."""
        seconds, here = state.seconds_since(self._start.stamp), self._raw(state)
        if seconds < self._due - ROUND_SECONDS / 3:
            self._since = here  # it is still answering the command before
        elif seconds >= self._due:
            gaps, turned = self._sent[self._slots] * self._units[:, None] - self._since, here - self._since
            is_wrong = np.where(np.abs(turned) > MOVED, gaps * turned < MOVED**2, np.abs(gaps) > NEAR)
            self._misses += is_wrong.sum(axis=1)
            self._best, self._due = int(self._misses.argmin()), seconds + ROUND_SECONDS
            if self._misses[self._best] >= self._misses[0] - 1:  # one joint may have been bumped
                self._best = 0
            self._sent = self._home[np.argsort(self._slots[self._best])] / self._units[self._best]
        return np.asarray(self._signs * self._sent - self._start.turns)

    def found(self, names: list[str]) -> str:
        """Empty if no other reading explains the motion."""
        if self._units[self._best] != 1:
            return f"the driver takes degrees. {remedies.OTHER_UNITS}"
        order = ", ".join(names[joint] for joint in np.argsort(self._slots[self._best]))
        seen = f"the controller seems to take its joints as {order}"
        return f"{seen}. {remedies.JOINT_ORDER}" if self._best else ""

    def _raw(self, state: ArmState) -> Array:
        return np.asarray(self._signs * (state.position + self._start.turns))
