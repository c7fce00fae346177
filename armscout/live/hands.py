"""The estimated and the true hand, which come apart from the joint states that they are about."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState

SAME_MOMENT = 3_000_000  # ns between two stamps
KEPT = 30  # messages of each hand
FORGOTTEN = 1.5  # s after which a hand that is no longer published is no longer shown


class Hand(NamedTuple):
    """One message."""

    stamp: int  # ns
    position: Array  # (3,) m
    heard: float  # s on the steady clock
    covariance: Array | None = None  # (3, 3) m²


class HandTrack:
    """The latest messages about one hand."""

    def __init__(self) -> None:
        self._hands: deque[Hand] = deque(maxlen=KEPT)

    def take(self, hand: Hand) -> None:
        if np.isfinite(hand.position).all():
            self._hands.append(hand)

    def latest(self, now: float) -> Hand | None:
        return next(iter(self._fresh(now)), None)

    def carried_to(
        self, states: Sequence[ArmState], nominal: Callable[[Array], Array], now: float
    ) -> Array | None:
        """(3,) m at the last state. It keeps its offset from the `nominal` hand, which changes but slowly."""
        stamps = np.array([state.stamp for state in states])
        for hand in self._fresh(now):
            if (index := _same_moment(stamps, hand.stamp)) is not None:
                return np.asarray(
                    hand.position + nominal(states[-1].position) - nominal(states[index].position)
                )
        return None

    def distance_to(self, other: "HandTrack", now: float) -> float | None:
        """m, at the last moment for which both were heard. Any other would count the arm's motion too."""
        others = other._fresh(now)
        stamps = np.array([hand.stamp for hand in others])
        for hand in self._fresh(now):
            if (index := _same_moment(stamps, hand.stamp)) is not None:
                return float(np.linalg.norm(hand.position - others[index].position))
        return None

    def _fresh(self, now: float) -> list[Hand]:
        """The newest first."""
        return [hand for hand in reversed(self._hands) if now - hand.heard < FORGOTTEN]


def _same_moment(stamps: Array, stamp: int) -> int | None:
    gaps = np.abs(stamps - stamp)
    return int(gaps.argmin()) if len(gaps) and gaps.min() <= SAME_MOMENT else None
