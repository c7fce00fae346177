"""Reaching a point with some joints locked: observation, action, targets and goal test."""

from typing import cast

import numpy as np
from gymnasium.spaces import Box
from scipy.optimize import least_squares

from armscout_core.arrays import Array
from armscout_core.config.definitions import ReachDefinition
from armscout_core.errors import InputError
from armscout_core.robot.joints import ArmState
from armscout_core.safety.workcell import Workcell
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.parts.actions import JointTorques
from armscout_core.tasks.parts.goal_test import GoalTest
from armscout_core.tasks.parts.joint_space import JointSpace
from armscout_core.tasks.task import Observation

SURVEY_SIZE = 2000
FAR_AWAY = 1.0  # m from every surveyed hand position, where refining the distance adds nothing
WORKSPACE_MARGIN = 0.05  # m around the surveyed hand positions


class ReachTask(ArmTask):
    """A task in which the agent sees the free joints, and chooses their torques."""

    description = "a reach task"
    definition: ReachDefinition
    joint_space: JointSpace
    actions: JointTorques

    def __init__(self, cell: Workcell) -> None:
        law, definition = cell.law, cast(ReachDefinition, cell.definition)
        self.joint_space = space = JointSpace(law, np.array(definition.joint_travel))
        count = len(law.free)
        spaces = Box(-1, 1, (2 * count,), np.float64), Box(-1, 1, (count,), np.float32)
        super().__init__(
            cell, *spaces, JointTorques(law, law.free), GoalTest(definition.goal_radius), space.cells
        )
        self.is_velocity[count:] = True
        usual = 0.05 if self.arm.driver else 0.02  # friction stops a softer servo sooner
        self.home_tolerance = max(usual, 1.5 * law.servo_error())
        self._survey_workspace()

    def observe(self, state: ArmState, goal: Array) -> Observation:
        return Observation(self.joint_space.observe(state), self.arm.kinematics.hand(state.position), goal)

    def draw_target(self, rng: np.random.Generator) -> Array:
        while True:  # ends: the survey found a valid target
            shares = self.definition.target_travel * rng.uniform(-1, 1, len(self.law.free))
            target = self._hand_at(shares)
            if np.linalg.norm(target - self.start) >= self.definition.min_target_distance:
                return target

    def holding_configuration(self, goal: Array, position: Array) -> Array:
        """The nearby one that brings the hand closest: it has only just entered the goal's sphere."""
        shares = self.joint_space.shares(position)
        fit = least_squares(lambda x: self._hand_at(x) - goal, shares, bounds=(-1, 1), max_nfev=10)
        return self.joint_space.configuration(fit.x)

    def require_reachable(self, goal: Array) -> None:
        gap = self.distance_from_reach(goal)
        if gap > self.definition.goal_radius:
            raise InputError(f"it is out of reach: the free joints bring the hand no closer than {gap:.3g} m")

    def distance_from_reach(self, goal: Array) -> float:
        """m from `goal` to the closest point that the free joints can bring the hand to."""
        distances = np.hypot.reduce(self._surveyed_hands - goal, axis=1)
        if distances.min() > FAR_AWAY:
            return float(distances.min())
        nearest = self.joint_space.configuration(self._surveyed[distances.argmin()])
        return float(
            np.linalg.norm(self.arm.kinematics.hand(self.holding_configuration(goal, nearest)) - goal)
        )

    def _hand_at(self, shares: Array) -> Array:
        return self.arm.kinematics.hand(self.joint_space.configuration(shares))

    def _survey_workspace(self) -> None:
        self._surveyed = np.random.default_rng(0).uniform(-1, 1, (SURVEY_SIZE, len(self.law.free)))
        hands = np.array([self._hand_at(shares) for shares in self._surveyed])
        self._surveyed_hands = hands
        low, high = hands.min(axis=0) - WORKSPACE_MARGIN, hands.max(axis=0) + WORKSPACE_MARGIN
        self.workspace = self.goal_space = Box(low, high, dtype=np.float64)

        drawable = self.definition.target_travel * self._surveyed
        distances = (np.linalg.norm(self._hand_at(x) - self.start) for x in drawable)
        if not any(distance >= self.definition.min_target_distance for distance in distances):
            raise InputError(
                f"with only joint {' and '.join(str(index + 1) for index in self.law.free)} free, the hand "
                f"cannot get {self.definition.min_target_distance * 100:g} cm from its start, so there "
                "is no valid target. Free another joint, or lower min_target_distance",
                "locked",
            )
