"""The safety law for an arm that follows angles or velocities by its own servos."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LimitRelaxation

RISE_SECONDS = 0.2, 0.5  # from rest to a joint's top speed: for a strong motor, and for a weak one
TORQUE_SHARE = 0.3  # of a motor's, that may go to speeding it up
BRAKING = 1.5  # times that acceleration, at which a joint may slow


def top_acceleration(law: SafetyLaw) -> Array:
    """(n,) rad/s². The model only chooses within safe bounds, so its torques and inertias may be guesses."""
    by_model, top_speed = TORQUE_SHARE * law.arm.peak_torque / law.response.inertia, law.arm.top_speed
    return np.asarray(np.clip(by_model, top_speed / RISE_SECONDS[1], top_speed / RISE_SECONDS[0]))


def next_velocities(previous: Array, step: Array) -> tuple[Array, Array]:
    """The least and the greatest (n,) after `previous`, if each joint may speed up by `step`."""
    floor = np.maximum(previous - BRAKING * step, np.minimum(previous, 0) - step)
    return floor, np.minimum(previous + BRAKING * step, np.maximum(previous, 0) + step)


def limit_velocity(
    law: SafetyLaw,
    request: Array,
    position: Array,
    previous: Array,
    elapsed: float,
    relaxation: LimitRelaxation | None = None,
) -> Array:
    """The nearest velocities to `request` that keep the law's limits on speed, range, box and shapes.

    Arrays are (n,), in rad and rad/s. `previous` is the velocity of `elapsed` s ago.
    """
    floor, ceiling = next_velocities(previous, top_acceleration(law) * elapsed)
    low, high = np.clip(law.allowed_velocities(position, relaxation), floor, ceiling)
    shapes = law.shapes.gaps(position, law.stopping_angles(previous)) if len(law.shapes.shapes) else None
    walls = law.walls(*law.arm.watched_points(position), shapes, relaxation)
    # All joints change speed alike, or the hand would swerve.
    change = law.speed.clip(request) - previous
    room = np.where(change > 0, ceiling - previous, previous - floor)
    request = (
        previous
        + change * np.divide(room, np.abs(change), out=np.ones_like(room), where=np.abs(change) > room).min()
    )
    low, high, velocity = low[None], high[None], np.clip(request, low, high)[None]
    mobility = np.diag(law.is_free * 1.0)
    velocity = walls.push_back(velocity, low, high, np.zeros_like(velocity), mobility)
    # Where no joint is left to make up for another, they all slow alike.
    return np.asarray(np.clip(velocity * walls.share_allowed(velocity)[:, None], floor, ceiling)[0])
