"""From where the arm will stand to a goal or along a trajectory, as a checked and timed motion."""

from dataclasses import astuple, replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.robot.trajectory import MAX_SECONDS, JointTrajectory
from armscout_core.scheduler import Job
from armscout_motion.ik.refusals import broken_rule
from armscout_motion.ik.solutions import Destinations
from armscout_motion.planning.corridor import Corridor
from armscout_motion.planning.rrt_connect import detour
from armscout_motion.timing import paths
from armscout_motion.timing.dynamic_limits import PathLimits
from armscout_motion.timing.time_optimal import TimedPath, quickest_rates, spans_between
from armscout_motion.validity.checker import Rule

CHUNK = 20  # poses that are checked in one piece of work
GLANCES = 9  # poses that show most blocked ways at once
MOST_ENDS = 4  # poses that are tried for one goal
DETOUR_COST = 1.3  # times the straight way's time, that a detour is expected to take
CORNERS = 0.8, 0.25, 0.03  # rad from which a corner is rounded, tried in turn
SEARCH_COMFORTS = 1.0, 0.3  # shares of the comfortable gap, tried in turn
CHECKED_SHARE = 0.5  # of the gap that a way was found with, which its rounded and finer check must keep
NO_WAY = "it is in collision: every way there that was tried touches something or leaves the box"


class Router:
    def __init__(self, destinations: Destinations, joint_names: list[str]) -> None:
        self._destinations, self._freedom, self._names = destinations, destinations.freedom, joint_names

    def to_any(self, here: Array, poses: list[Array], seed: int) -> Job[TimedPath]:
        """`poses` are in order of preference. Raises an `InputError` if there is no way."""
        ends = np.array([here, *poses[:MOST_ENDS]])
        seconds = self._destinations.seconds(ends[1:], here)
        for pose in ends[1:][seconds <= DETOUR_COST * seconds[0]]:
            straight = np.array([here, pose])
            corridor = Corridor(self._freedom, straight)
            is_promising = corridor.holds(np.linspace(here, pose, GLANCES + 2)[1:-1])
            yield
            if is_promising and (motion := (yield from self._along(straight, corridor))):
                return motion
        for attempt, comfort in enumerate(SEARCH_COMFORTS):
            ends_tried = ends if attempt else ends[np.append(True, seconds <= DETOUR_COST * seconds[0])]
            corridor = Corridor(self._freedom, ends_tried, comfort)
            waypoints = yield from detour(ends_tried, corridor, self._freedom, seed + attempt)
            if waypoints is None:
                continue
            looser = Corridor(self._freedom, waypoints[[0, -1]], CHECKED_SHARE * comfort)
            if motion := (yield from self._along(waypoints, looser)):
                return motion
        raise InputError(NO_WAY)

    def along(self, trajectory: JointTrajectory) -> Job[TimedPath]:
        """At its own times, and slower only where the arm or the guard could not keep up."""
        angles, path = trajectory.angles, paths.of_trajectory(trajectory)
        yield
        low, high = self._freedom.bounds(angles[0])
        poses = path.curve(path.places)
        for place, joint in np.argwhere((poses < low - 1e-6) | (poses > high + 1e-6))[:1]:
            left = f"{low[joint]:.3g} to {high[joint]:.3g} rad"
            raise InputError(
                f"at {path.places[place]:.3g} s, {self._names[joint]} is outside its range, {left}"
            )
        limits = yield from self._limits(path, Corridor(self._freedom, angles[:1], comfort_share=0.0))
        limits = replace(limits, top_rates=np.minimum(limits.top_rates, 1.0))
        rates = yield from quickest_rates(path.places, limits)
        if rates[1:-1].min() > 0.99:
            return TimedPath(path, np.ones_like(rates), smoothing=1)
        if (seconds := spans_between(path.places, rates).sum()) > 2 * MAX_SECONDS:
            raise InputError(
                f"this arm needs {seconds:,.0f} s for it, and the limit is {2 * MAX_SECONDS:,g} s"
            )
        return TimedPath(path, rates)

    def _along(self, waypoints: Array, corridor: Corridor) -> Job[TimedPath | None]:
        for widest in CORNERS if len(waypoints) > 2 else CORNERS[:1]:
            path = paths.through(waypoints, widest)
            try:
                limits = yield from self._limits(path, corridor)
            except InputError:
                continue
            return TimedPath(path, (yield from quickest_rates(path.places, limits)))
        return None

    def _limits(self, path: paths.Path, corridor: Corridor) -> Job[PathLimits]:
        """Raises an `InputError` where the path leaves the corridor."""
        pieces = []
        for places in np.array_split(path.places, -(-len(path.places) // CHUNK)):
            poses, slopes, bends = (path.curve(places, order) for order in range(3))
            survey = self._freedom.survey(poses)
            for index, rule in np.argwhere(corridor.shortfalls(poses, survey.slacks) > 0)[:1]:
                reason = broken_rule(poses[index], self._freedom, self._names, Rule(rule))
                raise InputError(f"at {places[index]:.3g} s {reason}")
            pieces.append(astuple(self._destinations.agility.along(poses, slopes, bends, survey)))
            yield
        return PathLimits(*map(np.concatenate, zip(*pieces, strict=True)))
