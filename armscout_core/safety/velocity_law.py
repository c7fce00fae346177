"""The safety law for an arm that follows angles or velocities by its own servos."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LimitRelaxation

RISE_SECONDS = 0.35  # from rest to a joint's top speed, at least
BRAKING = 2.0  # times that acceleration, at which a joint may slow


def top_acceleration(law: SafetyLaw) -> Array:
    """(n,) rad/s²."""
    return np.asarray(law.arm.top_speed / RISE_SECONDS)


def braked(law: SafetyLaw, velocity: Array, elapsed: float) -> Array:
    """What is left of `velocity` (n,) after so many s of braking on a straight line."""
    seconds = np.abs(velocity / (BRAKING * top_acceleration(law))).max()
    return velocity * (1 - elapsed / seconds if seconds > elapsed else 0.0)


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
    step = top_acceleration(law) * elapsed
    floor = np.maximum(previous - BRAKING * step, np.minimum(previous, 0) - step)
    ceiling = np.minimum(previous + BRAKING * step, np.maximum(previous, 0) + step)
    low, high = np.clip(law.allowed_velocities(position, relaxation), floor, ceiling)
    shapes = law.shapes.gaps(position, law.stopping_angles(previous)) if len(law.shapes.shapes) else None
    walls = law.walls(*law.arm.watched_points(position), shapes, relaxation)
    low, high, velocity = low[None], high[None], np.clip(request, low, high)[None]
    mobility = np.diag(law.is_free * 1.0)
    velocity = walls.push_back(velocity, low, high, np.zeros_like(velocity), mobility)
    # Where no joint is left to make up for another, they all slow alike.
    return np.asarray(np.clip(velocity * walls.share_allowed(velocity)[:, None], floor, ceiling)[0])
