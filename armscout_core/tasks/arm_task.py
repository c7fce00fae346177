"""What every task on an arm has."""

from abc import abstractmethod
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from armscout_core.arrays import Array
from armscout_core.kinematics.forward import Kinematics
from armscout_core.robot.joints import ArmState
from armscout_core.safety.workcell import Workcell
from armscout_core.tasks.drive import Drive
from armscout_core.tasks.task import Observation, Task

LATE_DECISION = 1.5  # decision periods, after which a step no longer shows what its action does


class ArmTask(Task):
    """Turns joint states into observations, and actions into requests, for environments and nodes alike.

    It sees only what a real cell gives: joint states, and a tracked object.
    """

    steers_between_decisions = False  # whether a request also depends on the states since the last one
    clear_pose: Array  # (n,) rad, where the arm waits while the scene is reset
    home_tolerance: float  # rad, and rad/s

    def __init__(self, cell: Workcell, state_space: Box, action_space: Box) -> None:
        super().__init__(cell.task_name, state_space, action_space)
        self.cell, self.definition = cell, cell.definition
        self.arm, self.damage, self.law = cell.arm, cell.damage, cell.law
        self.home = cell.law.home  # (n,) rad, where an episode starts
        self.start = self.arm.kinematics.hand(self.home)  # (3,) m, the hand at home
        decision_rate = self.definition.decision_rate
        self.max_steps = round(self.definition.episode_seconds * decision_rate)
        self.periods_per_step = round(self.arm.profile.control_rate / decision_rate)
        self.step_ns = self.periods_per_step * self.arm.period_ns
        self.shortest_step_ns = self.step_ns - self.arm.period_ns // 2  # a driver's states jitter
        self.longest_step_ns = round(LATE_DECISION * self.step_ns)

    @abstractmethod
    def observe(self, state: ArmState, goal: Array) -> Observation:
        """`state` has the object, if the task has one."""

    @abstractmethod
    def torque(self, action: Array, state: ArmState) -> Array:
        """The request (n,) in N·m, to be held until the next decision."""

    @abstractmethod
    def draw_target(self, rng: np.random.Generator) -> Array:
        """A goal (3,) for training or scoring, in m in the base frame."""

    @abstractmethod
    def require_reachable(self, goal: Array) -> None:
        """Raises an `InputError` that says why a finite goal cannot be served."""

    @abstractmethod
    def holding_pose(self, goal: Array, position: Array) -> Array:
        """Where to stay once the goal is reached at the joint angles `position`."""

    def new_drive(self) -> Drive:
        return Drive(self.torque)

    def steer_to(self, pose: Array, state: ArmState) -> Array:
        """A request that moves the free joints to the angles `pose`, and holds them there."""
        return self.law.servo(pose, state)

    def can_start_from(self, position: Array) -> bool:
        """Whether a policy can set off for a goal from these joint angles."""
        return True

    @property
    def problem(self) -> str | None:
        """Why the arm must not go on, if its requests have shown a reason."""
        return None

    @property
    def believed_model(self) -> Kinematics:
        """The profile's, unless the task acts through a learned one."""
        return self.arm.kinematics

    @property
    def on_arm(self) -> "ArmTask":
        return self

    @property
    def tolerance(self) -> float:
        """m within which a target counts as reached."""
        return self.definition.goal_radius

    def reached(self, achieved: Array, goal: Array) -> Array:
        return np.asarray(np.linalg.norm(achieved - goal, axis=-1) <= self.tolerance)

    def resolved_config(self) -> dict[str, Any]:
        return self.cell.resolved_config()

    def identity(self) -> dict[str, Any]:
        return self.cell.identity()

    def safety_settings(self) -> dict[str, Any]:
        return self.law.settings()
