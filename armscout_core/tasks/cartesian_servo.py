"""From a wanted velocity of the hand to the joints' velocities."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics import differential_ik
from armscout_core.kinematics.chain import KinematicState
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw

POSTURE_RATE = 3.0  # 1/s at which the null space returns to home
DAMPING = 0.02  # m, of the least squares


class CartesianServo:
    """Moves the hand while it keeps the orientation that it has at `home`, within the law's joint limits."""

    def __init__(
        self, law: SafetyLaw, turn_weight: float, turn_rate: float, home: Array, is_free: Array
    ) -> None:
        """A rad of orientation is worth `turn_weight` m. The hand turns back at `turn_rate` 1/s."""
        self._law, self._home, self._is_free = law, home, is_free
        self._turn_weight, self._turn_rate = turn_weight, turn_rate

    def joint_velocity(self, hand_velocity: Array, state: ArmState, kinematic: KinematicState) -> Array:
        """(..., n) rad/s for (..., 3) m/s."""
        jacobian, twist, homeward = self._aims(hand_velocity, state, kinematic)
        bounds = self._law.allowed_velocities(state.position)
        return differential_ik.solve_saturating(jacobian, twist, DAMPING, homeward, self._is_free, bounds)

    def within(
        self, bounds: tuple[Array, Array], hand_velocity: Array, state: ArmState, kinematic: KinematicState
    ) -> Array:
        """The same for one arm, exactly within these least and greatest velocities."""
        jacobian, twist, homeward = self._aims(hand_velocity, state, kinematic)
        low, high = (each * self._is_free for each in bounds)
        return differential_ik.solve_bounded(jacobian, twist, DAMPING, homeward, (low, high))

    def _aims(
        self, hand_velocity: Array, state: ArmState, kinematic: KinematicState
    ) -> tuple[Array, Array, Array]:
        """The Jacobian, the twist that it should give, and the velocities that lead home."""
        turn = kinematic.turn
        tilt = (turn[..., [2, 0, 1], [1, 2, 0]] - turn[..., [1, 2, 0], [2, 0, 1]]) / 2
        jacobian = np.concatenate(
            [kinematic.jacobians[..., 0, :, :], self._turn_weight * kinematic.axes], axis=-2
        )
        twist = np.concatenate([hand_velocity, -self._turn_weight * self._turn_rate * tilt], axis=-1)
        return jacobian, twist, POSTURE_RATE * (self._home - state.position) * self._is_free
