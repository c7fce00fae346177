"""Motions within the task's range, by a model that may be rough or still changing.

They come from the same checker, inverse kinematics, planner and timing as the `MotionServer`'s, with the
task's own law, wider margins and gentler limits. Nothing here needs OMPL.
"""

from dataclasses import replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.scheduler import Job
from armscout_motion.ik.seeds import random_seeds
from armscout_motion.ik.solutions import STEPS, GoalSampler
from armscout_motion.ik.solver import IkRequest
from armscout_motion.planning.planner import MotionPlanner
from armscout_motion.timing.paths import Path
from armscout_motion.tracking.executor import Executor
from armscout_motion.validity.checker import StateValidityChecker
from armscout_motion.validity.margins import Margins
from armscout_motion.validity.motion_validator import segment
from armscout_motion.validity.scene import PlanningScene

WIDE = Margins(
    gap=0.015,
    gap_deviations=0.0,
    padding=0.0,
    recovery=0.5,
    dead_end_seconds=0.0,
    keeps_clearance=True,
    range_share=0.88,  # nearer its ends, the law leaves too little torque
    offset_deviations=0.0,
    guard_room=0.0,
    strength_share=np.inf,  # a practice must go where the arm is weak, to learn that it is
)
UNCALIBRATED = replace(WIDE, gap_deviations=2.5, offset_deviations=5.0)  # for a model that is being learned
CREEPING = replace(WIDE, gap=0.0075)  # into the room that the guard leaves for a wrong model
STEP = 0.15  # rad between the configurations that are checked on a line, which such margins allow
EXACTNESS = 0.2  # of the task's tolerance, that a target is asked for with
TARGET_DRAWS = 100
SETTLING_SECONDS = 2.0  # at most


class NearHome:
    """Where a practice may go, and the motions to the task's own targets. It uses the executor's model."""

    def __init__(self, executor: Executor) -> None:
        self._executor, self._task = executor, executor.task
        self._scene = PlanningScene(self._task)
        self._law = self._task.law.creeping(0.0)  # the same, with shapes that no other thread measures
        self._creeping_law = self._task.law.creeping(self._task.cell.work_law.envelope.creep_speed)

    def checker(self, margins: Margins = WIDE) -> StateValidityChecker:
        law = self._creeping_law if margins is CREEPING else self._law
        return StateValidityChecker(self._scene, self._executor.model, law, margins)

    def bounds(self, margins: Margins = WIDE) -> tuple[Array, Array]:
        """The least and the greatest angles. A joint that does not move stays where it is."""
        is_movable = self._executor.model.is_movable
        return self.checker(margins).bounds(np.where(is_movable, self._task.home, self._executor.destination))

    def is_clear(self, start: Array, end: Array, margins: Margins = WIDE) -> bool:
        """Whether the straight line keeps the margins, once it has left `start`."""
        checker = self.checker(margins)
        return checker.is_valid(end) and bool(
            checker.clearances(segment(start, end, STEP)[1:]).is_valid.all()
        )

    def holds(self, configuration: Array) -> bool:
        """Whether it is in the task's range, and far enough from everything for a practice to start there."""
        excess = self._task.law.range.excess(configuration)[self._executor.model.is_movable]
        return bool((excess < 0).all()) and self.checker().is_valid(configuration)

    def draw_target(self, rng: np.random.Generator) -> Array:
        """One (3,) that the calibrated model can reach, for a cell that cannot know the true ones."""
        model, task, checker, bounds = self._executor.model, self._task, self.checker(), self.bounds()
        start = model.chain.hand(np.where(np.isnan(model.seized_at), task.home, model.seized_at))
        for _ in range(TARGET_DRAWS):
            configuration = np.clip(task.draw_configuration(rng), *bounds)
            target = model.chain.hand(configuration)
            if task.is_fair_target(target, start) and checker.is_valid(configuration):
                return target
        return start

    def reach(self, target: Array, rng: np.random.Generator) -> Job[bool]:
        """Moves the hand as near as it can to a point (3,). Returns whether the model has it there."""
        executor, goal, bounds = self._executor, HandPose(target), self.bounds()
        seeds, path = random_seeds(executor.destination, *bounds, rng), None
        for margins in (WIDE, CREEPING):
            sampler = GoalSampler(self.checker(margins), executor.gentle_limits())
            tolerance = Tolerance(EXACTNESS * self._task.tolerance)
            ends = yield from sampler.valid(goal, tolerance, executor.destination, seeds)
            if path := (yield from self._path_to(ends, margins)):
                break
        if not path:
            nearest = yield from sampler.solver.descend(seeds, IkRequest(goal, *bounds), 2 * STEPS)
            nearest_first = nearest[np.argsort(sampler.solver.misses(nearest, goal)[0])]
            path = yield from self._path_to(list(nearest_first), CREEPING)
        if not (yield from self._follow(path)):
            return False
        miss = np.linalg.norm(target - executor.model.chain.hand(executor.destination))
        return bool(miss + self._settling_error() <= self._task.tolerance)

    def go_home(self) -> Job[bool]:
        """Returns whether it got there."""
        home = np.where(self._executor.model.is_movable, self._task.home, self._executor.destination)
        path = (yield from self._path_to([home], WIDE)) or (yield from self._path_to([home], CREEPING))
        return (yield from self._follow(path)) and self._settling_error() <= self._task.tolerance

    def _path_to(self, ends: list[Array], margins: Margins) -> Job[Path | None]:
        """To the first of `ends` that is valid and has one."""
        checker = self.checker(margins)
        planner = MotionPlanner(checker, self._executor.gentle_limits(), search=None)
        for end in ends:
            try:
                if checker.is_valid(end):
                    return (yield from planner.plan(self._executor.destination, [end])).path
            except InputError:
                pass
            yield
        return None

    def _follow(self, path: Path | None) -> Job[bool]:
        """Returns whether it came to the path's end."""
        executor = self._executor
        if path is None or executor.model.diagnosis.problem:  # a model that is not trusted moves nothing
            return False
        yield from executor.start_along(path)
        if not (yield from executor.keep_up()):
            return False
        yield from executor.settle(SETTLING_SECONDS)
        return True

    def _settling_error(self) -> float:
        """m from the hand to the end of its motion, by the model."""
        executor = self._executor
        return float(np.linalg.norm(executor.hand() - executor.model.chain.hand(executor.destination)))
