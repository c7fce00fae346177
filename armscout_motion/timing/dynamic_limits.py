"""How fast the corrected arm can move, and how fast the guard lets it."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.safety.law import SafetyLaw
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.scale import arm_size
from armscout_motion.validity.checker import Rule, Survey

SPEED_SHARE, TORQUE_SHARE = 0.985, 0.95  # of what is allowed; the rest is for feedback
LEAST_SPARE = 0.04  # of a torque limit, which is always counted on
VISCOUS_SHARE = 0.7  # of a joint's spare torque, that its damping may take
LEAST_SHARE = 0.08  # of the joints' own speeds, under which nothing else slows the arm
SLOW = 0.05  # m/s, at which the arm comes to its least gap, and the hand down to the table
GAP_RATE, LANDING_RATE = 10.0, 2.0  # 1/s: the further speed for each m of slack, and of height
MASS_STEP = 8  # poses along a path that share one mass matrix
TINY = 1e-9


@dataclass(frozen=True)
class PathLimits:
    """At N places on a path q(s): ṡ ≤ `top_rates`, and `least` ≤ `by_push` · s̈ + `by_rate` · ṡ² ≤ `most`."""

    top_rates: Array  # (N,)
    by_push: Array  # (N, n); this and the others are shares of the torque limits
    by_rate: Array
    least: Array
    most: Array


class DynamicLimits:
    def __init__(self, task: RecoverTask, model: CalibratedModel, law: SafetyLaw) -> None:
        """`law` is the guard's."""
        self._law, self._torques, self._size = law, model.dynamics, arm_size(task)
        self._model, self._is_usable = task.arm.new_model(), model.is_movable
        self._guards_shapes = law.shapes.fork()
        self._limit, needs = law.envelope.max_torque, self._torques
        # Typical values (n,), for choosing among poses.
        effort = needs.dry + np.abs(needs.bias) + np.abs(needs.per_lever) * 0.3 * arm_size(task)
        self.speeds = self._top_speeds(law.speed.most, effort)
        self._inertias = needs.per_model_torque * self._model.mass_matrix(law.home).diagonal()
        self.accelerations = self._spare(effort + needs.viscous * self.speeds / 2) / self._inertias

    def under(self, loads: Array) -> tuple[Array, Array, Array]:
        """Each joint's top speed, acceleration and deceleration (n,) under steady `loads` in N·m.

        Friction helps a joint to slow down.
        """
        needs = self._torques
        effort = np.abs(loads) + needs.dry
        speeds = self._top_speeds(self._law.speed.most, effort)
        speeding, slowing = self._spare(effort + needs.viscous * speeds / 2), self._spare(np.abs(loads))
        return speeds, speeding / self._inertias, slowing / self._inertias

    def seconds(self, ways: Array) -> Array:
        """(..., n) that each joint needs by itself to turn by `ways`, from rest to rest."""
        distances = np.abs(ways)
        peaks = np.minimum(self.speeds, np.sqrt(distances * self.accelerations))
        return np.asarray(distances / np.maximum(peaks, TINY) + peaks / self.accelerations)

    def travel(self, seconds: float) -> tuple[Array, Array]:
        """The inverse of `seconds` (n,) in rad, and its derivative, which is each joint's peak speed."""
        peaks = np.minimum(self.speeds, self.accelerations * seconds / 2)
        return peaks * (seconds - peaks / self.accelerations), peaks

    def along(self, poses: Array, slopes: Array, bends: Array, survey: Survey) -> PathLimits:
        """`slopes` and `bends` (N, n) are the path's first and second derivatives at `poses`."""
        needs, limit, directions = self._torques, self._limit, np.sign(slopes)
        steady = survey.loads + needs.dry * directions  # N·m
        slowest, fastest = self._law.allowed_velocities(poses)
        speeds = self._top_speeds(np.where(slopes > 0, fastest, -slowest), steady * directions)
        by_joints = (speeds / np.maximum(np.abs(slopes), TINY)).min(axis=1)
        shapes = self._guards_shapes.gaps(poses, self._law.stopping_angles(slopes * by_joints[:, None]))
        walls = self._law.walls(survey.guards_points, survey.guards_jacobians, shapes)
        by_guard = SPEED_SHARE * walls.top_rates(slopes, steady / self._law.response.gain)
        by_others = np.minimum(by_guard, self._careful_rates(slopes, survey))
        top_rates = np.clip(by_others, LEAST_SHARE * by_joints, by_joints)

        masses = np.array([self._model.mass_matrix(pose) for pose in poses[::MASS_STEP]])
        masses = masses.repeat(MASS_STEP, axis=0)[: len(poses)]
        scale = self._is_usable * needs.per_model_torque / limit
        by_push, by_rate = (scale * np.einsum("njk,nk->nj", masses, each) for each in (slopes, bends))
        drag = needs.viscous * slopes * top_rates[:, None]
        least, most = -self._spare(np.maximum(-drag, 0) - steady), self._spare(np.maximum(drag, 0) + steady)
        return PathLimits(top_rates, by_push, by_rate, least / limit, most / limit)

    def _spare(self, torque: Array) -> Array:
        return np.asarray(np.maximum(TORQUE_SHARE * self._limit - torque, LEAST_SPARE * self._limit))

    def _top_speeds(self, allowed: Array, effort: Array) -> Array:
        """The law takes a torque for a wish to go faster, so one that only beats friction costs speed."""
        response, viscous = self._law.response, self._torques.viscous
        excess_damping = np.maximum(viscous - response.damping, 0) / response.gain
        by_law = SPEED_SHARE * (allowed - np.maximum(effort, 0) / response.gain) / (1 + excess_damping)
        by_torque = VISCOUS_SHARE * self._spare(effort) / (viscous + TINY)
        return np.asarray(np.maximum(np.minimum(by_law, by_torque), LEAST_SHARE * self._law.speed.most))

    def _careful_rates(self, slopes: Array, survey: Survey) -> Array:
        """Slow near anything, and on the hand's last stretch down to the table."""
        velocities = np.einsum("npxj,nj->npx", survey.guards_jacobians, slopes)  # m for each unit of s
        fastest = np.linalg.norm(velocities, axis=2).max(axis=1)
        by_gaps = SLOW * self._size + GAP_RATE * np.maximum(survey.slacks[:, Rule.CONTACT], 0)
        above_clearance = np.maximum(survey.heights - self._law.arm.profile.safety.clearance, 0)
        by_landing = SLOW * self._size + LANDING_RATE * above_clearance
        descent = np.maximum(-velocities[:, 0, 2], TINY)
        return np.asarray(np.minimum(by_gaps / np.maximum(fastest, TINY), by_landing / descent))
