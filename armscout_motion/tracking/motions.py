"""References for the joints over time. `TimedPath` is one too."""

import math
from typing import Protocol

import numpy as np

from armscout_core.arrays import Array

Setpoint = tuple[Array, Array, Array]  # the angles, velocities and accelerations (n,)


class Motion(Protocol):
    """What a controller can follow."""

    duration: float  # s
    end: Array  # (n,) rad

    def at(self, seconds: float) -> Setpoint: ...


class Standstill:
    """Stays at one configuration."""

    def __init__(self, configuration: Array) -> None:
        self.duration, self.end = 0.0, configuration

    def at(self, seconds: float) -> Setpoint:
        return self.end, np.zeros_like(self.end), np.zeros_like(self.end)


class Braking:
    """The rest of another motion from its time `since`, with its clock slowing to a stop as a half cosine."""

    def __init__(self, motion: Motion, since: float, pace: float, duration: float) -> None:
        self._motion, self._since, self._pace, self.duration = motion, since, pace, duration
        self.end = self.at(duration)[0]

    def at(self, seconds: float) -> Setpoint:
        phase, frequency = math.pi * min(seconds / self.duration, 1), math.pi / self.duration
        clock = self._since + self._pace * (phase + math.sin(phase)) / (2 * frequency)
        pace, change = self._pace * (1 + math.cos(phase)) / 2, -self._pace * frequency * math.sin(phase) / 2
        angles, velocity, acceleration = self._motion.at(clock)
        return angles, pace * velocity, pace**2 * acceleration + change * velocity


class VelocityRamp:
    """Accelerates for `ramp_seconds`, and then keeps its velocity, so that a brake has a line to stop on."""

    def __init__(self, angles: Array, velocity: Array, acceleration: Array, ramp_seconds: float) -> None:
        self.duration, self.end = np.inf, angles
        self._velocity, self._acceleration, self._ramp = velocity, acceleration, ramp_seconds

    def at(self, seconds: float) -> Setpoint:
        ramped = min(seconds, self._ramp)
        angles = self.end + self._velocity * seconds + self._acceleration * ramped * (seconds - ramped / 2)
        return angles, self._velocity + self._acceleration * ramped, self._acceleration * (seconds <= ramped)
