"""The valid configurations that put the hand at a goal, the quickest to get to first."""

from dataclasses import dataclass, field, replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.poses import TURN_TOLERANCE, HandPose, Tolerance
from armscout_core.robot.joints import nearest_turn
from armscout_core.scheduler import Job
from armscout_motion.ik.dead_ends import dead_end_penalties, first_within
from armscout_motion.ik.solver import SLIGHT_TURN_WEIGHT, IkRequest, IkSolver
from armscout_motion.timing.dynamic_limits import DynamicLimits
from armscout_motion.validity.checker import Constraint, StateValidityChecker

EXACT, NEAR_ENOUGH = 0.1, 0.55  # of a tolerance: what a solution should miss by at most, and what it may
STEPS, SHORTENING_STEPS, REFINING_STEPS = 12, 10, 9
AIMING_STEPS = 2
ENOUGH = 4  # solutions for one goal
SLOWER = 1.3  # times the quickest valid solution's time, beyond which no other is worth refining
BATCH = 6  # solutions that are checked in one piece of work
MOST_REFINED, DEEPEST = 10, 0.08  # solutions that are refined, and m of slack that one may lack
SAME = 0.2  # rad within which two solutions are one


@dataclass(frozen=True, order=True)
class _Solution:
    """A valid configuration, which sorts by its worth."""

    is_rough: bool  # only within the goal's tolerance
    cost: float  # s to get there, with its penalty
    configuration: Array = field(compare=False)


class GoalSampler:
    """Finds the configurations for a goal, from the seeds (N, n) that it is given and from the start."""

    def __init__(self, checker: StateValidityChecker, limits: DynamicLimits) -> None:
        self.checker, self.solver, self._limits = checker, IkSolver(checker, limits), limits

    def valid(self, goal: HandPose, tolerance: Tolerance, start: Array, seeds: Array) -> Job[list[Array]]:
        """The best first. Those that meet the goal exactly come before those only within its tolerance."""
        request = IkRequest(goal, *self.checker.bounds(start))
        padding = self.solver.has_spare_joints(goal) * self.checker.margins.padding * self.checker.scale
        candidates, penalties = yield from self._candidates(request, tolerance, start, seeds)
        found: list[_Solution] = []
        refined = 0
        for index, (candidate, penalty) in enumerate(zip(candidates, penalties, strict=True)):
            costs = [each.cost for each in found if not each.is_rough]
            is_slow = self._seconds(candidate, start) + penalty > SLOWER * min(costs, default=np.inf)
            if len(costs) >= ENOUGH or (is_slow and len(costs) > 1):
                break
            if index % BATCH == 0:
                yield
                batch = self.checker.clearances(candidates[index : index + BATCH]).slacks
            slacks = batch[index % BATCH]
            solution = candidate if slacks.min() >= 0 else None
            is_cramped = solution is None or slacks[Constraint.CONTACT] < padding / 2
            is_hopeful = slacks.min() > -DEEPEST * self.checker.scale or (not costs and index < ENOUGH)
            if is_cramped and is_hopeful and not is_slow and refined < MOST_REFINED:
                refined += 1
                solution = yield from self._refined(candidate, request, tolerance, padding, solution)
            if solution is not None:
                is_rough = not self._is_exact(solution, goal, tolerance)
                found.append(_Solution(is_rough, self._seconds(solution, start) + penalty, solution))
        return [each.configuration for each in sorted(found)]

    def within(self, request: IkRequest, tolerance: Tolerance, seeds: Array) -> Job[Array]:
        """Solutions (K, n) that keep to the request's bounds, and may break any constraint."""
        found = yield from self.solver.descend(seeds, request, STEPS)
        return np.asarray(found[self._misses(found, request.goal, tolerance) <= NEAR_ENOUGH])

    def nearest_turned(
        self, goal: HandPose, points: list[Array], start: Array, seeds: Array
    ) -> Job[list[Array]]:
        """Valid configurations at the goal's point, as `points` are. The first is turned nearest to it."""
        request = IkRequest(goal, *self.checker.bounds(start), SLIGHT_TURN_WEIGHT)
        point, found = replace(request, goal=HandPose(goal.position)), list(points)
        padding = self.checker.margins.padding * self.checker.scale / 2
        tolerance = Tolerance(self.checker.scene.task.tolerance)
        for seed in [*points, *seeds[:ENOUGH]] if points else []:
            turned = yield from self.solver.refine(
                np.clip(seed, request.low, request.high), request, padding, STEPS
            )
            turned = yield from self.solver.refine(turned, point, padding, STEPS)
            if self._is_exact(turned, point.goal, tolerance) and self.checker.is_valid(turned):
                found.append(self._unwound(turned, request, start))
        return sorted(found, key=lambda each: self.solver.misses(each[None], goal)[1][0])

    def aimed(self, ends: Array, goal: HandPose, shifts: Array) -> Job[tuple[Array, Array]]:
        """Solutions (K, n) for a true hand that is `shifts` (K, 3) m from the model's at each of the `ends`.

        It also returns the shifts that they make up for. An end stays where the arm is too cramped for that.
        """
        request = IkRequest(goal, *self.checker.bounds(ends[0]), shifts=-shifts)
        moved = yield from self.solver.descend(ends, request, AIMING_STEPS)
        before, after = (
            np.linalg.norm(self.checker.model.chain.hands(each) + shifts - goal.position, axis=1)
            for each in (ends, moved)
        )
        turns = self.solver.misses(moved, goal)[1] - self.solver.misses(ends, goal)[1]
        is_better = (
            (after < before) & (turns < EXACT * TURN_TOLERANCE) & self.checker.clearances(moved).is_valid
        )
        return np.where(is_better[:, None], moved, ends), shifts * is_better[:, None]

    def _candidates(
        self, request: IkRequest, tolerance: Tolerance, start: Array, seeds: Array
    ) -> Job[tuple[Array, Array]]:
        """Distinct solutions (K, n) that have not been checked, the best first, and their penalties in s."""
        found = yield from self.within(request, tolerance, np.vstack([start, seeds]))
        found, penalties = self._unwound(found, request, start), np.zeros(len(found))
        if len(found) and self.solver.has_spare_joints(request.goal):
            quicker = yield from self.solver.descend(found, request, SHORTENING_STEPS, start)
            quicker = yield from self.solver.descend(quicker, request, STEPS)
            penalties = yield from dead_end_penalties(
                quicker, self._limits.seconds(quicker - start), request, self.solver, self.checker
            )
            # These gather in a few places, which may all be invalid. So those that they came from stay.
            is_near = self._misses(quicker, request.goal, tolerance) <= NEAR_ENOUGH
            found, penalties = np.vstack([quicker[is_near], found]), np.append(penalties[is_near], penalties)
        order = np.argsort(self._limits.seconds(found - start) + penalties, kind="stable")
        order = order[first_within(found[order], SAME) == np.arange(len(order))]
        return found[order], penalties[order]

    def _refined(
        self, candidate: Array, request: IkRequest, tolerance: Tolerance, padding: float, valid: Array | None
    ) -> Job[Array | None]:
        """A valid solution near it: with the padding if it can be, else the `valid` one, or else any."""
        if padding:
            candidate = yield from self.solver.refine(candidate, request, padding, REFINING_STEPS)
            if self._is_exact(candidate, request.goal, tolerance) and self.checker.is_valid(candidate):
                return candidate
        if valid is not None:
            return valid
        close = yield from self.solver.refine(candidate, request, 0.0, REFINING_STEPS)
        is_near = self._misses(close[None], request.goal, tolerance)[0] <= NEAR_ENOUGH
        return close if is_near and self.checker.is_valid(close) else None

    def _misses(self, configurations: Array, goal: HandPose, tolerance: Tolerance) -> Array:
        """(N,) as a share of the tolerance, in position or in orientation."""
        if not len(configurations):
            return np.zeros(0)
        distances, angles = self.solver.misses(configurations, goal)
        turn = min(tolerance.orientation, TURN_TOLERANCE)
        return np.asarray(np.maximum(distances / tolerance.position, angles / turn))

    def _is_exact(self, configuration: Array, goal: HandPose, tolerance: Tolerance) -> bool:
        """However wide the tolerance is."""
        miss, own = self._misses(configuration[None], goal, tolerance)[0], self.checker.scene.task.tolerance
        exact = EXACT if goal.orientation is None else 2 * EXACT
        return bool(miss <= min(exact * own / tolerance.position, NEAR_ENOUGH))

    def _seconds(self, configuration: Array, start: Array) -> float:
        return float(self._limits.seconds(configuration - start))

    def _unwound(self, configurations: Array, request: IkRequest, start: Array) -> Array:
        """With each continuous joint in the turn that is nearest to `start`."""
        nearest = nearest_turn(configurations, start)
        may_turn = self.checker.scene.is_continuous & (request.low <= nearest) & (nearest <= request.high)
        return np.where(may_turn, nearest, configurations)
