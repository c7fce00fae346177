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
    damping: Array  # (n,) N·m per rad/s that keep a joint moving
    mobility: Array  # (n, n) rad/s per N·m: the inverse of the gains, with the coupling between joints
    approach_rate: float  # 1/s
    servo_rate: float  # 1/s: a servo's speed per unit of error
    box_low: Array  # (3,) m; its floor is the table, and the clearance is already taken off
    box_high: Array  # (3,) m

    def as_json(self) -> dict[str, Any]:
        return {f.name: np.round(getattr(self, f.name), 6).tolist() for f in fields(self)}


def allowed_velocities(limits: SafetyLimits, position: Array) -> tuple[Array, Array]:
    """The least and the greatest, under the top speed and slowing towards each joint limit."""
    ends = (limits.approach_rate * (end - position) for end in (limits.lower, limits.upper))
    slowest, fastest = (np.clip(end, -limits.speed, limits.speed) for end in ends)
    return slowest, fastest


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
    gaps: tuple[Array, Array] | None = None,
) -> Array:
    """Limits `request`, for one arm or for any leading batch shape.

    A torque τ steers a joint towards the velocity u = v + (τ - damping·v) / gain. The law keeps u
    under the top speed, and under `approach_rate` × distance towards each joint limit and each wall.
    The limits on torque and torque rate hold exactly, and win over the others.

    Joint arrays are (..., n), `points` (..., P, 3) and `jacobians` (..., P, 3, n). `previous` is the
    torque of `elapsed` seconds ago. `gaps` are further distances to keep positive, (..., G), with their
    Jacobians (..., G, n).
    """
    slowest, fastest = allowed_velocities(limits, position)
    change = limits.torque_rate * elapsed
    floor = np.clip(previous - change, -limits.torque, limits.torque)
    ceiling = np.clip(previous + change, -limits.torque, limits.torque)
    drag = limits.damping * velocity
    low = np.clip(limits.gain * (slowest - velocity) + drag, floor, ceiling)
    high = np.clip(limits.gain * (fastest - velocity) + drag, floor, ceiling)
    torque = np.clip(np.where(np.isfinite(request), request, 0.0), low, high)

    # Per point and axis: the speed per unit of joint velocity, and the speeds that the walls allow.
    rows, joints = points.shape[-2] * 3, position.shape[-1]
    jacobians = jacobians.reshape(-1, rows, joints)
    least = limits.approach_rate * (limits.box_low - points).reshape(-1, rows)
    most = limits.approach_rate * (limits.box_high - points).reshape(-1, rows)
    if gaps:
        widths = gaps[0].reshape(len(least), -1)
        jacobians = np.concatenate([jacobians, gaps[1].reshape(*widths.shape, joints)], axis=1)
        least = np.concatenate([least, -limits.approach_rate * widths], axis=1)
        most = np.concatenate([most, np.full_like(widths, np.inf)], axis=1)
    low, high, torque = low.reshape(-1, joints), high.reshape(-1, joints), torque.reshape(-1, joints)
    coasting = (velocity - drag @ limits.mobility).reshape(-1, joints)
    arms = np.arange(len(torque))  # those still heading for a wall
    for _ in range(WALL_PASSES):
        steered = coasting[arms] + torque[arms] @ limits.mobility
        speeds = (jacobians[arms] @ steered[..., None])[..., 0]
        excess = speeds - np.clip(speeds, least[arms], most[arms])
        offends = (np.abs(excess) > 1e-9).any(axis=-1)
        arms, excess = arms[offends], excess[offends]
        if not len(arms):
            break
        # Push the worst point back from its wall, with the joints that have torque to spare.
        towards = np.sign(excess)[..., None] * jacobians[arms]
        spare = np.where(towards > 0, (torque > low)[arms, None], (torque < high)[arms, None])
        pushes = towards * spare
        authority = (pushes @ limits.mobility * towards).sum(axis=-1)
        worst = np.arange(len(arms)), (np.abs(excess) * (authority > 1e-9)).argmax(axis=-1)
        force = np.abs(excess[worst]) * (authority[worst] > 1e-9) / np.maximum(authority[worst], 1e-9)  # N
        torque[arms] = np.clip(torque[arms] - force[:, None] * pushes[worst], low[arms], high[arms])
    return np.asarray(torque.reshape(position.shape))


def servo_torque(limits: SafetyLimits, target: Array, position: Array, velocity: Array) -> Array:
    """A request that moves to the joint angles `target` and holds them."""
    wanted = np.clip(limits.servo_rate * (target - position), -limits.speed, limits.speed)
    torque = limits.gain * (wanted - velocity) + limits.damping * velocity
    return np.asarray(np.clip(torque, -limits.torque, limits.torque))
