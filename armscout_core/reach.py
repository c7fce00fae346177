"""Reaching a point with some joints locked: observation, action, targets and goal test."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field, PositiveFloat
from scipy.optimize import least_squares

from armscout_core.arrays import Array
from armscout_core.config import JointList, TaskConfig
from armscout_core.errors import InputError, unknown_choice
from armscout_core.files import shipped_config, shipped_names
from armscout_core.joints import NANOSECONDS, ArmState
from armscout_core.model import Kinematics
from armscout_core.profile import RobotProfile, load_profile
from armscout_core.safety import SafetyLimits, safe_torque
from armscout_core.settings import Schema, load_file
from armscout_core.task import Observation, Task

GRID_CELLS = 10  # per free joint
SURVEY_POSES = 2000
FAR_AWAY = 1.0  # m from every surveyed hand position, where refining the distance adds nothing
WORKSPACE_MARGIN = 0.05  # m around the surveyed hand positions


class ReachDefinition(Schema):
    robot: str
    locked: JointList
    joint_travel: tuple[PositiveFloat, ...]
    """rad that each joint may move from home."""
    max_torque: tuple[PositiveFloat, ...]
    decision_rate: PositiveFloat
    episode_seconds: PositiveFloat
    goal_radius: PositiveFloat
    target_travel: Annotated[float, Field(gt=0, le=1)]
    """The share of `joint_travel` that targets' poses are drawn from."""
    min_target_distance: PositiveFloat


class ReachTask(Task):
    """The state is the free joints' angles and then velocities, as shares of their limits."""

    def __init__(self, name: str, definition: ReachDefinition, profile: RobotProfile) -> None:
        _check_within_hardware(name, definition, profile)
        self.definition, self.profile = definition, profile
        self.locked = sorted({profile.joint_index(joint) for joint in definition.locked})
        self.free = [index for index in range(len(profile.joints)) if index not in self.locked]
        if not self.free:
            raise InputError(f"all joints of {profile.name} are locked; leave one free", "locked")

        count = len(self.free)
        super().__init__(name, Box(-1, 1, (2 * count,), np.float64), Box(-1, 1, (count,), np.float32))
        self.is_velocity[count:] = True
        self.kinematics = Kinematics(profile)
        self.home = profile.per_joint("home")
        self.travel = np.array(definition.joint_travel)
        self.limits = self._safety_limits()
        self.tick_ns = round(NANOSECONDS / profile.control_rate)
        self.ticks_per_decision = round(profile.control_rate / definition.decision_rate)
        self.max_steps = round(definition.episode_seconds * definition.decision_rate)
        self.start = self.kinematics.hand(self.home)
        self._survey_workspace()

    def observe(self, arm: ArmState, goal: Array) -> Observation:
        shares = [(arm.position - self.home) / self.travel, arm.velocity / self.limits.speed]
        state = np.concatenate([share[self.free] for share in shares])
        return Observation(np.clip(state, -1, 1), self.kinematics.hand(arm.position), goal)

    def torque(self, action: Array) -> Array:
        """The request (n,) in N·m for an action in [-1, 1] per free joint."""
        request = np.zeros(len(self.home))
        request[self.free] = np.clip(action, -1, 1) * self.limits.torque[self.free]
        return request

    def safe_torque(self, request: Array, arm: ArmState, previous: Array, elapsed: float) -> Array:
        points, jacobians = self.kinematics.watched_points(arm.position)
        return safe_torque(
            self.limits,
            request,
            position=arm.position,
            velocity=arm.velocity,
            points=points,
            jacobians=jacobians,
            previous=previous,
            elapsed=elapsed,
        )

    def reached(self, achieved: Array, goal: Array) -> Array:
        return np.asarray(np.linalg.norm(achieved - goal, axis=-1) <= self.definition.goal_radius)

    def draw_target(self, rng: np.random.Generator) -> Array:
        while True:  # ends: the survey found a valid target
            shares = self.definition.target_travel * rng.uniform(-1, 1, len(self.free))
            target = self.kinematics.hand(self.pose(shares))
            if np.linalg.norm(target - self.start) >= self.definition.min_target_distance:
                return target

    def pose(self, shares: Array) -> Array:
        """All joint angles, from the free joints' shares of their travel."""
        position = self.home.copy()
        position[self.free] += shares * self.travel[self.free]
        return position

    def nearest_pose(self, goal: Array, start: Array) -> Array:
        """The allowed pose near the joint angles `start` that brings the hand closest to `goal`."""
        shares = np.clip((start - self.home) / self.travel, -1, 1)[self.free]
        fit = least_squares(
            lambda x: self.kinematics.hand(self.pose(x)) - goal, shares, bounds=(-1, 1), max_nfev=10
        )
        return self.pose(fit.x)

    def distance_from_reach(self, goal: Array) -> float:
        """m from `goal` to the closest point that the free joints can bring the hand to."""
        distances = np.hypot.reduce(self._surveyed_hands - goal, axis=1)
        if distances.min() > FAR_AWAY:
            return float(distances.min())
        pose = self.nearest_pose(goal, self.pose(self._surveyed[distances.argmin()]))
        return float(np.linalg.norm(self.kinematics.hand(pose) - goal))

    def cells(self, states: Array) -> set[int]:
        angles = states[:, : len(self.free)]
        bins = np.minimum((angles + 1) / 2 * GRID_CELLS, GRID_CELLS - 1).astype(int)
        return set((bins @ GRID_CELLS ** np.arange(len(self.free))).tolist())

    def resolved_config(self) -> dict[str, Any]:
        return {"robot": self.definition.robot, "locked": tuple(str(index + 1) for index in self.locked)}

    def identity(self) -> dict[str, Any]:
        return {
            "robot": self.profile.name,
            "task": self.name,
            "joint_names": self.profile.joint_names,
            "locked": [index + 1 for index in self.locked],
            "control_rate": self.profile.control_rate,
            "decision_rate": self.definition.decision_rate,
            "home": self.home.tolist(),
            "joint_travel": self.travel.tolist(),
            "max_speed": self.limits.speed.tolist(),
            "max_torque": self.limits.torque.tolist(),
        }

    def safety_settings(self) -> dict[str, Any]:
        return self.limits.as_json()

    def _safety_limits(self) -> SafetyLimits:
        safety = self.profile.safety
        torque = np.array(self.definition.max_torque)
        torque[self.locked] = 0
        return SafetyLimits(
            torque=torque,
            torque_rate=self.profile.per_joint("max_torque_rate"),
            speed=self.profile.per_joint("max_speed"),
            lower=self.home - self.travel,
            upper=self.home + self.travel,
            gain=safety.braking_bandwidth * self.kinematics.inertia(self.home),
            approach_rate=safety.approach_rate,
            box_low=np.maximum(safety.box_low, [-np.inf, -np.inf, safety.table_height]) + safety.clearance,
            box_high=np.array(safety.box_high) - safety.clearance,
        )

    def _survey_workspace(self) -> None:
        points, _ = self.kinematics.watched_points(self.home)
        if ((points < self.limits.box_low) | (points > self.limits.box_high)).any():
            raise InputError(f"at home, {self.profile.name} is outside its safety box", "robot")
        self._surveyed = np.random.default_rng(0).uniform(-1, 1, (SURVEY_POSES, len(self.free)))
        hands = np.array([self.kinematics.hand(self.pose(shares)) for shares in self._surveyed])
        self._surveyed_hands = hands
        low, high = hands.min(axis=0) - WORKSPACE_MARGIN, hands.max(axis=0) + WORKSPACE_MARGIN
        self.goal_space = Box(low, high, dtype=np.float64)

        drawable = self.definition.target_travel * self._surveyed
        distances = (np.linalg.norm(self.kinematics.hand(self.pose(x)) - self.start) for x in drawable)
        if not any(distance >= self.definition.min_target_distance for distance in distances):
            raise InputError(
                f"with only joint {' and '.join(str(index + 1) for index in self.free)} free, the hand "
                f"cannot get {self.definition.min_target_distance * 100:g} cm from its start, so there "
                "is no valid target. Free another joint",
                "locked",
            )


def reach_task_names() -> list[str]:
    return shipped_names("tasks")


def load_reach_task(config: TaskConfig) -> ReachTask:
    if config.task not in reach_task_names():
        raise InputError(unknown_choice("arm task", config.task, reach_task_names()), "task")
    definition = load_file(shipped_config("tasks", f"{config.task}.yaml"), ReachDefinition)
    if config.locked is not None:
        definition = definition.model_copy(update={"locked": config.locked})
    robot = config.robot or definition.robot
    profile = load_profile(robot)
    if robot not in shipped_names("robots"):
        robot = str(Path(robot).resolve())  # a run is opened again from other folders
    return ReachTask(config.task, definition.model_copy(update={"robot": robot}), profile)


def _check_within_hardware(name: str, definition: ReachDefinition, profile: RobotProfile) -> None:
    if len(profile.joints) != len(definition.joint_travel):
        needed = f"{len(definition.joint_travel)} joints; {profile.name} has {len(profile.joints)}"
        raise InputError(f"{name} needs {needed}", "robot")
    if profile.control_rate % definition.decision_rate:
        raise InputError(
            f"{name} needs a control_rate that is a multiple of {definition.decision_rate:g}", "robot"
        )
    for joint, travel, torque in zip(
        profile.joints, definition.joint_travel, definition.max_torque, strict=True
    ):
        lower, upper = joint.range or (-np.inf, np.inf)
        if torque > joint.max_torque or joint.home - travel < lower or joint.home + travel > upper:
            needed = f"{torque:g} N·m and {travel:g} rad either side of home"
            raise InputError(f"{name} needs {needed}, beyond the limits of {joint.name}", "robot")
