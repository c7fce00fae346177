"""Choosing joint angles: where to practise next, and how to reach a target."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor
from armscout_motion.validity.practice_space import Workspace

TARGET_DRAWS = 100
DETOURS = 4
DOUBTS = 2.5  # standard deviations that a clearance allows for
STARTS, ITERATIONS = 24, 24  # of the inverse kinematics
# As shares of the goal's radius:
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
    """Straight motions near home, which keep well clear of everything, for a model that may be rough."""

    def __init__(self, executor: Executor) -> None:
        self._executor, self._task, self._mover = executor, executor.task, executor.controller
        self._workspace, self._radius = Workspace(self._task), self._task.definition.goal_radius

    def reach(self, target: Array, rng: np.random.Generator) -> Job[bool]:
        """Moves the hand to a point (3,). Returns whether it got there, by the model."""
        route = yield from self.route_to(target, rng)
        return (yield from self._follow(route.waypoints, route.miss))

    def go_home(self) -> Job[bool]:
        """Returns whether it got there."""
        home = np.where(self._executor.model.is_movable, self._task.home, self._executor.state.position)
        for care in (USUAL, LAST_RESORT):
            if waypoints := (yield from self.way_to(home, np.random.default_rng(0), care)):
                break
        return (yield from self._follow(waypoints, miss=0.0))

    def is_near_home(self, angles: Array) -> bool:
        """And far enough from everything else, for a practice to start there."""
        is_in_range = (self._task.law.range.excess(angles)[self._executor.model.is_movable] < 0).all()
        return bool(is_in_range) and self.is_clear(angles, angles)

    def draw_target(self, rng: np.random.Generator) -> Array:
        """One (3,) that the calibrated model can reach, for a cell that cannot know the true ones."""
        model, task = self._executor.model, self._task
        start = model.chain.hand(np.where(np.isnan(model.seized_at), task.home, model.seized_at))
        for _ in range(TARGET_DRAWS):
            pose = np.clip(task.draw_pose(rng), *self.ranges())
            if task.is_fair_target(model.chain.hand(pose), start) and self.is_clear(pose, pose):
                return model.chain.hand(pose)
        return start

    def _follow(self, waypoints: list[Array], miss: float) -> Job[bool]:
        executor = self._executor
        if executor.model.diagnosis.problem:  # an untrusted model moves nothing
            waypoints = []
        for waypoint in waypoints:
            if not (yield from executor.move(waypoint)):
                return False
        yield from executor.settle(2.0)
        off = np.linalg.norm(executor.hand() - executor.model.chain.hand(executor.destination))
        return bool(waypoints and miss + off <= self._task.tolerance)

    def route_to(self, target: Array, rng: np.random.Generator) -> Job[Route]:
        """The quickest clear way to the target, or else to the nearest point that has one."""
        chain, here = self._executor.model.chain, self._mover.leg.end
        poses, misses = yield from self._solutions(target, chain, rng)
        order = np.lexsort([self._mover.seconds_to(poses), np.maximum(misses, GOOD_ENOUGH * self._radius)])
        hits = [index for index in order if misses[index] <= GOOD_ENOUGH * self._radius]
        for indices, care in ((hits, USUAL), (order, LAST_RESORT)):
            for index in indices:
                if waypoints := (yield from self.way_to(poses[index], rng, care)):
                    return Route(waypoints, float(misses[index]))
        return Route([], float(np.linalg.norm(chain.hands(here[None])[0] - target)))

    def way_to(self, pose: Array, rng: np.random.Generator, care: Care = USUAL) -> Job[list[Array]]:
        """Waypoints that end with `pose`: straight there if that is clear. Empty if no way is found."""
        here = self._mover.leg.end
        is_clear = partial(self.is_clear, care=care)
        if is_clear(here, pose):
            return [pose]
        yield
        if not is_clear(pose, pose):
            return []
        low, high = self.ranges()
        aside = (here + pose) / 2 + 0.2 * (high - low) * rng.standard_normal((DETOURS, len(here)))
        for via in np.clip([*aside, self._task.home], low, high):
            if is_clear(here, via) and is_clear(via, pose):
                return [via, pose]
            yield
        return []

    def is_clear(self, start: Array, end: Array, *, wary: bool = False, care: Care = USUAL) -> bool:
        poses = self._workspace.path(start, end)
        margins = np.full(len(poses), care.margin * self._radius)
        if wary:
            variances = np.linalg.eigvalsh(self._executor.model.hand_covariances(poses))[:, -1]
            margins += np.minimum(DOUBTS * np.sqrt(np.maximum(variances, 0)), 3 * self._radius)
        return self._workspace.is_clear(poses, self._executor.model.chain, margins, may_creep=care.may_creep)

    def _solutions(self, target: Array, chain: Chain, rng: np.random.Generator) -> Job[tuple[Array, Array]]:
        """Damped least squares from many starts. Returns poses (STARTS, n), and each one's miss in m."""
        here, (low, high) = self._mover.leg.end, self.ranges()
        spread = np.linspace(0, 1, STARTS)[:, None]
        poses = np.clip(here + spread * (rng.uniform(low, high, (STARTS, len(here))) - here), low, high)
        for iteration in range(ITERATIONS):
            hands, jacobians = chain.with_joint_jacobians(poses)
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
        return poses, np.linalg.norm(chain.hands(poses) - target, axis=1)

    def ranges(self, *, wary: bool = False) -> tuple[Array, Array]:
        """A joint that does not move stays where it is. `wary` allows for each offset's uncertainty."""
        here, model = self._mover.leg.end, self._executor.model
        low, high = self._workspace.ranges(
            model, wary * np.minimum(2 * DOUBTS * model.uncertainty.offsets, 0.3)
        )
        return np.where(model.is_movable, low, here), np.where(model.is_movable, high, here)
