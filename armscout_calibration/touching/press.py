"""How fast a joint may bring the hand down, for a touch to stay gentle. Levers are (..., n) in m/rad."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.safety.law import SafetyLaw

TOP_SPEED, SERVO_TOP_SPEED = 0.05, 0.02  # m/s of the hand
LEAST_SPEED = 0.013  # m/s by torques, under which friction that sticks would pass for a touch
SPEED_SHARE = 0.25  # of a joint's top speed
SHORTFALL = 0.0012  # m that a stop must cost, clear of the encoders' noise
# By torques:
MOST_PRESS, BRISK_PRESS = 28.0, 15.0  # N that a joint's whole torque may give at the hand; and at full speed
STOPPING = 0.04  # s in which that force could stop the hand
GUARDED_STOPPING = 0.028  # s in which a joint's torque could. The guard takes more for a collision.
# By angles or velocities, where a joint is taken to be as stiff as a servo of this bandwidth makes it:
BANDWIDTH = 25.0  # rad/s
NOTICING = 0.15  # s in which a servo is told to go on after a touch
SERVO_PRESS, FELT_PRESS, MOST_FELT_PRESS = 15.0, 8.0, 11.0  # N: by then; and when the shortfall shows
LEAST_SHORTFALL, MOST_LAG = 0.0008, 0.012  # m; and rad, beyond which the guard would stop the arm


class PressLimits:
    """For the joints of one arm."""

    def __init__(self, law: SafetyLaw, top_speed: float | None) -> None:
        self._is_servoed, self._torques = law.arm.is_servoed, law.envelope.max_torque
        self._top_speed = top_speed or (SERVO_TOP_SPEED if self._is_servoed else TOP_SPEED)
        self._inertia, self._top_rates = law.response.inertia, SPEED_SHARE * law.speed.most
        self.least_speed = 0.0 if self._is_servoed else min(LEAST_SPEED, self._top_speed)
        self._stiffness = BANDWIDTH**2 * self._inertia  # N·m per rad

    @property
    def least_levers(self) -> Array:
        """(n,). A shorter one presses too hard."""
        if self._is_servoed:
            return np.asarray(np.sqrt(self._stiffness * LEAST_SHORTFALL / MOST_FELT_PRESS))
        return np.asarray(self._torques / MOST_PRESS)

    def speeds(self, levers: Array) -> Array:
        """m/s of the hand, if each joint were the one to turn."""
        if self._is_servoed:
            rates = SERVO_PRESS * levers / (self._stiffness * NOTICING)
        else:
            rates = (
                np.minimum(GUARDED_STOPPING * self._torques, STOPPING * BRISK_PRESS * levers) / self._inertia
            )
        return np.asarray(np.minimum(self._top_speed, levers * np.minimum(rates, self._top_rates)))

    def shortfalls(self, levers: Array) -> Array:
        """m by which the hand must fall behind. A soft servo gets more, since it sticks and slips."""
        if not self._is_servoed:
            return np.full_like(levers, SHORTFALL)
        felt = np.minimum(FELT_PRESS * levers**2 / self._stiffness, MOST_LAG * np.abs(levers))
        return np.asarray(np.maximum(felt, LEAST_SHORTFALL))
