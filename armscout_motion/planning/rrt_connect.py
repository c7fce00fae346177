"""A way around whatever blocks the straight one, by OMPL's RRT-Connect."""

import numpy as np
from ompl import base, geometric, util

from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.planning.corridor import Corridor, line
from armscout_motion.validity.checker import StateValidityChecker

BRANCH = 0.9  # rad by which a tree grows at once
PIECE = 20  # poses that one piece of the search may check, which is what bounds its time
SEARCH_PIECES, SHORTCUTS = 200, 14
AROUND = 1.2  # rad by which a joint without a range may turn beyond its start and its end

util.setLogLevel(util.LOG_NONE)


def detour(ends: Array, corridor: Corridor, freedom: StateValidityChecker, seed: int) -> Job[Array | None]:
    """Waypoints (K, n) from the first of `ends` to any other, or None if none are found."""
    util.RNG.setSeed(seed)
    space = _JointSpace(ends, corridor, freedom)
    problem, goals = base.ProblemDefinition(space.information), base.GoalStates(space.information)
    problem.addStartState(space.state(ends[0]))
    for end in ends[1:]:
        goals.addState(space.state(end))
    problem.setGoal(goals)
    planner = geometric.RRTConnect(space.information)
    planner.setProblemDefinition(problem)
    planner.setRange(BRANCH)
    planner.setup()
    checker = space.checker
    is_piece_over = base.PlannerTerminationCondition(lambda: checker.budget <= 0)
    for _ in range(SEARCH_PIECES):
        checker.budget = PIECE
        planner.solve(is_piece_over)
        yield
        if problem.hasExactSolution():
            return (yield from _shortened(problem.getSolutionPath(), space))
        problem.clearSolutionPaths()
    return None


def _shortened(path: geometric.PathGeometric, space: "_JointSpace") -> Job[Array]:
    simplifier = geometric.PathSimplifier(space.information)
    for attempt in range(SHORTCUTS):
        space.checker.budget = PIECE
        shorten = simplifier.partialShortcutPath if attempt % 3 == 2 else simplifier.reduceVertices
        shorten(path, maxSteps=2, maxEmptySteps=2, rangeRatio=0.6)
        yield
    return np.array([space.checker.pose(state) for state in path.getStates()])


class _JointSpace:
    """Of the joints that move."""

    def __init__(self, ends: Array, corridor: Corridor, freedom: StateValidityChecker) -> None:
        self._is_usable, count = freedom.is_usable, int(freedom.is_usable.sum())
        low, high = freedom.bounds(ends[0])
        low = np.where(freedom.is_continuous, ends.min(axis=0) - AROUND, low)[self._is_usable]
        high = np.where(freedom.is_continuous, ends.max(axis=0) + AROUND, high)[self._is_usable]
        space, bounds = base.RealVectorStateSpace(count), base.RealVectorBounds(count)
        for joint in range(count):
            bounds.setLow(joint, low[joint] - 1e-6)
            bounds.setHigh(joint, high[joint] + 1e-6)
        space.setBounds(bounds)
        self.information = base.SpaceInformation(space)
        self.checker = _MotionChecker(self.information, corridor, ends[0], self._is_usable)
        self.information.setStateValidityChecker(lambda _: True)  # a motion's check covers its end
        self.information.setMotionValidator(self.checker)
        self.information.setup()

    def state(self, pose: Array) -> base.State:
        state, angles = self.information.allocState(), pose[self._is_usable]
        state[0 : len(angles)] = angles.tolist()
        return state


class _MotionChecker(base.MotionValidator):
    """With its `budget` of poses spent, it takes any motion for blocked, so that OMPL gives way."""

    def __init__(
        self, information: base.SpaceInformation, corridor: Corridor, start: Array, is_usable: Array
    ) -> None:
        super().__init__(information)
        self._corridor, self._start, self._is_usable, self.budget = corridor, start, is_usable, 0

    def pose(self, state: base.State) -> Array:
        pose = self._start.copy()
        pose[self._is_usable] = state[0 : int(self._is_usable.sum())]
        return pose

    def checkMotion(self, start: base.State, end: base.State) -> bool:
        if self.budget <= 0:
            return False
        first = self.pose(start)
        poses = np.vstack([first, line(first, self.pose(end))])  # a tree from the goal grows backwards
        self.budget -= len(poses)
        return self._corridor.holds(poses)
