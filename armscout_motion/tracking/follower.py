"""What every controller of the joints shares: the motion that it follows, and that motion's clock."""

import math
from abc import ABC, abstractmethod

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from armscout_motion.tracking.motions import Braking, Motion, Setpoint, Standstill

SHORTEST_BRAKING = 0.1  # s
LARGE_LAG = 0.05  # rad
LEAST_PLAY = 0.002  # rad that a joint must turn to count as turning, clear of an encoder's noise
MODEL_PERIOD = 0.1  # s between looks at what changes only with the configuration


class MotionFollower(ABC):
    """Gives the commands that bring the joints onto a motion. It waits for a joint that lags."""

    motion: Motion

    def __init__(self, law: SafetyLaw, model: CalibratedModel) -> None:
        self._arm, self._is_free, self.model = law.arm, law.is_free, model
        self.stay(law.home)

    @property
    def is_moving(self) -> bool:
        return self._clock < self.motion.duration

    def stay(self, configuration: Array) -> None:
        """Also forgets the past, so it suits the start of an episode."""
        self.follow(Standstill(configuration), LARGE_LAG)
        self._looked = -np.inf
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
        """Once for each joint state."""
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
        return self._command(state, (position, velocity, pace**2 * acceleration), elapsed)

    @abstractmethod
    def _command(self, state: ArmState, setpoint: Setpoint, elapsed: float) -> JointCommand:
        """For the motors' `setpoint`, `elapsed` s after the last. It also sets `lag`."""

    def _look(self, state: ArmState) -> None:
        here = state.position[None]
        [self.free_play], self._looked = self.model.chain.lag(here, -np.ones_like(here)), state.seconds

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
