"""How fast an arm with servos of its own can move: as the guard lets it, whatever its masses."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.velocity_law import top_acceleration
from armscout_motion.timing.dynamic_limits import DynamicLimits, PathLimits, Scaling
from armscout_motion.validity.checker import Clearances

SPEED_SHARE, ACCELERATION_SHARE = 0.9, 0.7  # of the guard's. The rest is for corrections.


class ServoLimits(DynamicLimits):
    """Limits on the joints' speeds and accelerations alone."""

    def __init__(
        self, model: CalibratedModel, law: SafetyLaw, scale: float, scaling: Scaling, pace: float
    ) -> None:
        """`pace` is the share of its commanded speed that the arm has."""
        super().__init__(model, law, scale, scaling)
        self._share = SPEED_SHARE * scaling.speed * pace
        self.speeds = self._share * law.speed.most
        self.accelerations = ACCELERATION_SHARE * scaling.torque * pace * top_acceleration(law)

    def at(self, configuration: Array) -> tuple[Array, Array, Array]:
        return self.speeds, self.accelerations, self.accelerations

    def along(
        self, configurations: Array, slopes: Array, bends: Array, near: Clearances | None
    ) -> PathLimits:
        slowest, fastest = self._law.allowed_velocities(configurations)
        speeds = self._share * np.where(slopes > 0, fastest, -slowest)
        top_rates = self._top_rates(self._at_least_slow(speeds), slopes, np.zeros_like(slopes), near)
        most = np.broadcast_to(self.accelerations, slopes.shape)
        return PathLimits(top_rates, slopes, bends, -most, most)
