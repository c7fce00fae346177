"""The box for an arm that works close to the table, by a model that the guard does not have."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.profile import Safety
from armscout_core.safety.limits.box import BoxLimit


class CreepingBoxLimit(BoxLimit):
    """A box limit whose `inner` walls only slow the arm to `creep_speed`. It stops at the declared box.

    The guard's model may have the hand under the table while the true one is above it. So the floor lies
    below the table, and it is the low speed that limits the harm of a contact.
    """

    steepness = 2.5  # from so low a speed the arm can stop within a few cm

    def __init__(self, safety: Safety, inner: BoxLimit, creep_speed: float, model_error: float) -> None:
        self.low, self.high, self._creep_speed = (
            np.array(safety.box_low),
            np.array(safety.box_high),
            creep_speed,
        )
        if self.low[2] <= safety.table_height:
            self.low[2] = min(self.low[2], safety.table_height - model_error)
        points = 1 + len(safety.watched_bodies)
        self._bands = np.tile(inner.low - self.low, points), np.tile(self.high - inner.high, points)  # m

    def speeds(self, near: Array, far: Array, approach_rate: float) -> tuple[Array, Array]:
        def allowed(gap: Array, band: Array) -> Array:
            creeping = np.minimum(self.steepness * approach_rate * gap, self._creep_speed)
            return np.asarray(np.maximum(approach_rate * (gap - band), creeping))

        return allowed(near, self._bands[0]), allowed(far, self._bands[1])
