"""Reaching a point with some joints locked: observation, action, targets and goal test."""

import numpy as np
from gymnasium.spaces import Box
from scipy.optimize import least_squares

from armscout_core.arrays import Array
from armscout_core.config.definitions import ReachDefinition
from armscout_core.errors import InputError
from armscout_core.robot.joints import ArmState
from armscout_core.safety.workcell import Workcell
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.task import Observation

GRID_CELLS = 10  # per free joint
SURVEY_POSES = 2000
FAR_AWAY = 1.0  # m from every surveyed hand position, where refining the distance adds nothing
WORKSPACE_MARGIN = 0.05  # m around the surveyed hand positions


class ReachTask(ArmTask):
    """The state is the free joints' angles and then velocities, as shares of their limits."""

    description = "a reach task"
    definition: ReachDefinition

    def __init__(self, cell: Workcell) -> None:
        self._free = cell.law.free
        count = len(self._free)
        super().__init__(cell, Box(-1, 1, (2 * count,), np.float64), Box(-1, 1, (count,), np.float32))
        self.is_velocity[count:] = True
        self.clear_pose = self.home
        usual = 0.05 if self.arm.driver else 0.02  # friction stops a softer servo sooner
        self.home_tolerance = max(usual, 1.5 * self.law.servo_error())
        self.travel = np.array(self.definition.joint_travel)
        self._survey_workspace()

    def observe(self, state: ArmState, goal: Array) -> Observation:
        angles = (state.position - self.home) / self.travel
        speeds = state.velocity / self.arm.top_speed
        shares = np.concatenate([angles[self._free], speeds[self._free]])
        return Observation(np.clip(shares, -1, 1), self.arm.kinematics.hand(state.position), goal)

    def state_label(self, index: int) -> str:
        is_velocity, place = divmod(index, len(self._free))
        return f"joint {self._free[place] + 1}'s {'velocity' if is_velocity else 'angle'}"

    def torque(self, action: Array, state: ArmState) -> Array:
        """The request (n,) in N·m for an action in [-1, 1] per free joint."""
        request = np.zeros(len(self.home))
        request[self._free] = np.clip(action, -1, 1) * self.law.torque.most[self._free]
        return request

    def action_of(self, request: Array) -> Array:
        """The inverse of `torque`."""
        return np.clip(request[self._free] / self.law.torque.most[self._free], -1, 1)

    def draw_target(self, rng: np.random.Generator) -> Array:
        while True:  # ends: the survey found a valid target
            shares = self.definition.target_travel * rng.uniform(-1, 1, len(self._free))
            target = self.arm.kinematics.hand(self.pose(shares))
            if np.linalg.norm(target - self.start) >= self.definition.min_target_distance:
                return target

    def pose(self, shares: Array) -> Array:
        """All joint angles, from the free joints' shares of their travel."""
        position = self.home.copy()
        position[self._free] += shares * self.travel[self._free]
        return position

    def holding_pose(self, goal: Array, position: Array) -> Array:
        """The nearby pose that brings the hand closest: it has only just entered the goal's sphere."""
        shares = np.clip((position - self.home) / self.travel, -1, 1)[self._free]
        fit = least_squares(
            lambda x: self.arm.kinematics.hand(self.pose(x)) - goal, shares, bounds=(-1, 1), max_nfev=10
        )
        return self.pose(fit.x)

    def require_reachable(self, goal: Array) -> None:
        gap = self.distance_from_reach(goal)
        if gap > self.definition.goal_radius:
            raise InputError(f"it is out of reach: the free joints bring the hand no closer than {gap:.3g} m")

    def distance_from_reach(self, goal: Array) -> float:
        """m from `goal` to the closest point that the free joints can bring the hand to."""
        distances = np.hypot.reduce(self._surveyed_hands - goal, axis=1)
        if distances.min() > FAR_AWAY:
            return float(distances.min())
        pose = self.holding_pose(goal, self.pose(self._surveyed[distances.argmin()]))
        return float(np.linalg.norm(self.arm.kinematics.hand(pose) - goal))

    def cells(self, states: Array) -> set[int]:
        angles = states[:, : len(self._free)]
        bins = np.minimum((angles + 1) / 2 * GRID_CELLS, GRID_CELLS - 1).astype(int)
        return set((bins @ GRID_CELLS ** np.arange(len(self._free))).tolist())

    def _survey_workspace(self) -> None:
        self._surveyed = np.random.default_rng(0).uniform(-1, 1, (SURVEY_POSES, len(self._free)))
        hands = np.array([self.arm.kinematics.hand(self.pose(shares)) for shares in self._surveyed])
        self._surveyed_hands = hands
        low, high = hands.min(axis=0) - WORKSPACE_MARGIN, hands.max(axis=0) + WORKSPACE_MARGIN
        self.goal_space = Box(low, high, dtype=np.float64)

        drawable = self.definition.target_travel * self._surveyed
        distances = (np.linalg.norm(self.arm.kinematics.hand(self.pose(x)) - self.start) for x in drawable)
        if not any(distance >= self.definition.min_target_distance for distance in distances):
            raise InputError(
                f"with only joint {' and '.join(str(index + 1) for index in self._free)} free, the hand "
                f"cannot get {self.definition.min_target_distance * 100:g} cm from its start, so there "
                "is no valid target. Free another joint",
                "locked",
            )
