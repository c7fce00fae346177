"""Choosing joint angles: where to practise next, and how to reach a target."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial

import numpy as np

from armscout_calibration.estimation.geometry import Geometry
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_core.arrays import Array
from armscout_motion.tracking.computed_torque import ComputedTorqueController
from armscout_motion.validity.practice_space import Workspace

CANDIDATES, BATCHES, TRIED = 40, 2, 12  # practice poses in a batch, and how many are checked for collisions
DETOURS = 4
DOUBTS = 2.5  # standard deviations that a clearance allows for
STARTS, ITERATIONS = 24, 24  # of the inverse kinematics
# As shares of the goal's radius:
SIGHTING_NOISE = 0.03
GOOD_ENOUGH = 0.02  # that a solution may miss by


@dataclass(frozen=True)
class Care:
    margin: float  # kept between links however sure the model is, as a share of the goal's radius
    may_creep: bool  # into the room that the guard leaves for a wrong model


USUAL, LAST_RESORT = Care(0.3, may_creep=False), Care(0.15, may_creep=True)


@dataclass(frozen=True)
class Route:
    waypoints: list[Array]  # joint angles; empty if no way is clear
    miss: float  # m between the target and the corrected model's hand at the end


class Planner:
    def __init__(
        self,
        posterior: GeometryPosterior,
        workspace: Workspace,
        mover: ComputedTorqueController,
        radius: float,
    ) -> None:
        self._posterior, self._workspace, self._mover, self._radius = posterior, workspace, mover, radius

    def practice_pose(
        self, rng: np.random.Generator, seconds_left: float, stay: float, *, at_random: bool
    ) -> Generator[None, None, Array | None]:
        """The pose that teaches most for the time that it takes, with a `stay` of so many s once there.

        What it teaches is EMU-Q's measure: how far the posterior's uncertainty of the hand would fall.
        """
        here, posterior = self._mover.leg.end, self._posterior
        layout = posterior.geometry.layout
        offset_doubts = np.sqrt((posterior.doubts[:, layout.offsets] ** 2).mean(axis=0))
        low, high = self._ranges(posterior.geometry, np.minimum(2 * DOUBTS * offset_doubts, 0.3))
        poses, scores = [], []
        for _ in range(BATCHES):
            reach = rng.uniform(0.3, 1, (CANDIDATES, 1))
            batch = here + reach * (rng.uniform(low, high, (CANDIDATES, len(here))) - here)
            covariances = posterior.hand_covariances(batch)[1] / (SIGHTING_NOISE * self._radius) ** 2
            seconds = self._mover.seconds_to(batch) + stay
            gains = (
                rng.random(CANDIDATES)
                if at_random
                else np.linalg.slogdet(np.eye(3) + covariances)[1] / seconds
            )
            poses.append(batch)
            scores.append(np.where(seconds < seconds_left, gains, -np.inf))
            yield
        all_poses, all_scores = np.vstack(poses), np.concatenate(scores)
        for index in np.argsort(-all_scores)[:TRIED]:
            if np.isfinite(all_scores[index]) and self.is_clear(here, all_poses[index], doubts=DOUBTS):
                return np.asarray(all_poses[index])
            yield
        return None

    def route_to(self, target: Array, rng: np.random.Generator) -> Generator[None, None, Route]:
        """The quickest clear way to the target, or else to the nearest point that has one."""
        geometry, here = self._posterior.geometry, self._mover.leg.end
        poses, misses = yield from self._solutions(target, geometry, rng)
        order = np.lexsort([self._mover.seconds_to(poses), np.maximum(misses, GOOD_ENOUGH * self._radius)])
        hits = [index for index in order if misses[index] <= GOOD_ENOUGH * self._radius]
        for indices, care in ((hits, USUAL), (order, LAST_RESORT)):
            for index in indices:
                if waypoints := (yield from self.way_to(poses[index], rng, care)):
                    return Route(waypoints, float(misses[index]))
        return Route([], float(np.linalg.norm(geometry.hands(here[None])[0] - target)))

    def way_to(
        self, pose: Array, rng: np.random.Generator, care: Care = USUAL
    ) -> Generator[None, None, list[Array]]:
        """Waypoints that end with `pose`: straight there if that is clear. Empty if no way is found."""
        here, geometry = self._mover.leg.end, self._posterior.geometry
        is_clear = partial(self.is_clear, care=care)
        if is_clear(here, pose):
            return [pose]
        yield
        if not is_clear(pose, pose):
            return []
        low, high = self._ranges(geometry)
        aside = (here + pose) / 2 + 0.2 * (high - low) * rng.standard_normal((DETOURS, len(here)))
        for via in np.clip([*aside, geometry.layout.links.home], low, high):
            if is_clear(here, via) and is_clear(via, pose):
                return [via, pose]
            yield
        return []

    def is_clear(self, start: Array, end: Array, doubts: float = 0.0, care: Care = USUAL) -> bool:
        poses = self._workspace.path(start, end)
        margins = np.full(len(poses), care.margin * self._radius)
        if doubts:
            variances = np.linalg.eigvalsh(self._posterior.hand_covariances(poses)[1])[:, -1]
            margins += np.minimum(doubts * np.sqrt(np.maximum(variances, 0)), 3 * self._radius)
        return self._workspace.is_clear(poses, self._posterior.geometry, margins, may_creep=care.may_creep)

    def within_ranges(self, pose: Array) -> Array:
        return np.asarray(np.clip(pose, *self._ranges(self._posterior.geometry)))

    def _solutions(
        self, target: Array, geometry: Geometry, rng: np.random.Generator
    ) -> Generator[None, None, tuple[Array, Array]]:
        """Damped least squares from many starts. Returns poses (STARTS, n), and each one's miss in m."""
        here, (low, high) = self._mover.leg.end, self._ranges(geometry)
        spread = np.linspace(0, 1, STARTS)[:, None]
        poses = np.clip(here + spread * (rng.uniform(low, high, (STARTS, len(here))) - here), low, high)
        for iteration in range(ITERATIONS):
            hands, jacobians = geometry.with_joint_jacobians(poses)
            misses = target - hands
            wanted = np.einsum("nxj,nx->nj", jacobians, misses)
            is_stopped = ((poses <= low) & (wanted < 0)) | ((poses >= high) & (wanted > 0))
            jacobians = jacobians * ~is_stopped[:, None]
            damping = 0.1 * (misses**2).sum(axis=1) + (0.04 * self._radius) ** 2
            damped = jacobians @ jacobians.swapaxes(1, 2) + damping[:, None, None] * np.eye(3)
            change = (jacobians.swapaxes(1, 2) @ np.linalg.solve(damped, misses[..., None]))[..., 0]
            poses = np.clip(
                poses + change / np.maximum(np.abs(change).max(axis=1, keepdims=True) / 0.4, 1), low, high
            )
            if iteration % 8 == 7:
                yield
        return poses, np.linalg.norm(geometry.hands(poses) - target, axis=1)

    def _ranges(self, geometry: Geometry, doubt: Array | float = 0.0) -> tuple[Array, Array]:
        """A joint that does not move stays where it is."""
        here, is_usable = self._mover.leg.end, self._mover.is_usable
        low, high = self._workspace.ranges(geometry, doubt)
        return np.where(is_usable, low, here), np.where(is_usable, high, here)
