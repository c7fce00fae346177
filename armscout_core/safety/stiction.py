"""The torque that the law puts down to friction, in a joint that is too light for its gain to beat that."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array

ENOUGH = 0.4  # of its top speed. A gain that gives a joint's whole torque for this wish needs no allowance.
KEPT = 0.9  # of the torque under which a joint stands. All of it would leave no damping.
FADED = 0.5  # of its top speed, from which a joint gets none


@dataclass(frozen=True)
class StictionAllowance:
    """A joint that is still slow under the last torque has lost most of that to friction and its load.

    The law judges only the rest. Arrays are (..., n), in N·m and rad/s.
    """

    most: Array
    fading_speed: Array

    @classmethod
    def of(cls, max_torque: Array, gain: Array, top_speed: Array, speed_share: float) -> "StictionAllowance":
        return cls(np.maximum(max_torque - ENOUGH * gain * top_speed, 0), FADED * speed_share * top_speed)

    def torque(self, previous: Array, velocity: Array) -> Array:
        share = KEPT * np.maximum(1 - np.abs(velocity) / self.fading_speed, 0)
        return np.asarray(share * np.clip(previous, -self.most, self.most))

    def steady_speed(self, allowed: Array, needed: Array, gain: Array) -> Array:
        """Of a joint that needs so much torque, where the law allows a frictionless one that speed."""
        plain, excused = allowed - needed / gain, KEPT * np.minimum(needed, self.most) / gain
        return np.asarray(np.maximum(plain, (plain + excused) / (1 + excused / self.fading_speed)))
