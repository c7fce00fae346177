"""The torques that make the joints follow a motion."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.velocity_loop import SLIDING_SPEED
from armscout_core.safety.law import SafetyLaw
from armscout_motion.tracking.follower import LARGE_LAG, MotionFollower
from armscout_motion.tracking.motions import Setpoint

BANDWIDTH = 6.0  # rad/s, of the critically damped loop
INTEGRAL_RATE = 2.0  # 1/s. `LARGE_LAG` bounds the integral, and beyond it that rests.
BREAKAWAY_RATE = 4.0  # 1/s, so that all of a joint's friction is made up for at 5 mrad of error
DEAD_BAND, FADING_RATE = 0.0005, 3.0  # rad from a standstill within which the integral fades, and 1/s


class ComputedTorqueController(MotionFollower):
    """Computed torque with integral action, on the calibrated dynamics."""

    def __init__(self, law: SafetyLaw, model: CalibratedModel) -> None:
        super().__init__(law, model)
        self._torque_limit = law.envelope.max_torque
        # A joint that is too light for its gains beats its friction by the integral alone.
        self._is_light = law.stiction.most > 0
        self._most_integral = LARGE_LAG + law.stiction.most / (BANDWIDTH**2 * law.response.inertia)

    def stay(self, configuration: Array) -> None:
        super().stay(configuration)
        self._integral = np.zeros_like(configuration)

    def _command(self, state: ArmState, setpoint: Setpoint, elapsed: float) -> JointCommand:
        position, velocity, acceleration = setpoint
        # A joint that must not move is still held: one that is too weak to lift its load would fall.
        lag = (position - state.position) * self._is_free
        self.lag = lag * self.model.is_movable

        needs, limit = self.model.dynamics, self._torque_limit
        pull = BANDWIDTH**2 * (lag + self._integral) + 2 * BANDWIDTH * (velocity - state.velocity)
        request = self._mass @ ((acceleration + pull) * self._is_free) + self._holding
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
        return JointCommand(effort=np.clip(request, -limit, limit) * self._is_free)

    def _look(self, state: ArmState) -> None:
        super()._look(state)
        chain, needs, here = self.model.chain, self.model.dynamics, state.position[None]
        [self._holding], [self._loads] = needs.statics(chain, here)
        [self._mass] = needs.mass_matrices(chain, here)
