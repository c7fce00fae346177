"""What passes between a recovering controller and its cell, besides joint states and torques."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing
from armscout_core.errors import InputError
from armscout_core.robot.arm import Arm
from armscout_core.robot.joints import NANOSECONDS, ArmState, HandReading, MalformedMessage

OLDEST_VIEW = 2.0  # s between a tracker's stamp and the joint states', beyond which the clocks differ
LOST_TRACKER = 3.0  # s without a view, after which the reward serves instead
FARTHEST_HAND = 100.0  # m from the base; beyond it a reading is in other units


class PracticeLink:
    """The hand signal's readings and the practice goal, with the gripper's closure and the guard's speed."""

    def __init__(self, arm: Arm, publish_goal: Callable[[int, Array], None], *, lockstep: bool) -> None:
        """`publish_goal` takes a stamp and a practice goal."""
        self._arm, self._publish_goal, self._lockstep = arm, publish_goal, lockstep
        self._readings: dict[Sensing, deque[HandReading]] = {
            "reward": deque(maxlen=10),
            "tracker": deque(maxlen=10),
        }
        self._heard: dict[Sensing, int] = {}  # the stamp of the joint state with each one's last reading
        self._goal: Array | None = None
        self._now: int | None = None  # the last joint state's stamp
        self._first_stamp: int | None = None  # of the first joint state
        self.refusal = ""  # why the last message was of no use, if it was not
        self.pulse_seconds = 0.0  # that the guard's pulses have taken of the first practice
        self.speed_share = 1.0  # of each joint's top speed, that the guard allows
        self.closure: float | None = None  # of the gripper, from 0 for open to 1, once it has been heard

    def take_reward(self, stamp: int, buttons: Sequence[int]) -> None:
        """A switch or a script may stamp it with any clock or none, so in real time its arrival counts."""
        if not buttons or buttons[0] not in (0, 1):
            self._refuse("buttons[0] of at_goal must be 0 or 1")
        self._accept("reward", stamp if self._lockstep else 0, np.array([float(buttons[0]), 0.0, 0.0]))

    def take_view(self, stamp: int, frame: str, hand: Array) -> None:
        """Without a stamp, its arrival counts."""
        if frame not in (self._arm.base_frame, self._arm.profile.base_frame):
            self._refuse(f"tracked_hand is in the frame {frame!r}, not in '{self._arm.base_frame}'")
        try:
            self._arm.require_point(hand, frame)
        except InputError:
            self._refuse("tracked_hand is not finite")
        if np.abs(hand).max() > FARTHEST_HAND:
            self._refuse(f"tracked_hand is over {FARTHEST_HAND:g} m from the base; give it in metres")
        if stamp and self._now is not None and abs(self._now - stamp) > OLDEST_VIEW * NANOSECONDS:
            self._refuse("tracked_hand is stamped by another clock than the joint states")
        self._accept("tracker", stamp, hand)

    def newest_readings(self, state: ArmState) -> dict[Sensing, HandReading]:
        """Since the last call. In lock-step one from this very moment waits, since it may be overtaken."""
        self._now, newest = state.stamp, {}
        if self._first_stamp is None:
            self._first_stamp = state.stamp
        for sensing, readings in self._readings.items():
            while readings and not (self._lockstep and readings[0].stamp >= state.stamp):
                reading = readings.popleft()
                # A controller that had joined later would not have heard one from the first moment.
                if not self._lockstep or reading.stamp > self._first_stamp:
                    newest[sensing] = HandReading(reading.stamp or state.stamp, reading.values)
                    self._heard[sensing] = state.stamp
        return newest

    def best_signal(self, state: ArmState) -> Sensing | None:
        """The tracker while it is there, or else whichever was heard last. None if neither has been."""
        heard = self._heard
        if "tracker" in heard and state.seconds_since(heard["tracker"]) < LOST_TRACKER:
            return "tracker"
        return max(heard, key=heard.__getitem__, default=None)

    def note_gap(self) -> None:
        """Joint states have gone by unseen."""
        self._now = None
        if not self._lockstep:
            for readings in self._readings.values():
                readings.clear()

    def show_goal(self, stamp: int, goal: Array) -> None:
        if self._goal is None or not np.array_equal(goal, self._goal):
            self._goal = goal
            self._publish_goal(stamp, goal)

    def _accept(self, sensing: Sensing, stamp: int, values: Array) -> None:
        self.refusal = ""
        self._readings[sensing].append(HandReading(stamp, values))

    def _refuse(self, reason: str) -> None:
        self.refusal = reason
        raise MalformedMessage(reason)
