"""How fast an arm can move by its calibrated model, and how fast the guard lets it."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.shape import SUDDEN_TURN
from armscout_motion.validity.checker import Clearances, Constraint

LEAST_SPARE = 0.04  # of a torque limit, which is always counted on
VISCOUS_SHARE = 0.7  # of a joint's spare torque, that its damping may take
LEAST_SHARE = 0.08  # of the joints' own speeds, under which nothing else slows the arm
TYPICAL_LEVER = 0.3  # m by which a joint lifts the hand for each rad
SLOW = 0.05  # m/s, at which the arm comes to its least gap, and the hand down to the table
GAP_RATE, LANDING_RATE = 10.0, 2.0  # 1/s: the further speed for each m of slack, and of height
MASS_STEP = 8  # configurations along a path that share one mass matrix
TINY = 1e-9


@dataclass(frozen=True)
class Scaling:
    """How much of what the joints can do a motion uses. The rest is for feedback."""

    speed: float  # share of the allowed speed
    torque: float  # share of the torque that friction and the load leave
    ramp_seconds: float  # over which each change of acceleration is spread, so that the torques never jump
    allowed_lag: float  # rad behind its reference, at which a joint makes the others wait


FULL = Scaling(speed=0.985, torque=1.0, ramp_seconds=0.08, allowed_lag=0.02)
GENTLE = Scaling(speed=0.82, torque=0.6, ramp_seconds=0.3, allowed_lag=0.05)  # for a model that may be rough
USABLE_TORQUE = 0.95  # of a torque limit


@dataclass(frozen=True)
class PathLimits:
    """At N places on a path q(s): ṡ ≤ `top_rates`, and `least` ≤ `inertia` · s̈ + `bending` · ṡ² ≤ `most`."""

    top_rates: Array  # (N,)
    inertia: Array  # (N, n); this and the others are in N·m
    bending: Array
    least: Array
    most: Array


class DynamicLimits:
    """The joints' speeds and accelerations, by one model and under the guard's `law`. It is quick to make."""

    def __init__(self, model: CalibratedModel, law: SafetyLaw, scale: float, scaling: Scaling) -> None:
        """`scale` is the task's."""
        self._model, self._law, self._scale, self.scaling = model, law, scale, scaling
        self._dynamics = dynamics = model.dynamics
        self._inertias = dynamics.per_model_torque * law.response.inertia
        # Typical values (n,), for choosing among configurations.
        friction = dynamics.friction(law.speed.most / 2, dynamics.statics(model.chain, law.home[None])[1][0])
        effort = friction + np.abs(dynamics.bias) + np.abs(dynamics.per_lever) * TYPICAL_LEVER * scale
        self.speeds = self._top_speeds(law.speed.most, effort)
        self.accelerations = self._spare(effort + dynamics.viscous * self.speeds / 2) / self._inertias

    def at(self, configuration: Array) -> tuple[Array, Array, Array]:
        """Each joint's top speed, acceleration and deceleration (n,). Friction helps it to slow down."""
        [holding], [loads] = np.abs(self._dynamics.statics(self._model.chain, configuration[None]))
        effort = holding + self._dynamics.friction(self.speeds / 2, loads)
        speeds = self._top_speeds(self._law.speed.most, effort)
        speeding, slowing = self._spare(effort + self._dynamics.viscous * speeds / 2), self._spare(holding)
        return speeds, speeding / self._inertias, slowing / self._inertias

    def seconds(self, turns: Array) -> Array:
        """(...,): an estimate of a straight motion by `turns` (..., n) rad, from rest to rest."""
        distances = np.abs(turns)
        peaks = np.minimum(self.speeds, np.sqrt(distances * self.accelerations))
        return np.asarray((distances / np.maximum(peaks, TINY) + peaks / self.accelerations).max(axis=-1))

    def travel(self, seconds: Array) -> Array:
        """rad (N, n) that each joint can turn in `seconds` (N,), from rest to rest."""
        peaks = np.minimum(self.speeds, self.accelerations * seconds[:, None] / 2)
        return np.asarray(peaks * (seconds[:, None] - peaks / self.accelerations))

    def along(
        self, configurations: Array, slopes: Array, bends: Array, near: Clearances | None
    ) -> PathLimits:
        """`slopes` and `bends` (N, n) are a path's first and second derivatives at `configurations`.

        With the clearances there, it also slows the arm near things and where the guard would.
        """
        dynamics, directions = self._dynamics, np.sign(slopes)
        holding, loads = dynamics.statics(self._model.chain, configurations)
        paces = (np.abs(slopes) / self.speeds).max(axis=1, keepdims=True)  # about 1 / ṡ
        steady = holding + dynamics.friction(slopes / np.maximum(paces, TINY), loads) * directions  # N·m
        slowest, fastest = self._law.allowed_velocities(configurations)
        speeds = self._top_speeds(np.where(slopes > 0, fastest, -slowest), steady * directions)
        top_rates = self._top_rates(speeds, slopes, steady, near)

        masses = dynamics.mass_matrices(self._model.chain, configurations[::MASS_STEP])
        masses = masses.repeat(MASS_STEP, axis=0)[: len(configurations)]
        is_movable = self._model.is_movable
        inertia, bending = (is_movable * np.einsum("njk,nk->nj", masses, each) for each in (slopes, bends))
        drag = dynamics.viscous * slopes * top_rates[:, None]
        least, most = -self._spare(np.maximum(-drag, 0) - steady), self._spare(np.maximum(drag, 0) + steady)
        return PathLimits(top_rates, inertia, bending, least, most)

    def _top_rates(self, speeds: Array, slopes: Array, steady: Array, near: Clearances | None) -> Array:
        """(N,), for the joints' top `speeds` (N, n), and the N·m that their `steady` motion takes."""
        top_rates = (speeds / np.maximum(np.abs(slopes), TINY)).min(axis=1)
        if near:
            by_guard = self._guard_rates(slopes, slopes * top_rates[:, None], steady, near)
            by_others = np.minimum(by_guard, self._approach_rates(slopes, near))
            top_rates = np.clip(by_others, LEAST_SHARE * top_rates, top_rates)
        return np.asarray(top_rates)

    def _at_least_slow(self, speeds: Array) -> Array:
        return np.asarray(np.maximum(speeds, LEAST_SHARE * self._law.speed.most))

    def _spare(self, torque: Array) -> Array:
        limit = self._law.envelope.max_torque
        return np.asarray(
            np.maximum(self.scaling.torque * (USABLE_TORQUE * limit - torque), LEAST_SPARE * limit)
        )

    def _top_speeds(self, allowed: Array, effort: Array) -> Array:
        """The law takes a torque for a wish to go faster, so one that only beats friction costs speed."""
        response, viscous = self._law.response, self._dynamics.viscous
        excess_damping = np.maximum(viscous - response.damping, 0) / response.gain
        steady = self._law.stiction.steady_speed(allowed, np.maximum(effort, 0), response.gain)
        by_law = self.scaling.speed * steady / (1 + excess_damping)
        by_torque = VISCOUS_SHARE * self._spare(effort) / (self.scaling.torque * viscous + TINY)
        return self._at_least_slow(np.minimum(by_law, by_torque))

    def _guard_rates(self, slopes: Array, velocities: Array, steady: Array, near: Clearances) -> Array:
        """The guard heeds two shapes only where the joints might bring them together before they stop."""
        law, shapes = self._law, near.guard_shapes
        sweeps = (law.stopping_angles(velocities) + SUDDEN_TURN) @ law.shapes.shapes.levers.T
        is_heeded = shapes.near < sweeps
        heeded = shapes._replace(
            near=np.where(is_heeded, shapes.near, np.inf), jacobians=shapes.jacobians * is_heeded[..., None]
        )
        walls = law.walls(near.nominal.points, near.nominal.jacobians, heeded)
        unexcused = steady - law.stiction.torque(steady, velocities)
        return self.scaling.speed * walls.top_rates(slopes, unexcused / law.response.gain)

    def _approach_rates(self, slopes: Array, near: Clearances) -> Array:
        """Slow near anything, and on the hand's last stretch down to the table."""
        velocities = np.einsum("npxj,nj->npx", near.nominal.jacobians, slopes)  # m for each unit of s
        fastest = np.linalg.norm(velocities, axis=2).max(axis=1)
        by_gaps = SLOW * self._scale + GAP_RATE * np.maximum(near.slacks[:, Constraint.CONTACT], 0)
        above_clearance = np.maximum(near.heights - self._law.arm.profile.safety.clearance, 0)
        by_landing = SLOW * self._scale + LANDING_RATE * above_clearance
        descent = np.maximum(-velocities[:, 0, 2], TINY)
        return np.asarray(np.minimum(by_gaps / np.maximum(fastest, TINY), by_landing / descent))
