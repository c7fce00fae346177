"""What a recording can hold. Times are in s, and everything is in the model's joints and directions."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from armscout_core.arrays import Array


@dataclass(frozen=True)
class Signal:
    seconds: Array  # (N,) rising
    values: Array  # (N, k)

    def __len__(self) -> int:
        return len(self.seconds)

    def at(self, seconds: Array) -> Array:
        """(len(seconds), k), by linear interpolation."""
        return np.column_stack([np.interp(seconds, self.seconds, column) for column in self.values.T])

    def between(self, start: float, end: float = np.inf) -> "Signal":
        rows = slice(*np.searchsorted(self.seconds, [start, end]))
        return Signal(self.seconds[rows], self.values[rows])

    def integral(self) -> "Signal":
        """Each value is held until the next."""
        areas = np.cumsum(self.values[:-1] * np.diff(self.seconds)[:, None], axis=0)
        return Signal(self.seconds, np.vstack([np.zeros_like(self.values[:1]), areas]))


@dataclass(frozen=True)
class Evidence:
    angles: Signal  # rad
    velocities: Array  # (N, n) rad/s, at the angles' times
    is_driven: Array  # (N,) false where the applied torques did not reach the motors
    applied: Signal | None = None  # N·m that the motors were told, on top of gravity compensation
    efforts: Signal | None = None  # N·m that were measured, with gravity
    hand: Signal | None = None  # x, y, z in m; then a quaternion's w, x, y, z, or NaN
    hand_problem: str | None = None  # why a hand that was recorded cannot be used
    practice_goals: Signal | None = None  # m
    rewards: Signal | None = None  # 1 or 0
    pulsed_reversed: tuple[int, ...] = ()  # joints from 1, that the guard's pulses found reversed

    def until(self, end: float) -> "Evidence":
        signals = {
            name: own.between(-np.inf, end) for name, own in vars(self).items() if isinstance(own, Signal)
        }
        count = len(signals["angles"])
        kept: dict[str, Any] = {name: own if len(own) > 1 else None for name, own in signals.items()}
        return replace(self, velocities=self.velocities[:count], is_driven=self.is_driven[:count], **kept)


class OpenQuestion(NamedTuple):
    """Something that a recording cannot tell."""

    text: str
    settled_by: str  # what to record next
    joints: tuple[int, ...] = ()  # by number from 1


def joint_words(numbers: tuple[int, ...]) -> str:
    """Such as "joints 1, 2 and 4"."""
    *others, last = map(str, numbers)
    return f"joints {', '.join(others)} and {last}" if others else f"joint {last}"


def numbers_of(is_meant: Array) -> tuple[int, ...]:
    return tuple((np.flatnonzero(is_meant) + 1).tolist())
