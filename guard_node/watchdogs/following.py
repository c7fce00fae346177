"""Whether an arm with servos of its own is where it was told to be.

A joint is a little late, so it may be at any angle that it was told in the last moments. Sag and slip move it
further, but only as the arm moves. So a joint that stands while its command goes on has met something, or has
seized.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.command import ServoResponse
from armscout_core.robot.joints import ArmState

LATENESS = 1.3, 0.05  # times the measured delay, and further s, for which an old command may still act
TOLERANCE, PLAY_SHARE = 0.012, 1.3  # rad; and times its measured play, by which a joint may be further off
LEAST_PLAY = 0.001  # rad that the check may overlook
COASTING_SECONDS = 0.5  # after a sudden stop, for which a joint may run on
FROZEN_SECONDS, FROZEN_ANGLE = 0.09, 0.005  # without any change of any angle; and rad beyond the play


class Slip(NamedTuple):
    """How far the gap between a command and its joint may change, and be ordinary."""

    own: float  # for each rad that the joint turns
    others: float  # for each rad that any joint turns
    steady: float  # rad/s
    most: float  # in all, as a multiple of the arm's greatest play, since a stiff arm hardly sags


class FollowingWatch:
    """Compares each joint state with the latest commands. Arrays are (n,), in rad."""

    def __init__(
        self, slip: Slip, response: ServoResponse, play: Array, command: Array, state: ArmState
    ) -> None:
        """The arm rests at `state` under `command`."""
        self._slip, self.play = slip, play
        self.lateness = LATENESS[0] * response.delay + LATENESS[1]  # s
        self.tolerance: Array = TOLERANCE + PLAY_SHARE * play
        self._told: deque[tuple[float, Array]] = deque([(state.seconds, command)])
        self._gap: Array = command - state.position
        self._most_gap = np.maximum(slip.most * (play.max() + LEAST_PLAY), np.abs(self._gap))
        self._changed = state  # the last one whose angles were new
        self._coasts_until = -np.inf
        self.excess = np.zeros_like(command)  # by which each joint is short of all those commands

    @property
    def approach(self) -> Array:
        """How the command has lately moved."""
        return np.asarray(self._told[-1][1] - self._told[0][1])

    def unwound(self, state: ArmState) -> Array:
        """The command that would keep the arm just there, pressing on nothing."""
        return np.asarray(state.position + self._gap)

    def is_frozen(self, state: ArmState) -> bool:
        is_same = state.seconds_since(self._changed.stamp) > FROZEN_SECONDS
        return is_same and bool((np.abs(self.excess) > PLAY_SHARE * self.play + FROZEN_ANGLE).any())

    def let_coast(self, state: ArmState) -> None:
        """The command has stopped at once, which no arm can."""
        self._coasts_until = state.seconds + COASTING_SECONDS

    def take(self, state: ArmState, command: Array, elapsed: float) -> None:
        """`command` is the last that was sent before `state`."""
        told, slip = self._told, self._slip
        told.append((state.seconds, command))
        while len(told) > 1 and told[1][0] <= state.seconds - self.lateness:
            told.popleft()
        if not np.array_equal(state.position, self._changed.position):
            self._changed = state
        commands, here = np.array([each for _, each in told]), self.unwound(state)
        speed, own = np.abs(state.velocity), 1.0 if state.seconds < self._coasts_until else slip.own
        excess = np.clip(here, commands.min(axis=0), commands.max(axis=0)) - here
        ordinary = elapsed * (own * speed + slip.others * speed.sum() + slip.steady)
        gap = np.clip(self._gap + np.clip(excess, -ordinary, ordinary), -self._most_gap, self._most_gap)
        self._gap, self.excess = gap, excess - (gap - self._gap)
