"""Limits on distances in space, and the change of torque that keeps them all."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.safety.limits.relaxation import LimitRelaxation

WALL_MARGIN = 0.05  # m. The law stays within it, so beyond it something else has moved the arm.
WALL_PASSES = 4  # a corner has three walls, and a clipped joint can need one more pass
SLIDING_SPEED = 0.1  # m/s at which one joint may near a wall because another leaves it
LEAST_LEVER = 0.002  # m/rad, under which a joint's whole range brings a point no nearer to a wall
GRAZING_SPEED = 0.0005  # m/s, so that rounding does not stop an arm that slides along a wall
TINY = 1e-9


class Gaps(NamedTuple):
    """W coordinates of the arm, each between a near wall below it and a far wall above it."""

    near: Array  # (..., W) m; infinite where neither wall is in sight
    far: Array  # (..., W) m; infinite where there is no such wall
    jacobians: Array  # (..., W, n) m/rad


class WallLimit:
    """Slows the arm as it nears a wall: −k · near ≤ J u ≤ k · far, where k is the approach rate."""

    name: ClassVar[str]
    steepness: ClassVar[float] = 1.0  # times k, on the last stretch before a wall

    def speeds(self, near: Array, far: Array, approach_rate: float) -> tuple[Array, Array]:
        """The m/s that are allowed towards the near walls, and towards the far ones."""
        return approach_rate * near, approach_rate * far


class Walls:
    """The inequalities of several limits at one moment, for a flat batch of N arms."""

    def __init__(
        self,
        limits: Sequence[tuple[WallLimit, Gaps]],
        approach_rate: float,
        relaxation: LimitRelaxation | None,
    ) -> None:
        """Each limit comes with its gaps, which are (N, W)."""
        parts = []
        for limit, (near, far, rows) in limits:
            if relaxation:
                near = relaxation.room(f"{limit.name}, near", near, WALL_MARGIN)
                far = relaxation.room(f"{limit.name}, far", far, WALL_MARGIN)
            if not (is_seen := np.isfinite(near).any(axis=0)).all():
                near, far, rows = near[:, is_seen], far[:, is_seen], rows[:, is_seen]
            parts.append((*limit.speeds(near, far, approach_rate), rows))
        nearwards, farwards, rows = (np.concatenate(column, axis=1) for column in zip(*parts, strict=True))
        self._jacobians = rows  # (N, W, n) m/rad
        self._least = -nearwards  # (N, W) m/s
        self._most = farwards

    def top_rates(self, direction: Array, effort: Array) -> Array:
        """The greatest r (N,) at which the arm can move at r · `direction` (N, n) without being slowed.

        It solves `share_that_needs_no_help` for a share of 1. `effort` (N, n) is the rad/s by which the
        steered velocity exceeds the true one, because of the torque that friction and loads take.
        """
        levers = np.concatenate([-self._jacobians, self._jacobians], axis=1)
        speeds, efforts = levers * direction[:, None], levers * effort[:, None]  # (N, 2W, n), towards
        approaching, leaving = np.maximum(speeds, 0).sum(axis=-1), np.maximum(-speeds, 0).sum(axis=-1)
        allowed = np.concatenate([-self._least, self._most], axis=1)
        spare = allowed - (np.maximum(efforts, 0) * (speeds > 0)).sum(axis=-1)
        with_all_help = (spare + SLIDING_SPEED) / np.maximum(approaching, TINY)
        with_some_help = np.where(
            approaching > leaving, spare / np.maximum(approaching - leaving, TINY), np.inf
        )
        return np.asarray(np.minimum(with_all_help, with_some_help).min(axis=1))

    def share_that_needs_no_help(self, steered: Array, velocity: Array) -> Array:
        """The share (N, n) of each `steered` velocity that stays safe if other joints stand still.

        The joints that approach a wall divide its allowed speed among them. Those that leave it add to
        that only what they are measured to do, and so little that the others can brake if they seize.
        """
        levers = np.concatenate([-self._jacobians, self._jacobians], axis=1)  # (N, 2W, n) m/rad, towards
        approaching = np.maximum(levers * steered[:, None], 0) * (np.abs(levers) > LEAST_LEVER)  # m/s
        leaving = np.maximum(-levers * velocity[:, None], 0).sum(axis=-1)  # (N, 2W) m/s
        allowed = np.concatenate([-self._least, self._most], axis=1) + np.minimum(leaving, SLIDING_SPEED)
        wall_shares = np.minimum(np.maximum(allowed, 0) / np.maximum(approaching.sum(axis=-1), TINY), 1)
        return np.asarray(np.where(approaching > 0, wall_shares[..., None], 1).min(axis=1))

    def share_allowed(self, velocity: Array) -> Array:
        """The greatest share (N,) of `velocity` (N, n), up to all, that nears no wall too fast."""
        speeds = (self._jacobians @ velocity[..., None])[..., 0]
        allowed = np.maximum(np.where(speeds > 0, self._most, -self._least), 0) + GRAZING_SPEED
        return np.asarray(1 / np.maximum(np.abs(speeds) / allowed, 1).max(axis=1))

    def push_back(self, torque: Array, low: Array, high: Array, coasting: Array, mobility: Array) -> Array:
        """Changes `torque` (N, n), between `low` and `high`, until nothing nears a wall too fast.

        A torque τ steers towards u = coasting + τ · mobility. Each pass mends the worst wall of each arm.
        One QP for each arm would be exact, but cannot be batched, and would change every trained policy's
        dynamics.
        """
        arms = np.arange(len(torque))  # those still heading for a wall
        for _ in range(WALL_PASSES):
            steered = coasting[arms] + torque[arms] @ mobility
            speeds = (self._jacobians[arms] @ steered[..., None])[..., 0]
            excess = speeds - np.clip(speeds, self._least[arms], self._most[arms])  # m/s
            offends = (np.abs(excess) > TINY).any(axis=-1)
            arms, excess = arms[offends], excess[offends]
            if not len(arms):
                break
            towards = np.sign(excess)[..., None] * self._jacobians[arms]
            has_spare_torque = np.where(towards > 0, (torque > low)[arms, None], (torque < high)[arms, None])
            levers = towards * has_spare_torque
            authority = (levers @ mobility * towards).sum(axis=-1)  # m/s for each N that pushes back
            mendable = np.abs(excess) * (authority > TINY)
            worst = np.arange(len(arms)), mendable.argmax(axis=-1)
            force = mendable[worst] / np.maximum(authority[worst], TINY)  # N
            torque[arms] = np.clip(torque[arms] - force[:, None] * levers[worst], low[arms], high[arms])
        return torque
