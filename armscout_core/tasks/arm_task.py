"""What every task on an arm has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.workcell import Workcell
from armscout_core.tasks.parts.actions import ActionMapping
from armscout_core.tasks.parts.goal_test import GoalTest
from armscout_core.tasks.task import NO_TARGETS, Observation, Task

LATE_DECISION = 1.5  # decision periods, after which a step no longer shows what its action does


class ArmTask(Task, ABC):
    """Turns joint states into observations, and actions into requests, for environments and nodes alike.

    It sees only what a real cell gives: joint states, and a tracked object.
    """

    description = "a task with an arm"
    goal_test: GoalTest
    home_tolerance: float  # rad, and rad/s
    starts_anywhere = False  # whether an episode may start short of the pose from `draw_start`

    def __init__(
        self,
        cell: Workcell,
        state_space: Box,
        action_space: Box,
        actions: ActionMapping,
        goal_test: GoalTest,
        grid: Callable[[Array], set[int]] | None = None,
    ) -> None:
        super().__init__(cell.task_name, state_space, action_space, goal_test, (0.0, 1.0), grid)
        self.on_arm = self.cell = cell
        self.definition, self.arm, self.damage, self.law = cell.definition, cell.arm, cell.damage, cell.law
        self.actions = actions
        self.tolerance = goal_test.tolerance  # m within which a target counts as reached
        decision_rate = self.definition.decision_rate
        self.max_steps = round(self.definition.episode_seconds * decision_rate)
        self.periods_per_step = round(self.arm.profile.control_rate / decision_rate)
        self.step_ns = self.periods_per_step * self.arm.period_ns
        self.shortest_step_ns = self.step_ns - self.arm.period_ns // 2  # a driver's states jitter
        self.longest_step_ns = round(LATE_DECISION * self.step_ns)

    @abstractmethod
    def observe(self, state: ArmState, goal: Array) -> Observation:
        """Of a state that it `can_observe`."""

    @abstractmethod
    def draw_target(self, rng: np.random.Generator) -> Array:
        """A goal (3,) for training or scoring, in m in the base frame."""

    @abstractmethod
    def require_reachable(self, goal: Array) -> None:
        """Raises an `InputError` that says why a finite goal cannot be served."""

    def take_reward_from(self, topic: str) -> None:
        """No agent can then be told a goal, or relabel by the model."""
        self.goal_space, self.goal_test, self.reward_topic = NO_TARGETS, GoalTest(), topic

    def draw_start(self, rng: np.random.Generator, position: Array) -> Array:
        """(n,) rad from which an episode starts, for an arm that stands at `position`."""
        return self.home

    def holding_configuration(self, goal: Array, position: Array) -> Array:
        """Where to stay once the goal is reached at the joint angles `position`."""
        return position

    def can_observe(self, state: ArmState) -> bool:
        """False while a task with an object has not been told where that is."""
        return self.scene is None or state.tracked is not None

    def working_box(self) -> tuple[Array, Array]:
        """The lowest and the highest corner (3,) of where the hand may go, in m."""
        return self.law.box.low, self.law.box.high

    def torque(self, action: Array, state: ArmState) -> Array:
        """The request (n,) in N·m."""
        return self.actions.command(action, state).effort

    @property
    def survives_seizures(self) -> bool:
        """Whether a joint may seize unannounced, so that a controller watches for that."""
        return self.law.envelope.may_seize or self.actions.spares_any_joint

    @property
    def home(self) -> Array:
        """(n,) rad, where an episode starts."""
        return self.actions.home

    @property
    def start(self) -> Array:
        """(3,) m, the hand at home."""
        return self.actions.start

    def accepts(self, key: str, stored: Any, value: Any) -> bool:
        return stored == value or self.actions.absorbs(key, stored, value)

    def safety_settings(self) -> dict[str, Any]:
        return self.law.settings() | self.actions.settings()
