"""The safety law: the nearest torque to a request that keeps the arm within its limits."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from armscout_core.arrays import Array

WALL_PASSES = 4  # a corner has three walls, and a clipped joint can need one more pass


@dataclass(frozen=True)
class SafetyLimits:
    torque: Array  # (n,) N·m; zero for a locked joint
    torque_rate: Array  # (n,) N·m/s
    speed: Array  # (n,) rad/s
    lower: Array  # (n,) rad
    upper: Array  # (n,) rad
    gain: Array  # (n,) N·m per rad/s
    approach_rate: float  # 1/s
    box_low: Array  # (3,) m; its floor is the table, and the clearance is already taken off
    box_high: Array  # (3,) m

    def as_json(self) -> dict[str, Any]:
        return {f.name: np.round(getattr(self, f.name), 6).tolist() for f in fields(self)}


def safe_torque(
    limits: SafetyLimits,
    request: Array,
    *,
    position: Array,
    velocity: Array,
    points: Array,
    jacobians: Array,
    previous: Array,
    elapsed: float,
) -> Array:
    """Limits `request`, for one arm or for any leading batch shape.

    A torque τ steers a joint towards the velocity u = v + τ / gain. The law keeps u under the top
    speed, and under `approach_rate` × distance towards each joint limit and each wall. The limits on
    torque and torque rate hold exactly, and win over the others.

    Joint arrays are (..., n), `points` (..., P, 3) and `jacobians` (..., P, 3, n). `previous` is the
    torque of `elapsed` seconds ago.
    """
    slowest = np.clip(limits.approach_rate * (limits.lower - position), -limits.speed, limits.speed)
    fastest = np.clip(limits.approach_rate * (limits.upper - position), -limits.speed, limits.speed)
    change = limits.torque_rate * elapsed
    floor = np.clip(previous - change, -limits.torque, limits.torque)
    ceiling = np.clip(previous + change, -limits.torque, limits.torque)
    low = np.clip(limits.gain * (slowest - velocity), floor, ceiling)
    high = np.clip(limits.gain * (fastest - velocity), floor, ceiling)
    torque = np.clip(np.where(np.isfinite(request), request, 0.0), low, high)

    # One row per point and wall: the point's speed towards that wall per unit of joint velocity.
    batch, joints = position.shape[:-1], position.shape[-1]
    towards = np.concatenate([jacobians, -jacobians], axis=-2).reshape(*batch, -1, joints)
    distance = np.concatenate([limits.box_high - points, points - limits.box_low], axis=-1)
    allowed = limits.approach_rate * distance.reshape(*batch, -1)
    for _ in range(WALL_PASSES):
        excess = (towards @ (velocity + torque / limits.gain)[..., None])[..., 0] - allowed
        if (excess <= 1e-9).all():
            break
        # Push the worst point back from its wall, with the joints that have torque to spare.
        spare = np.where(towards > 0, (torque > low)[..., None, :], (torque < high)[..., None, :])
        pushes = towards * spare
        authority = (pushes**2 / limits.gain).sum(axis=-1)
        excess = np.where(authority > 1e-9, np.maximum(excess, 0.0), 0.0)
        worst = np.arange(excess.shape[-1]) == excess.argmax(axis=-1)[..., None]
        force = worst * excess / np.maximum(authority, 1e-9)  # N
        torque = np.clip(torque - (force[..., None] * pushes).sum(axis=-2), low, high)
    return np.asarray(torque)


def servo_torque(limits: SafetyLimits, target: Array, position: Array, velocity: Array) -> Array:
    """A request that moves to the joint angles `target` and holds them."""
    wanted = np.clip(limits.approach_rate * (target - position), -limits.speed, limits.speed)
    return np.asarray(np.clip(limits.gain * (wanted - velocity), -limits.torque, limits.torque))
