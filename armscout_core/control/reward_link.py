"""A reward from the world, such as a switch's, on the joint states' clock."""

from collections import deque

import numpy as np

from armscout_core.config.run_config import RunConfig
from armscout_core.robot.joints import NANOSECONDS

THRESHOLD = 0.5  # of a reading, from which the goal counts as reached
REMEMBERED = 60 * NANOSECONDS  # longer than a step can wait for its readings


class RewardLink:
    """The readings of `reward_topic`, and whether they can be learned from.

    A reading has the stamp of the first joint state after its arrival, so its sender needs no clock.
    """

    def __init__(self, topic: str, config: RunConfig) -> None:
        self.topic, self._timeout = topic, config.reward_topic_timeout
        self._latency_ns = round(config.reward_topic_latency * NANOSECONDS)
        self.problem = ""  # why the arm is held, for a person
        self.is_on = False  # by the last reading
        self._arrived: list[bool] = []
        self._refusal, self._has_new_refusal = "", False
        self._rewarded: deque[int] = deque()  # the stamps of the readings that were on
        self._now: int | None = None
        self._heard: int | None = None  # the stamp of the last reading
        self._began = self._refused = 0
        self._off_due: int | None = None  # from when a reading that is still on is stuck

    @property
    def is_usable(self) -> bool:
        return self._heard is not None and not self.problem

    def take(self, value: float) -> None:
        if not np.isfinite(value):
            self.refuse("is not finite")
        elif not 0 <= value <= 1:
            self.refuse("is outside 0 to 1")
        else:
            self._arrived = [any(self._arrived), value >= THRESHOLD]  # any that was on, and the last

    def refuse(self, reason: str) -> None:
        """It holds the arm until the timeout has passed, so that a flickering fault does not jerk it."""
        self._refusal, self._has_new_refusal = reason, True

    def advance(self, stamp: int) -> None:
        """Call with each joint state's."""
        if self._now is None or stamp < self._now:  # the first, or the clock was reset
            self._began, self._refused, self._heard, self._off_due = stamp, stamp, None, None
            self._rewarded.clear()
        self._now = stamp
        if self._arrived:
            self._rewarded += [stamp] * any(self._arrived)
            self._heard, self.is_on, self._arrived = stamp, self._arrived[-1], []
        while self._rewarded and stamp - self._rewarded[0] > REMEMBERED:
            self._rewarded.popleft()
        if self._has_new_refusal:
            self._refused, self._has_new_refusal = stamp, False
        elif self._has_timed_out(self._refused):
            self._refusal = ""
        if not self.is_on:
            self._off_due = None
        self.problem = f"the reward on {self.topic} {reason}" if (reason := self._fault()) else ""

    def expect_off(self) -> None:
        """The arm is at an episode's start, where nothing is rewarded."""
        if self._off_due is None and self._now is not None:
            self._off_due = self._now + self._latency_ns

    def reward(self, start: int, end: int) -> bool | None:
        """Whether the step between these stamps reached the goal. None until its readings have come."""
        if any(start < stamp - self._latency_ns <= end for stamp in self._rewarded):
            return True
        return False if self._heard is not None and self._heard >= end + self._latency_ns else None

    def _fault(self) -> str:
        if self._refusal:
            return self._refusal
        if self._has_timed_out(self._began if self._heard is None else self._heard):
            return f"is silent: it must come every {self._timeout:g} s at least, also while it is 0"
        if self._off_due is not None and self._has_timed_out(self._off_due):
            return "is stuck: it is still on, with the arm at its start"
        return ""

    def _has_timed_out(self, since: int) -> bool:
        return self._now is not None and self._now - since > self._timeout * NANOSECONDS
