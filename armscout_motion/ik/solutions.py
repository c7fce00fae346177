"""The joint angles that put the hand at a goal, the quickest to get to first."""

from dataclasses import replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.poses import TURN_TOLERANCE, HandPose, Tolerance
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.joints import nearest_turn
from armscout_core.safety.law import SafetyLaw
from armscout_core.scheduler import Job
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.ik.seeds import IkSeedTable
from armscout_motion.ik.solver import Aim, Inverse
from armscout_motion.timing.dynamic_limits import DynamicLimits
from armscout_motion.validity.checker import StateValidityChecker

COMFORT = 0.02  # m between parts beyond the least gap, wherever that can be had
EXACT, NEAR_ENOUGH = 0.1, 0.55  # of a tolerance: what a solution should miss by at most, and what it may
SEEDS, STEPS = 32, 12
POINT_TRIES, POINT_CHOICES = 10, 3  # descents for each margin, and solutions among which to choose
POSE_TRIES = 20
HURRIED_STEPS, MENDING_STEPS = 7, 4
LATER = 1.0  # s after the quickest solution, beyond which a seed is not worth a descent
SAME = 0.1  # rad within which two solutions are one
GENTLE_TURN = 0.02  # m for each radian, so that the position comes first
POSE_JOINTS = 6


class Destinations:
    def __init__(self, task: RecoverTask, model: CalibratedModel, law: SafetyLaw, here: Array) -> None:
        """`law` is the guard's. Joints that do not move stay as in `here`."""
        self.freedom, self.agility = StateValidityChecker(task, model, law), DynamicLimits(task, model, law)
        self.inverse = Inverse(self.freedom, self.agility, task.links.linkage)
        self._geometry, self._tolerance = model.chain, task.tolerance
        self._atlas = IkSeedTable(self.freedom, self._geometry, here)
        self.has_too_few_joints = self.freedom.is_usable.sum() < POSE_JOINTS

    def allowed(self, goal: HandPose, here: Array, tolerance: Tolerance) -> Job[list[Array]]:
        """Empty if there is none with just that orientation."""
        solve = self._for_point if goal.orientation is None else self._for_pose
        return (yield from solve(goal, here, tolerance))

    def regardless(
        self, goal: HandPose, here: Array, tolerance: Tolerance, *, to_the_ends: bool = False
    ) -> Job[list[Array]]:
        """Solutions that may break any rule but the joints' allowed ranges, or only their mechanical ones."""
        low, high = self.freedom.mechanical_bounds(here) if to_the_ends else self.freedom.bounds(here)
        aim, poses = Aim(goal, low, high), []
        for seed in self._atlas.near(goal, here, SEEDS // 4):
            pose = yield from self.inverse.descend(seed, aim, STEPS)
            poses += [pose] * (self._miss(pose, goal, tolerance) <= NEAR_ENOUGH)
        return poses

    def seconds(self, poses: Array | list[Array], here: Array) -> Array:
        return np.asarray(self.agility.seconds(np.subtract(poses, here)).max(axis=-1))

    def _for_point(self, goal: HandPose, here: Array, tolerance: Tolerance) -> Job[list[Array]]:
        seeds = self._atlas.near(goal, here, SEEDS)
        survey = self.freedom.survey(seeds)
        yield
        # A joint with little lever need not go as far as in the seed.
        levers = np.linalg.norm(survey.guards_jacobians[:, 0], axis=1).mean(axis=0)
        seconds = (self.agility.seconds(seeds - here) * np.sqrt(levers / levers.max())).max(axis=1)
        seeds = np.vstack([here, seeds[np.lexsort([seconds, ~survey.is_allowed])]])
        least, nearest = float(self.freedom.margins(seeds[1:4]).max()), []
        for margin in (least + COMFORT * self.freedom.size, least):
            aim, poses = Aim(goal, *self.freedom.bounds(here), margin), []
            for seed in seeds[:POINT_TRIES]:
                hurried = yield from self.inverse.descend(seed, replace(aim, hurry_from=here), HURRIED_STEPS)
                pose = self._nearby((yield from self.inverse.descend(hurried, aim, HURRIED_STEPS)), here)
                miss = self._allowed_miss(pose, goal, tolerance)
                if miss * tolerance.position <= EXACT * self._tolerance:
                    poses.append(pose)
                elif miss <= NEAR_ENOUGH:
                    nearest.append((miss, pose))
                if len(poses) == POINT_CHOICES:
                    break
            if poses:
                return self._quickest_first(poses, here)
        return [pose for _, pose in sorted(nearest, key=lambda each: each[0])[:POINT_CHOICES]]

    def _for_pose(self, goal: HandPose, here: Array, tolerance: Tolerance) -> Job[list[Array]]:
        seeds = self._atlas.near(goal, here, POSE_TRIES)
        seeds = np.vstack([here, seeds[np.argsort(self.seconds(seeds, here))]])
        aim = Aim(goal, *self.freedom.bounds(here))
        exact: list[Array] = []
        rough: list[Array] = []  # within the tolerance only
        for seed in seeds:
            if len(exact) > 1 and self.seconds(seed, here) > self.seconds(exact, here).min() + LATER:
                break
            pose = self._nearby((yield from self.inverse.descend(seed, aim, STEPS)), here)
            is_new = all(np.abs(pose - other).max() > SAME for other in exact + rough)
            if not is_new or self._miss(pose, goal, tolerance) > NEAR_ENOUGH:
                continue
            if not self.freedom.survey(pose[None]).is_allowed[0]:  # the tolerance may be room enough
                careful = replace(aim, margin=float(self.freedom.margins(pose[None])[0]))
                pose = yield from self.inverse.descend(pose, careful, MENDING_STEPS)
            if (miss := self._allowed_miss(pose, goal, tolerance)) <= NEAR_ENOUGH:
                is_exact = miss * tolerance.position <= 2 * EXACT * self._tolerance
                (exact if is_exact else rough).append(pose)
        return self._quickest_first(exact, here) + self._quickest_first(rough, here)

    def position_first(self, goal: HandPose, here: Array, tolerance: Tolerance) -> Job[list[Array]]:
        """Poses at the goal's point, of which the first is turned nearest to it."""
        point = HandPose(goal.position)
        poses = yield from self._for_point(point, here, tolerance)
        for seed in [*poses, *self._atlas.near(goal, here, POINT_TRIES // 2)] if poses else []:
            margin = float(self.freedom.margins(seed[None])[0]) + COMFORT * self.freedom.size / 2
            aim = Aim(goal, *self.freedom.bounds(here), margin, GENTLE_TURN)
            turned = yield from self.inverse.descend(seed, aim, STEPS)
            pose = self._nearby(
                (yield from self.inverse.descend(turned, replace(aim, goal=point), STEPS)), here
            )
            if self._allowed_miss(pose, point, Tolerance(min(tolerance.position, self._tolerance))) <= EXACT:
                poses.append(pose)
        return sorted(poses, key=lambda pose: self.inverse.hand(pose).angle_to(goal) or 0.0)

    def _miss(self, pose: Array, goal: HandPose, tolerance: Tolerance) -> float:
        """As a share of the tolerance, in position or in orientation."""
        hand, turn = self.inverse.hand(pose), min(tolerance.orientation, TURN_TOLERANCE)
        return max(hand.distance_to(goal) / tolerance.position, (hand.angle_to(goal) or 0.0) / turn)

    def _allowed_miss(self, pose: Array, goal: HandPose, tolerance: Tolerance) -> float:
        """Infinite for a pose that breaks a rule."""
        miss = self._miss(pose, goal, tolerance)
        return miss if miss <= NEAR_ENOUGH and self.freedom.survey(pose[None]).is_allowed[0] else np.inf

    def _nearby(self, pose: Array, here: Array) -> Array:
        return np.where(self.freedom.is_continuous, nearest_turn(pose, here), pose)

    def _quickest_first(self, poses: list[Array], here: Array) -> list[Array]:
        return sorted(poses, key=lambda pose: float(self.seconds(pose, here)))
