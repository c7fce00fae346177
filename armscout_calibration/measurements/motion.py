"""A recorded motion as arrays. Times are in s, and everything is in the model's joints and directions."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from armscout_calibration.measurements.measurement import Measurement
from armscout_core.arrays import Array


@dataclass(frozen=True)
class Signal:
    """N samples of k numbers over time."""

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

    def thinned(self, most: int) -> "Signal":
        """At most so many samples, evenly spread."""
        step = len(self) // most + 1
        return Signal(self.seconds[::step], self.values[::step])

    def integral(self) -> "Signal":
        """Each value is held until the next."""
        areas = np.cumsum(self.values[:-1] * np.diff(self.seconds)[:, None], axis=0)
        return Signal(self.seconds, np.vstack([np.zeros_like(self.values[:1]), areas]))


@dataclass(frozen=True)
class RecordedMotion:
    """N states of an arm with n joints, and the signals that were recorded beside them."""

    angles: Signal  # rad
    velocities: Array  # (N, n) rad/s, at the angles' times
    is_driven: Array  # (N,) false where the applied torques did not reach the motors
    applied: Signal | None = None  # N·m that the motors were told, on top of gravity compensation
    efforts: Signal | None = None  # N·m that were measured, with gravity
    efforts_problem: str | None = None  # why there are none
    commands: Signal | None = None  # rad that a position controller was told
    hand: Signal | None = None  # x, y, z in m; then a quaternion's w, x, y, z, or NaN
    hand_problem: str | None = None  # why a hand that was recorded cannot be used
    is_hand_in_base: bool = True  # or else in the tracker's own frame, whose pose is not known
    practice_goals: Signal | None = None  # m
    rewards: Signal | None = None  # 1 or 0
    touches: tuple[Measurement, ...] = ()  # of its last practice
    pulsed_reversed: tuple[int, ...] = ()  # joints from 1, that the guard's pulses found reversed

    def until(self, end: float) -> "RecordedMotion":
        signals = {
            name: own.between(-np.inf, end) for name, own in vars(self).items() if isinstance(own, Signal)
        }
        count = len(signals["angles"])
        kept: dict[str, Any] = {name: own if len(own) > 1 else None for name, own in signals.items()}
        return replace(self, velocities=self.velocities[:count], is_driven=self.is_driven[:count], **kept)
