"""Inverse kinematics on the corrected model, by mink."""

from dataclasses import dataclass

import mink
import numpy as np
from qpsolvers import Problem, solve_problem
from scipy.linalg import null_space

from armscout_core.arrays import Array
from armscout_core.description.model import HAND
from armscout_core.kinematics.forward import Linkage
from armscout_core.kinematics.poses import HandPose
from armscout_core.scheduler import Job
from armscout_motion.timing.dynamic_limits import DynamicLimits
from armscout_motion.validity.checker import StateValidityChecker

LONGEST_STEP = 0.5  # rad
STALLED, HURRIED_STALL = 0.004, 0.08  # rad of a step, under which a descent has got as far as it can
PIECE = 4  # steps in one piece of work
DAMPING, HURRIED_DAMPING = 1e-6, 5e-5  # m² for each rad²
CALM = 0.05  # further damping for each m² of error, so that a goal out of reach does not make the steps swing
HURRY = 2e-4  # m² that count as much as a second
RECOVERY = 0.01  # m by which one step must mend a broken rule, at most
INSIDE = 0.0005  # m of slack that a step aims for, since the rules are not linear
TURN_COST = 0.2  # m that count as much as a radian


@dataclass(frozen=True)
class Aim:
    """What a descent heads for, and what it must keep to."""

    goal: HandPose
    low: Array  # (n,) rad
    high: Array
    margin: float | None = None  # m between parts; None ignores all rules but the joints' bounds
    turn_cost: float = TURN_COST
    hurry_from: Array | None = (
        None  # (n,) rad: spare joints are spent on getting there quickly from this pose
    )


class Inverse:
    def __init__(self, freedom: StateValidityChecker, agility: DynamicLimits, linkage: Linkage) -> None:
        self._freedom, self._agility, self._linkage = freedom, agility, linkage
        self._configuration = freedom.scene.configuration
        self._hand_task = mink.FrameTask(
            HAND, "site", position_cost=1.0, orientation_cost=0.0, lm_damping=CALM
        )
        self._driven = np.eye(len(linkage.matrix))[linkage.driven]  # (n, m): from the model's joints to ours
        self._both_ways = np.vstack([self._driven[freedom.is_usable], -self._driven[freedom.is_usable]])
        # These rows keep a seized joint still, and a mimic with its leader.
        self._ties = null_space(linkage.matrix[:, freedom.is_usable].T).T

    def descend(self, pose: Array, aim: Aim, steps: int) -> Job[Array]:
        """From `pose` towards the goal, which it may not get to."""
        pose = np.clip(pose, aim.low, aim.high)
        is_hurried, longest = aim.hurry_from is not None, np.full(len(pose), LONGEST_STEP)
        for number in range(1, steps + 1):
            change = self.step(pose, aim, longest, HURRIED_DAMPING if is_hurried else DAMPING)
            if change is None:
                break
            pose = pose + change
            if np.abs(change).max() < (HURRIED_STALL if is_hurried else STALLED):
                break
            if number % PIECE == 0:
                yield
        yield
        return pose

    def step(self, pose: Array, aim: Aim, longest: Array, damping: float) -> Array | None:
        """One quadratic program. Returns the change (n,) of the angles, or None if the rules allow none."""
        size, is_usable = self._freedom.size, self._freedom.is_usable
        rows = self._both_ways
        room = np.minimum([aim.high - pose, pose - aim.low], longest)[:, is_usable].ravel()
        if aim.margin is not None:
            slacks, rates = self._freedom.near_rules(pose, aim.margin)
            rows = np.concatenate([rows, -rates @ self._driven])
            room = np.concatenate([room, np.maximum(slacks - INSIDE * size, -RECOVERY * size)])
        self._aim_from(pose, aim)
        tracking = mink.build_ik(self._configuration, [self._hand_task], 1.0, damping * size**2, limits=[])
        problem = Problem(tracking.P, tracking.q, rows, room, self._ties, np.zeros(len(self._ties)))
        if aim.hurry_from is not None:
            problem = self._hurried(problem, pose - aim.hurry_from)
        solution = solve_problem(problem, "daqp")
        return self._driven @ solution.x[: rows.shape[1]] * is_usable if solution.found else None

    def _hurried(self, problem: Problem, way: Array) -> Problem:
        """Adds the change in the time that `way` takes as a last unknown, which has a small cost."""
        is_usable, size, unknowns = self._freedom.is_usable, self._freedom.size, len(problem.q) + 1
        travel, speeds = self._agility.travel(float(self._agility.seconds(way).max()))
        cost, rows = np.eye(unknowns) * HURRIED_DAMPING * size**2 / 10, np.zeros((len(problem.h), unknowns))
        cost[:-1, :-1], rows[:, :-1] = problem.P, problem.G
        in_time = np.column_stack([self._both_ways, -np.tile(speeds[is_usable], 2)])
        room = np.concatenate([problem.h, (travel - way)[is_usable], (travel + way)[is_usable]])
        ties = np.column_stack([problem.A, problem.b])
        return Problem(
            cost, np.append(problem.q, HURRY * size**2), np.vstack([rows, in_time]), room, ties, problem.b
        )

    def hand(self, pose: Array) -> HandPose:
        self._configuration.update(self._linkage.angles(pose))
        site = self._configuration.data.site(HAND)
        return HandPose.of_matrix(site.xpos, site.xmat)

    def _aim_from(self, pose: Array, aim: Aim) -> None:
        hand, goal, task = self.hand(pose), aim.goal, self._hand_task
        is_point = goal.orientation is None
        orientation = hand.orientation if is_point else goal.orientation
        assert orientation is not None
        task.cost[3:] = 0.0 if is_point else aim.turn_cost * self._freedom.size
        task.set_target(mink.SE3(np.concatenate([orientation, goal.position])))
