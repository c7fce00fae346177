"""The search for a path around whatever blocks the simple ones, by OMPL's RRT-Connect.

OMPL installs on Linux only, so only the `MotionServer` imports this module.
"""

import numpy as np
from ompl import base, geometric, util

from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.validity.checker import StateValidityChecker
from armscout_motion.validity.motion_validator import MotionValidator, segment

BRANCH = 0.9  # rad by which a tree grows at once
PIECE = 20  # configurations that one piece of the search may check, which is what bounds its time
SEARCH_PIECES, SHORTCUTS = 200, 14
AROUND = 1.2  # rad by which a continuous joint may turn beyond its start and its end

util.setLogLevel(util.LOG_NONE)


def rrt_connect(
    ends: Array, validator: MotionValidator, checker: StateValidityChecker, seed: int
) -> Job[Array | None]:
    """Waypoints (K, n) from the first of `ends` to any other, or None if none are found."""
    util.RNG.setSeed(seed)
    space = _JointSpace(ends, validator, checker)
    problem, goals = base.ProblemDefinition(space.information), base.GoalStates(space.information)
    problem.addStartState(space.state(ends[0]))
    for end in ends[1:]:
        goals.addState(space.state(end))
    problem.setGoal(goals)
    planner = geometric.RRTConnect(space.information)
    planner.setProblemDefinition(problem)
    planner.setRange(BRANCH)
    planner.setup()
    budgeted = space.validator
    is_piece_over = base.PlannerTerminationCondition(lambda: budgeted.budget <= 0)
    for _ in range(SEARCH_PIECES):
        budgeted.budget = PIECE
        planner.solve(is_piece_over)
        yield
        if problem.hasExactSolution():
            return (yield from _shortened(problem.getSolutionPath(), space))
        problem.clearSolutionPaths()
    return None


def _shortened(path: geometric.PathGeometric, space: "_JointSpace") -> Job[Array]:
    simplifier = geometric.PathSimplifier(space.information)
    for attempt in range(SHORTCUTS):
        space.validator.budget = PIECE
        shorten = simplifier.partialShortcutPath if attempt % 3 == 2 else simplifier.reduceVertices
        shorten(path, maxSteps=2, maxEmptySteps=2, rangeRatio=0.6)
        yield
    return np.array([space.validator.configuration(state) for state in path.getStates()])


class _JointSpace:
    """OMPL's state space of the joints that move."""

    def __init__(self, ends: Array, validator: MotionValidator, checker: StateValidityChecker) -> None:
        self._is_movable = is_movable = checker.model.is_movable
        (low, high), count = checker.bounds(ends[0]), int(is_movable.sum())
        low = np.where(checker.scene.is_continuous, ends.min(axis=0) - AROUND, low)[is_movable]
        high = np.where(checker.scene.is_continuous, ends.max(axis=0) + AROUND, high)[is_movable]
        space, bounds = base.RealVectorStateSpace(count), base.RealVectorBounds(count)
        for joint in range(count):
            bounds.setLow(joint, low[joint] - 1e-6)
            bounds.setHigh(joint, high[joint] + 1e-6)
        space.setBounds(bounds)
        self.information = base.SpaceInformation(space)
        self.validator = _BudgetedValidator(self.information, validator, ends[0], is_movable)
        self.information.setStateValidityChecker(lambda _: True)  # a motion's check covers its end
        self.information.setMotionValidator(self.validator)
        self.information.setup()

    def state(self, configuration: Array) -> base.State:
        state, angles = self.information.allocState(), configuration[self._is_movable]
        state[0 : len(angles)] = angles.tolist()
        return state


class _BudgetedValidator(base.MotionValidator):
    """With its `budget` of configurations spent, it takes any motion for blocked, so that OMPL gives way."""

    def __init__(
        self, information: base.SpaceInformation, validator: MotionValidator, start: Array, is_movable: Array
    ) -> None:
        super().__init__(information)
        self._validator, self._start, self._is_movable, self.budget = validator, start, is_movable, 0

    def configuration(self, state: base.State) -> Array:
        configuration = self._start.copy()
        configuration[self._is_movable] = state[0 : int(self._is_movable.sum())]
        return configuration

    def checkMotion(self, start: base.State, end: base.State) -> bool:
        if self.budget <= 0:
            return False
        configurations = segment(self.configuration(start), self.configuration(end))
        self.budget -= len(configurations)
        return self._validator.accepts(configurations)
