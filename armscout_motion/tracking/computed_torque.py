"""The commands that make the joints follow a motion."""

import math

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.velocity_loop import SLIDING_SPEED
from armscout_core.safety.law import SafetyLaw
from armscout_motion.tracking.motions import Braking, Motion, Setpoint, Standstill

BANDWIDTH = 6.0  # rad/s, of the critically damped loop
INTEGRAL_RATE = 2.0  # 1/s
BREAKAWAY_RATE = 4.0  # 1/s, so that all of a joint's friction is made up for at 5 mrad of error
SHORTEST_BRAKING = 0.1  # s
LARGE_LAG = 0.05  # rad, which bounds the integral, and beyond which that rests
DEAD_BAND, FADING_RATE = 0.0005, 3.0  # rad from a standstill within which the integral fades, and 1/s
LEAST_PLAY = 0.002  # rad that a joint must turn to count as turning, clear of an encoder's noise
MODEL_PERIOD = 0.1  # s between looks at what changes only with the configuration


class ComputedTorqueController:
    """Computed torque with integral action, on the calibrated dynamics. It waits for a joint that lags."""

    motion: Motion

    def __init__(self, law: SafetyLaw, model: CalibratedModel) -> None:
        self._torque_limit, self._is_free, self.model = law.envelope.max_torque, law.is_free, model
        # A joint that is too light for its gains beats its friction by the integral alone.
        self._is_light = law.stiction.most > 0
        self._most_integral = LARGE_LAG + law.stiction.most / (BANDWIDTH**2 * law.response.inertia)
        self.stay(law.home)

    @property
    def is_moving(self) -> bool:
        return self._clock < self.motion.duration

    def stay(self, configuration: Array) -> None:
        """Also forgets the past, so it suits the start of an episode."""
        self.follow(Standstill(configuration), LARGE_LAG)
        self._looked, self._integral = -np.inf, np.zeros_like(configuration)
        self._last_seconds: float | None = None
        self.lag = np.zeros_like(configuration)  # (n,) rad behind the reference
        self.free_play = np.zeros_like(configuration)  # (n,) rad either way, that gravity does not take up
        self._last_position, self._directions = configuration, np.zeros_like(configuration)

    def follow(self, motion: Motion, allowed_lag: float, *, by_encoders: bool = False) -> None:
        """It must start at the present reference. Its clock slows for a joint beyond `allowed_lag` rad.

        Each motor leads by its free play, so that the links follow the motion, unless it is `by_encoders`.
        """
        self.motion, self.allowed_lag, self._clock, self._by_encoders = motion, allowed_lag, 0.0, by_encoders

    def turned(self, directions: Array, turns: Array) -> Array:
        """Where the motors stand in their play, from -1 to 1 (n,), after further `turns` (n,) in rad."""
        return np.asarray((directions + turns / np.maximum(self.free_play, LEAST_PLAY)).clip(-1, 1))

    def reference(self) -> Setpoint:
        return self.motion.at(self._clock)

    def brake(self, accelerations: Array) -> None:
        """On the present path, with each joint within its `accelerations` (n,)."""
        if self.is_moving and not isinstance(self.motion, Braking):
            pace = self._pace()
            seconds = math.pi / 2 * np.abs(pace * self.reference()[1] / accelerations).max()
            self.follow(
                Braking(self.motion, self._clock, pace, max(seconds, SHORTEST_BRAKING)), self.allowed_lag
            )

    def command(self, state: ArmState) -> JointCommand:
        """The reference's angles and velocities, and the torques that bring the arm onto them."""
        elapsed = 0.0 if self._last_seconds is None else min(state.seconds - self._last_seconds, 0.1)
        self._last_seconds = state.seconds
        if state.seconds - self._looked >= MODEL_PERIOD and (self.is_moving or self._looked == -np.inf):
            self._look(state)
        pace = self._pace()
        self._clock += pace * elapsed
        position, velocity, acceleration = self.reference()
        crossed = self._cross_play(position)
        position = position + self.free_play * self._directions
        velocity = pace * velocity + (crossed / elapsed if elapsed > 0 else 0.0)
        # A joint that must not move is still held: one that is too weak to lift its load would fall.
        lag = (position - state.position) * self._is_free
        self.lag = lag * self.model.is_movable

        needs, limit = self.model.dynamics, self._torque_limit
        pull = BANDWIDTH**2 * (lag + self._integral) + 2 * BANDWIDTH * (velocity - state.velocity)
        request = self._mass @ ((pace**2 * acceleration + pull) * self._is_free) + self._holding
        sliding = np.clip((velocity + BREAKAWAY_RATE * lag) / SLIDING_SPEED, -1, 1)
        request += needs.friction(velocity, self._loads) * sliding
        request += needs.mass_scale * self.model.chain.links.stiffness * state.position
        request += needs.viscous * (velocity + BANDWIDTH * (lag + self._integral))  # for a well-damped joint
        is_at_rest = np.abs(velocity) < BREAKAWAY_RATE * DEAD_BAND
        is_stuck = self._is_light & (np.abs(state.velocity) < SLIDING_SPEED)
        may_integrate = (np.abs(request) < limit) & ((np.abs(lag) < LARGE_LAG) | is_stuck)
        integral = self._integral + INTEGRAL_RATE * elapsed * lag * may_integrate
        # What has freed a joint that stuck would push it past its goal, and back again for ever.
        is_spent = is_at_rest & (lag * np.sign(integral) < DEAD_BAND)
        integral *= np.exp(-FADING_RATE * elapsed * is_spent)
        self._integral = np.clip(integral, -self._most_integral, self._most_integral)
        effort = np.clip(request, -limit, limit) * self._is_free
        return JointCommand(position=position, velocity=velocity, effort=effort)

    def _look(self, state: ArmState) -> None:
        chain, needs, here = self.model.chain, self.model.dynamics, state.position[None]
        [self._holding], [self._loads] = needs.statics(chain, here)
        [self._mass], [self.free_play] = (
            needs.mass_matrices(chain, here),
            chain.lag(here, -np.ones_like(here)),
        )
        self._looked = state.seconds

    def _cross_play(self, position: Array) -> Array:
        """The reference has come to `position`. Returns the rad (n,) that the motors must go beyond that."""
        turns, self._last_position = position - self._last_position, position
        if self._by_encoders:  # any lead fades as the joint turns
            turns = -self._directions * np.minimum(np.abs(turns), LEAST_PLAY)
        before, self._directions = self._directions, self.turned(self._directions, turns)
        return np.asarray(self.free_play * (self._directions - before))

    def _pace(self) -> float:
        """How fast the motion's clock runs."""
        return min(max(2 - float(np.abs(self.lag).max()) / self.allowed_lag, 0.0), 1.0)
