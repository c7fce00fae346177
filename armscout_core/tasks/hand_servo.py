"""From a wanted hand velocity to joint torques that can be held for a whole decision."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.batch import ArmPose
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw

POSTURE_RATE = 3.0  # 1/s at which the spare freedom returns to home
DAMPING = 0.02  # m, of the least squares


class HandServo:
    def __init__(
        self, law: SafetyLaw, rate: float, turn_weight: float, turn_rate: float, home: Array, is_free: Array
    ) -> None:
        """`rate` is the decisions' in Hz. The hand turns back to its attitude at `turn_rate` 1/s.

        `turn_weight` is the m of position that a rad of attitude is worth.
        """
        kinematics, self._law = law.arm.kinematics, law
        self._turn_weight, self._turn_rate, self._home, self._is_free = turn_weight, turn_rate, home, is_free
        self._damping = kinematics.damping
        self._stiffness = kinematics.stiffness
        # One implicit Euler step: (M·rate + D)(v' - v) = τ - Dv - Kq, with M as at home.
        self._impedance = rate * kinematics.mass_matrix(law.home) + np.diag(self._damping)

    def joint_velocity(self, hand_velocity: Array, state: ArmState, pose: ArmPose) -> Array:
        """Damped least squares, over any leading shape. The hand keeps its attitude."""
        turn = pose.turn
        tilt = (turn[..., [2, 0, 1], [1, 2, 0]] - turn[..., [1, 2, 0], [2, 0, 1]]) / 2
        jacobian = np.concatenate([pose.jacobians[..., 0, :, :], self._turn_weight * pose.axes], axis=-2)
        twist = np.concatenate([hand_velocity, -self._turn_weight * self._turn_rate * tilt], axis=-1)
        posture = POSTURE_RATE * (self._home - state.position) * self._is_free
        wanted = _least_squares(jacobian, twist, posture, self._is_free)
        # A joint near its limit does what it may, and the others make up for it.
        allowed = np.clip(wanted, *self._law.allowed_velocities(state.position))
        held = allowed != wanted
        if (again := held.any(axis=-1)).any():
            start, free = np.where(held, allowed, posture)[again], (self._is_free & ~held)[again]
            wanted[again] = _least_squares(jacobian[again], twist[again], start, free)
        return wanted

    def torque(self, wanted: Array, state: ArmState) -> Array:
        """Reaches the joint velocities `wanted` by the next decision."""
        torque = (wanted - state.velocity) @ self._impedance + self._damping * state.velocity
        return np.asarray((torque + self._stiffness * state.position) * self._is_free)


def _least_squares(jacobian: Array, twist: Array, start: Array, free: Array) -> Array:
    """The joint velocities nearest to `start` that give `twist`, changing the `free` joints only."""
    usable = jacobian * free[..., None, :]
    transposed = np.ascontiguousarray(usable.swapaxes(-1, -2))
    missing = twist[..., None] - jacobian @ start[..., None]
    change = transposed @ np.linalg.solve(usable @ transposed + DAMPING**2 * np.eye(6), missing)
    return np.asarray(start + change[..., 0])
