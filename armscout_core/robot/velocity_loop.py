"""The joint velocity loop, which each servo uses with gains of its own."""

import numpy as np

from armscout_core.arrays import Array

SLIDING_SPEED = 0.02  # rad/s of wanted velocity, from which all of a joint's friction is made up for


class VelocityLoop:
    """Torques that take the joints from the velocities v to the wanted u in about 1 / bandwidth s.

    It is one implicit Euler step of the arm's dynamics, and so is stable however damped a joint is:
    τ = (bandwidth · M + D)(u − v) + Dv + Kq + F sign(u). Joint arrays are (..., n).
    """

    def __init__(
        self, inertia: Array, bandwidth: float, damping: Array, *, stiffness: Array | None = None
    ) -> None:
        """M (n, n) is in kg·m² and the bandwidth in 1/s. D and K (n,) are in N·m per rad/s, and per rad."""
        self.gain: Array = bandwidth * inertia + np.diag(damping)  # (n, n) N·m per rad/s
        self._gain_columns = np.ascontiguousarray(self.gain.T)
        self._damping, self._stiffness = damping, stiffness

    def torque(self, wanted: Array, position: Array, velocity: Array, friction: Array | None = None) -> Array:
        """N·m, within no limit. `friction` is F, in N·m."""
        torque: Array = (wanted - velocity) @ self._gain_columns + self._damping * velocity
        if self._stiffness is not None:
            torque += self._stiffness * position
        if friction is not None:
            torque += friction * np.clip(wanted / SLIDING_SPEED, -1, 1)
        return torque
