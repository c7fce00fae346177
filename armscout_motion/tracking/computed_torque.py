"""Smooth motions in joint space, and the torques that follow them."""

import math
from abc import ABC, abstractmethod

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.forward import Kinematics
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw

BANDWIDTH = 6.0  # rad/s, of the critically damped loop
INTEGRAL_RATE = 2.0  # 1/s
BREAKAWAY_RATE, BREAKAWAY_SPEED = 4.0, 0.02  # 1/s and rad/s: full friction is made up for at 5 mrad of error
SPEED_SHARE, TORQUE_SHARE = 0.75, 0.7  # of what a joint can do, that a motion plans to use
SHORTEST_RAMP, SHORTEST_BRAKING = 0.35, 0.1  # s
LAG = 0.05  # rad behind its reference, at which a joint makes the others wait
MODEL_PERIOD = 0.1  # s between looks at the mass matrix


class Motion(ABC):
    duration: float  # s
    end: Array  # (n,) rad
    allowed_lag = LAG

    @abstractmethod
    def at(self, seconds: float) -> tuple[Array, Array, Array]:
        """The angles, velocities and accelerations."""


class Braking(Motion):
    """The rest of another motion from its time `since`, with its clock slowing to a stop as a half cosine."""

    def __init__(self, motion: Motion, since: float, pace: float, duration: float) -> None:
        self._motion, self._since, self._pace, self.duration = motion, since, pace, duration
        self.allowed_lag = motion.allowed_lag
        self.end = self.at(duration)[0]

    def at(self, seconds: float) -> tuple[Array, Array, Array]:
        phase, frequency = math.pi * min(seconds / self.duration, 1), math.pi / self.duration
        clock = self._since + self._pace * (phase + math.sin(phase)) / (2 * frequency)
        pace, change = self._pace * (1 + math.cos(phase)) / 2, -self._pace * frequency * math.sin(phase) / 2
        angles, velocity, acceleration = self._motion.at(clock)
        return angles, pace * velocity, pace**2 * acceleration + change * velocity


class Leg(Motion):
    """Straight, from rest to rest. The speed rises and falls as a half cosine, so the torque never jumps."""

    def __init__(self, start: Array, end: Array, speeds: Array, accelerations: Array) -> None:
        self.start, self.end, self._way = start, end, end - start
        self._rate, self._ramp = map(float, _timing(np.abs(self._way), speeds, accelerations))
        self.duration = 1 / self._rate + self._ramp

    def at(self, seconds: float) -> tuple[Array, Array, Array]:
        seconds = min(max(seconds, 0.0), self.duration)
        is_late = seconds > self.duration / 2
        from_end = self.duration - seconds if is_late else seconds
        phase = math.pi * min(from_end / self._ramp, 1)
        share = self._rate * (from_end - (phase + math.sin(phase)) * self._ramp / (2 * math.pi))
        speed = self._rate * (1 - math.cos(phase)) / 2
        push = self._rate * math.pi * math.sin(phase) / (2 * self._ramp)
        share, push = (1 - share, -push) if is_late else (share, push)
        return self.start + share * self._way, speed * self._way, push * self._way


def _timing(distances: Array, speeds: Array, accelerations: Array) -> tuple[Array, Array]:
    """For ways (..., n): the top rate of the share of the way in 1/s, and the s that a ramp takes."""
    cruise = np.maximum((distances / speeds).max(axis=-1), SHORTEST_RAMP)
    inertia = (distances / accelerations).max(axis=-1) * np.pi / 2  # s², the ramp's time over the rate
    rate = 1 / np.maximum(cruise, np.sqrt(inertia))
    return rate, np.maximum(inertia * rate, SHORTEST_RAMP)


class ComputedTorqueController:
    """Computed torque with integral action, on the learned dynamics."""

    def __init__(self, law: SafetyLaw, nominal: Kinematics, model: CalibratedModel) -> None:
        self._law, self._nominal, self.model = law, nominal, model
        self._mass = nominal.mass_matrix(law.home)
        self._lever = np.zeros_like(law.home)
        self.stay(law.home)

    @property
    def is_moving(self) -> bool:
        return self._clock < self.leg.duration

    def stay(self, angles: Array) -> None:
        """Also forgets the past, so it suits the start of an episode."""
        self.leg: Motion = Leg(angles, angles, *self._capabilities())
        self._clock, self._looked = self.leg.duration, -np.inf
        self._last_seconds: float | None = None
        self._integral = np.zeros_like(angles)
        self.lag = np.zeros_like(angles)

    def go_to(self, angles: Array) -> None:
        """From the end of the last leg."""
        self.play(Leg(self.leg.end, angles, *self._capabilities()))

    def play(self, motion: Motion) -> None:
        """It must start at the present reference."""
        self.leg, self._clock = motion, 0.0

    def reference(self) -> tuple[Array, Array, Array]:
        return self.leg.at(self._clock)

    def brake(self, accelerations: Array) -> None:
        """On the present way, with each joint within its `accelerations` (n,)."""
        pace = self._pace()
        seconds = math.pi / 2 * np.abs(pace * self.reference()[1] / accelerations).max()
        self.play(Braking(self.leg, self._clock, pace, max(seconds, SHORTEST_BRAKING)))

    def seconds_to(self, poses: Array) -> Array:
        """(N,), from the end of the last leg to each of `poses` (N, n)."""
        rate, ramp = _timing(np.abs(poses - self.leg.end), *self._capabilities())
        return np.asarray(1 / rate + ramp)

    def command(self, state: ArmState) -> JointCommand:
        elapsed = 0.0 if self._last_seconds is None else min(state.seconds - self._last_seconds, 0.1)
        self._last_seconds = state.seconds
        if state.seconds - self._looked >= MODEL_PERIOD and (self.is_moving or self._looked == -np.inf):
            self._looked, self._mass = state.seconds, self._nominal.mass_matrix(state.position)
            self._lever = self.model.chain.lifts(state.position[None])[0]
        pace = self._pace()
        self._clock += pace * elapsed
        position, velocity, acceleration = self.reference()
        velocity = pace * velocity
        self.lag = lag = (position - state.position) * self.model.is_movable

        needs, limit = self.model.dynamics, self._law.envelope.max_torque
        pull = BANDWIDTH**2 * (lag + self._integral) + 2 * BANDWIDTH * (velocity - state.velocity)
        model_torque = self._mass @ ((pace**2 * acceleration + pull) * self.model.is_movable)
        sliding = np.clip((velocity + BREAKAWAY_RATE * lag) / BREAKAWAY_SPEED, -1, 1)
        request = needs.per_model_torque * (model_torque + self._nominal.stiffness * state.position)
        request += needs.dry * sliding + needs.holding(self._lever)
        request += needs.viscous * (velocity + BANDWIDTH * (lag + self._integral))  # for a well-damped joint
        may_integrate = (np.abs(request) < limit) & (np.abs(lag) < LAG)
        self._integral = np.clip(self._integral + INTEGRAL_RATE * elapsed * lag * may_integrate, -LAG, LAG)
        effort = np.clip(request, -limit, limit) * self.model.is_movable
        return JointCommand(position=position, velocity=velocity, effort=effort)

    def _pace(self) -> float:
        """How fast the motion's clock runs. It waits for a joint that lags."""
        return min(max(2 - float(np.abs(self.lag).max()) / self.leg.allowed_lag, 0.0), 1.0)

    def _capabilities(self) -> tuple[Array, Array]:
        """Each joint's speed and acceleration, with torque to spare for feedback."""
        needs, limit = self.model.dynamics, self._law.envelope.max_torque
        spare = np.maximum(limit - needs.dry - np.abs(needs.holding(self._lever)), 0.1 * limit)
        speeds = np.minimum(SPEED_SHARE * self._law.speed.most, TORQUE_SHARE * spare / (needs.viscous + 1e-9))
        spare = np.maximum(spare - needs.viscous * speeds / 2, 0.1 * limit)
        return speeds, TORQUE_SHARE * spare / (needs.per_model_torque * self._mass.diagonal())
