"""A valid path from one configuration to another: straight, by one via point, or by a search."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.scheduler import Job
from armscout_motion.timing import paths
from armscout_motion.timing.dynamic_limits import DynamicLimits
from armscout_motion.validity.checker import Clearances, Constraint, StateValidityChecker
from armscout_motion.validity.motion_validator import MotionValidator, segment

MOST_GOALS = 4  # configurations that are tried for one goal
DETOUR_COST = 1.3  # times the straight path's time, that a detour is expected to take
PROBES = 9  # configurations on a line, which show most blocked ones at once
VIAS, VIAS_TRIED, VIA_SPREAD = 16, 4, (0.2, 0.9)  # via points that are drawn and tried, and their rad aside
VIA_COST = 1.8  # times the straight path's time, that one may take if the arm stopped there
CORNERS = 0.8, 0.25, 0.03  # rad from which a corner is rounded, tried in turn
SEARCH_PADDINGS = 1.0, 0.3  # shares of the padding, tried in turn
CHECKED_SHARE = 0.5  # of the padding that a path was found with, which its rounded and finer check must keep
UNLOADINGS, UNLOADINGS_TRIED, UNLOADING_TRAVEL = 200, 12, 1.5  # places drawn and tried, and their rad away
UNLOADED = 0.05  # of its torque, that a weak joint must lack for that, and should then have to spare
NO_PATH = (
    "it is in collision: every path that was tried touches something, leaves the box or overloads a joint"
)

# Gives waypoints (K, n) from the first of the ends to any other, or None. The last argument is a seed.
Search = Callable[[Array, MotionValidator, StateValidityChecker, int], Job[Array | None]]


@dataclass(frozen=True)
class CheckedPath:
    """A path that is valid at each of its places, with the clearances of its pieces."""

    path: paths.Path
    clearances: list[Clearances]
    waypoints: Array | None = None  # (K, n), if it was planned


class MotionPlanner:
    """Finds paths that a checker allows. The same question always gets the same answer."""

    def __init__(self, checker: StateValidityChecker, limits: DynamicLimits, search: Search | None) -> None:
        """Without a `search`, it gives up where one via point is not enough."""
        self._checker, self._limits, self._search = checker, limits, search

    def plan(self, start: Array, goals: list[Array]) -> Job[CheckedPath]:
        """To one of the `goals`, which are in order of preference. Raises an `InputError` without a path."""
        if (unloaded := (yield from self._unloaded(start))) is None:
            return (yield from self._plan(start, goals))
        onward = (yield from self._plan(unloaded, goals)).waypoints
        assert onward is not None
        ends = np.array([start, unloaded, onward[-1]])
        slacks = self._checker.clearances(ends).slacks
        validator = MotionValidator(self._checker, ends, slacks, CHECKED_SHARE * SEARCH_PADDINGS[-1])
        if path := (yield from self._rounded(np.vstack([start, onward]), validator, CORNERS[1:])):
            return path
        raise InputError(NO_PATH)

    def _unloaded(self, start: Array) -> Job[Array | None]:
        """If a joint is too weak to lift its load there: where the others can take that load off it."""
        checker = self._checker
        [spare] = checker.spare_strength(start[None])
        if spare.min() >= -UNLOADED:
            return None
        rng, travel = np.random.default_rng(_seed(start)), np.where(spare < 0, 0, UNLOADING_TRAVEL)
        places = rng.uniform(*checker.bounds(start, travel), (UNLOADINGS, len(start)))
        shortfalls = np.maximum(UNLOADED - checker.spare_strength(places).min(axis=1), 0)
        validator = MotionValidator(checker, start[None], checker.clearances(start[None]).slacks, padding=1.0)
        for place in places[
            np.lexsort([self._limits.seconds(places - start), shortfalls])[:UNLOADINGS_TRIED]
        ]:
            yield
            if validator.accepts(segment(start, place)):
                return np.asarray(place)
        return None

    def _plan(self, start: Array, goals: list[Array]) -> Job[CheckedPath]:
        ends = np.array([start, *goals[:MOST_GOALS]])
        slacks, seconds = self._checker.clearances(ends).slacks, self._limits.seconds(ends[1:] - start)
        quick, seed = (1 + np.flatnonzero(seconds <= DETOUR_COST * seconds[0])).tolist(), _seed(start)

        def validator(rows: list[int], padding: float) -> MotionValidator:
            return MotionValidator(self._checker, ends[rows], slacks[rows], padding)

        blocked = []  # where each straight line is worst
        for goal in quick:
            probes, straight = _probes(ends[[0, goal]]), validator([0, goal], 1.0)
            shortfalls = straight.worst_shortfalls(probes)
            blocked.append(probes[shortfalls.argmax()])
            yield
            if shortfalls.max() <= 0 and (path := (yield from self._rounded(ends[[0, goal]], straight))):
                return path
        looser = validator([0, 1], CHECKED_SHARE)
        if path := (yield from self._by_via_point(ends[:2], blocked[0], looser, np.random.default_rng(seed))):
            return path
        for attempt, padding in enumerate(SEARCH_PADDINGS if self._search else ()):
            assert self._search
            rows = list(range(len(ends))) if attempt else [0, *quick]
            found = yield from self._search(
                ends[rows], validator(rows, padding), self._checker, seed + attempt
            )
            if found is not None:
                goal = np.linalg.norm(ends - found[-1], axis=1).argmin()
                if path := (yield from self._rounded(found, validator([0, goal], CHECKED_SHARE * padding))):
                    return path
        raise InputError(NO_PATH)

    def check_trajectory(self, path: paths.Path) -> Job[CheckedPath]:
        """For somebody else's path, whose s is a time. Raises an `InputError` that says where it fails."""
        configurations = path.curve(path.places)
        start, (low, high) = configurations[:1], self._checker.bounds(configurations[0])
        for place, joint in np.argwhere((configurations < low - 1e-6) | (configurations > high + 1e-6))[:1]:
            name = self._checker.scene.task.arm.joint_names[joint]
            allowed = f"{low[joint]:.3g} to {high[joint]:.3g} rad"
            raise InputError(f"at {path.places[place]:.3g} s, {name} is outside its range, {allowed}")
        validator = MotionValidator(self._checker, start, self._checker.clearances(start).slacks, padding=0.0)
        return (yield from self._checked(path, validator))

    def _by_via_point(
        self, ends: Array, blocked: Array, validator: MotionValidator, rng: np.random.Generator
    ) -> Job[CheckedPath | None]:
        """Tries the quickest of some points around the `blocked` one, and home."""
        start, end = ends
        aside = np.linspace(*VIA_SPREAD, VIAS)[:, None] * rng.standard_normal((VIAS, len(start)))
        vias = np.clip([*(blocked + aside), self._checker.scene.task.home], *self._checker.bounds(start))
        vias = vias[validator.worst_shortfalls(vias) <= 0]
        yield
        seconds = self._limits.seconds(vias - start) + self._limits.seconds(end - vias)
        order = np.argsort(seconds)
        if self._search:  # which finds a better path than a poor via point gives
            order = order[seconds[order] <= VIA_COST * self._limits.seconds(end - start)][:VIAS_TRIED]
        for via in vias[order]:
            waypoints = np.array([start, via, end])
            is_promising = validator.accepts(_probes(waypoints))
            yield
            if is_promising and (path := (yield from self._rounded(waypoints, validator))):
                return path
        return None

    def _rounded(
        self, waypoints: Array, validator: MotionValidator, corners: tuple[float, ...] = CORNERS
    ) -> Job[CheckedPath | None]:
        """With the widest corners that are valid."""
        for widest in corners if len(waypoints) > 2 else corners[:1]:
            try:
                checked = yield from self._checked(paths.through(waypoints, widest), validator)
            except InputError:
                continue
            return replace(checked, waypoints=waypoints)
        return None

    def _checked(self, path: paths.Path, validator: MotionValidator) -> Job[CheckedPath]:
        """Every path that the planner gives has passed this."""
        pieces = []
        for places in path.pieces():
            configurations = path.curve(places)
            pieces.append(self._checker.clearances(configurations))
            yield
            for index, broken in np.argwhere(validator.shortfalls(configurations, pieces[-1].slacks) > 0)[:1]:
                reason = self._checker.reason(configurations[index], Constraint(broken))
                raise InputError(f"at {places[index]:.3g} s {reason}")
        return CheckedPath(path, pieces)


def _probes(waypoints: Array) -> Array:
    """A few configurations between each two waypoints."""
    return np.concatenate(np.linspace(waypoints[:-1], waypoints[1:], PROBES + 2)[1:-1].swapaxes(0, 1))


def _seed(start: Array) -> int:
    """The same from the same configuration, so that a plan does what `can_reach` foretold."""
    return 1 + int(1e6 * np.abs(start).sum()) % 2**30
