"""The goals that reach a controller, one at a time from a person or as a noisy stream from a camera."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from armscout_core.arrays import Array

STREAM_GAP = 0.5  # s between goals, up to which they are a stream
SAME_PLACE = 0.4  # of a goal's tolerance, within which a stream's goals are readings of one place


class Fate(Enum):
    """WAITING → UNDER_WAY → REACHED or MISSED. An open goal can also be REPLACED or DROPPED."""

    WAITING = auto()
    UNDER_WAY = auto()
    REACHED = auto()  # and held
    MISSED = auto()
    REPLACED = auto()  # by a newer goal
    DROPPED = auto()  # because the arm was stopped, or lost a joint


@dataclass(eq=False)
class Goal:
    place: Array  # (3,) m in the base frame, as it was first given
    tolerance: float  # m
    fate: Fate = Fate.WAITING

    def __post_init__(self) -> None:
        self.reading = self.place  # the last that a stream gave for it

    @property
    def is_open(self) -> bool:
        """Whether the arm is still to approach it, or holds it."""
        return self.fate in (Fate.WAITING, Fate.UNDER_WAY, Fate.REACHED)

    def settle(self, fate: Fate) -> None:
        """A goal that has been given up stays so."""
        if self.is_open:
            self.fate = fate

    def is_repeated_by(self, place: Array, *, in_stream: bool) -> bool:
        distance = np.hypot.reduce(place - self.place)  # which cannot overflow
        return bool(distance <= (SAME_PLACE * self.tolerance if in_stream else 0.0))


class GoalQueue:
    """The goal that is being served, and at most one that waits."""

    def __init__(self) -> None:
        self._newest: Goal | None = None
        self._last_served: Goal | None = None
        self._heard = -np.inf

    @property
    def waiting(self) -> Goal | None:
        return self._newest if self._newest and self._newest.fate is Fate.WAITING else None

    @property
    def served(self) -> Goal | None:
        """Being approached, or held."""
        return self._last_served if self._last_served and self._last_served.is_open else None

    def absorb(self, place: Array, now: float) -> bool:
        """Returns True if `place` only repeats the waiting or the served goal. `now` is in s."""
        in_stream = 0 <= now - self._heard <= STREAM_GAP
        self._heard = now
        for goal in (self.waiting, self.served):
            if goal and goal.is_repeated_by(place, in_stream=in_stream):
                goal.reading = place
                if goal is self.served:  # whatever came in between is taken back
                    _settle(self.waiting, Fate.REPLACED)
                return True
        return False

    def add(self, goal: Goal) -> None:
        _settle(self.waiting, Fate.REPLACED)
        self._newest = goal

    def serve_next(self) -> Goal:
        goal = self.waiting
        assert goal
        _settle(self.served, Fate.REPLACED)
        goal.settle(Fate.UNDER_WAY)
        self._last_served = goal
        return goal

    def drop_served(self) -> None:
        _settle(self.served, Fate.DROPPED)

    def drop_waiting(self) -> Goal | None:
        """Returns the one that was dropped."""
        goal = self.waiting
        _settle(goal, Fate.DROPPED)
        return goal


def _settle(goal: Goal | None, fate: Fate) -> None:
    if goal:
        goal.settle(fate)
