"""The safety law: the nearest torque to a request that keeps the arm within its limits."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.safety.leeway import Leeway

WALL_PASSES = 4  # a corner has three walls, and a clipped joint can need one more pass
# The law stays within these margins, so beyond them something else has moved the arm.
RANGE_MARGIN = 0.04  # rad
WALL_MARGIN = 0.05  # m
SLIDING_SPEED = 0.1  # m/s at which one joint may near a wall because another leaves it
LEAST_LEVER = 0.002  # m/rad, under which a joint's whole range brings a point no nearer to a wall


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


@dataclass(frozen=True)
class _Walls:
    """Distances that must not run out, each between a near and a far wall. For a flat batch of N arms."""

    jacobians: Array  # (N, W, n) m/rad
    least: Array  # (N, W) m/s that the near wall allows
    most: Array  # (N, W) m/s that the far wall allows


def allowed_velocities(
    limits: SafetyLimits, position: Array, leeway: Leeway | None = None
) -> tuple[Array, Array]:
    """The least and the greatest, under the top speed and slowing towards each joint limit."""
    below, above = position - limits.lower, limits.upper - position
    if leeway:
        below, above = leeway.room("lower", below, RANGE_MARGIN), leeway.room("upper", above, RANGE_MARGIN)
    slowest = np.clip(-limits.approach_rate * below, -limits.speed, limits.speed)
    fastest = np.clip(limits.approach_rate * above, -limits.speed, limits.speed)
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
    may_seize: bool = False,
    leeway: Leeway | None = None,
) -> Array:
    """Limits `request`, for one arm or for any leading batch shape.

    A torque τ steers a joint towards the velocity u = v + (τ - damping·v) / gain. The law keeps u
    under the top speed, and under `approach_rate` × distance towards each joint limit and each wall.
    The limits on torque and torque rate hold exactly, and win over the others.

    Joint arrays are (..., n), `points` (..., P, 3) and `jacobians` (..., P, 3, n). `previous` is the
    torque of `elapsed` seconds ago. `gaps` are further distances to keep positive, (..., G), with their
    Jacobians (..., G, n). With `may_seize`, the walls hold whichever joints have seized.
    """
    slowest, fastest = allowed_velocities(limits, position, leeway)
    change = limits.torque_rate * elapsed
    floor = np.clip(previous - change, -limits.torque, limits.torque)
    ceiling = np.clip(previous + change, -limits.torque, limits.torque)
    drag = limits.damping * velocity
    low = np.clip(limits.gain * (slowest - velocity) + drag, floor, ceiling)
    high = np.clip(limits.gain * (fastest - velocity) + drag, floor, ceiling)
    torque = np.clip(np.where(np.isfinite(request), request, 0.0), low, high)

    joints = position.shape[-1]
    low, high, torque = low.reshape(-1, joints), high.reshape(-1, joints), torque.reshape(-1, joints)
    coasting = (velocity - drag @ limits.mobility).reshape(-1, joints)
    walls = _walls(limits, points, jacobians, gaps, leeway)
    if may_seize:
        steered = coasting + torque @ limits.mobility
        share = _share_that_needs_no_help(walls, steered, velocity.reshape(-1, joints))
        torque = np.clip(torque - limits.gain * (1 - share) * steered, low, high)
    return _pushed_back(walls, torque, low, high, coasting, limits.mobility).reshape(position.shape)


def _walls(
    limits: SafetyLimits,
    points: Array,
    jacobians: Array,
    gaps: tuple[Array, Array] | None,
    leeway: Leeway | None,
) -> _Walls:
    rows, joints = points.shape[-2] * 3, jacobians.shape[-1]
    jacobians = jacobians.reshape(-1, rows, joints)
    near, far = (points - limits.box_low).reshape(-1, rows), (limits.box_high - points).reshape(-1, rows)
    if leeway:
        far = leeway.room("far walls", far, WALL_MARGIN)
    if gaps:
        widths = gaps[0].reshape(len(near), -1)
        jacobians = np.concatenate([jacobians, gaps[1].reshape(*widths.shape, joints)], axis=1)
        near = np.concatenate([near, widths], axis=1)
        far = np.concatenate([far, np.full_like(widths, np.inf)], axis=1)
    if leeway:
        near = leeway.room("near walls", near, WALL_MARGIN)
    return _Walls(jacobians, -limits.approach_rate * near, limits.approach_rate * far)


def _share_that_needs_no_help(walls: _Walls, steered: Array, velocity: Array) -> Array:
    """The share (N, n) of each `steered` velocity that stays safe if other joints stand still.

    The joints that approach a wall divide its allowed speed among them. Those that leave it add to that
    only what they are measured to do, and so little that the others can brake if they seize at once.
    """
    approach = np.concatenate([-walls.jacobians, walls.jacobians], axis=1)  # (N, 2W, n) m/rad
    allowed = np.concatenate([-walls.least, walls.most], axis=1)
    towards = np.maximum(approach * steered[:, None], 0) * (np.abs(approach) > LEAST_LEVER)
    leaving = np.maximum(-approach * velocity[:, None], 0).sum(axis=-1)
    allowed = np.maximum(allowed + np.minimum(leaving, SLIDING_SPEED), 0)
    shares = np.minimum(allowed / np.maximum(towards.sum(axis=-1), 1e-9), 1)
    return np.asarray(np.where(towards > 0, shares[..., None], 1).min(axis=1))


def _pushed_back(
    walls: _Walls, torque: Array, low: Array, high: Array, coasting: Array, mobility: Array
) -> Array:
    """Changes `torque` (N, n), between `low` and `high`, until no point nears a wall too fast."""
    arms = np.arange(len(torque))  # those still heading for a wall
    for _ in range(WALL_PASSES):
        steered = coasting[arms] + torque[arms] @ mobility
        speeds = (walls.jacobians[arms] @ steered[..., None])[..., 0]
        excess = speeds - np.clip(speeds, walls.least[arms], walls.most[arms])
        offends = (np.abs(excess) > 1e-9).any(axis=-1)
        arms, excess = arms[offends], excess[offends]
        if not len(arms):
            break
        # Push the worst point back from its wall, with the joints that have torque to spare.
        towards = np.sign(excess)[..., None] * walls.jacobians[arms]
        spare = np.where(towards > 0, (torque > low)[arms, None], (torque < high)[arms, None])
        pushes = towards * spare
        authority = (pushes @ mobility * towards).sum(axis=-1)
        worst = np.arange(len(arms)), (np.abs(excess) * (authority > 1e-9)).argmax(axis=-1)
        force = np.abs(excess[worst]) * (authority[worst] > 1e-9) / np.maximum(authority[worst], 1e-9)  # N
        torque[arms] = np.clip(torque[arms] - force[:, None] * pushes[worst], low[arms], high[arms])
    return torque


def servo_torque(limits: SafetyLimits, target: Array, position: Array, velocity: Array) -> Array:
    """A request that moves to the joint angles `target` and holds them."""
    wanted = np.clip(limits.servo_rate * (target - position), -limits.speed, limits.speed)
    torque = limits.gain * (wanted - velocity) + limits.damping * velocity
    return np.asarray(np.clip(torque, -limits.torque, limits.torque))
