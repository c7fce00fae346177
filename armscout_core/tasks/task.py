"""What an agent may know about its task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
from gymnasium.spaces import Box, Discrete

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.safety.workcell import Workcell
from armscout_core.tasks.parts.fault_model import FaultModel
from armscout_core.tasks.parts.goal_test import GoalTest
from armscout_core.tasks.parts.joint_space import JointSpace
from armscout_core.tasks.parts.practice import Practice
from armscout_core.tasks.parts.scene import Gripper, Scene

TaskT = TypeVar("TaskT", bound="Task")
UNBOUNDED = (-np.inf, np.inf)
NO_TARGETS = Box(0.0, 1.0, (0,), np.float64)


@dataclass(frozen=True)
class Observation:
    """What an agent sees at a decision."""

    state: Array
    achieved: Array  # where the hand or the object is; empty in a task without an arm
    goal: Array  # where it should be; empty in a task without targets

    def parts(self) -> tuple[Array, Array, Array]:
        return self.state, self.achieved, self.goal


@dataclass(frozen=True)
class Transition:
    """One decision, and what came of it."""

    before: Observation
    action: Array
    reward: float
    after: Observation
    terminated: bool  # false at a time-out, whose future still counts


def as_observation(seen: Any) -> Observation:
    """From a Gymnasium environment's, or a vector environment's."""
    if isinstance(seen, dict):
        return Observation(
            *(np.asarray(seen[key]) for key in ("observation", "achieved_goal", "desired_goal"))
        )
    seen = np.asarray(seen)
    is_pixels = seen.ndim >= 3
    nothing = np.zeros((*seen.shape[: -3 if is_pixels else -1], 0), seen.dtype)
    return Observation(seen, nothing, nothing)


class Task:
    """The spaces that an agent works in, and the parts that its task has."""

    description: ClassVar[str]  # of a subclass, for a message
    on_arm: Workcell | None = None  # the arm, its damage and its safety law
    joint_space: JointSpace | None = None
    scene: Scene | None = None
    gripper: Gripper | None = None
    practice: Practice | None = None
    fault_model: FaultModel | None = None
    reward_topic: str | None = None  # on which a node hears the reward, if the world gives it

    def __init__(
        self,
        name: str,
        state_space: Box,
        action_space: Box | Discrete,
        goal_test: GoalTest | None = None,
        value_bounds: tuple[float, float] = UNBOUNDED,
        grid: Callable[[Array], set[int]] | None = None,
    ) -> None:
        self.name = name
        self.state_space = state_space
        self.action_space = action_space
        self.goal_space = NO_TARGETS
        self.is_velocity = np.zeros(state_space.shape, dtype=bool)
        self.goal_test = goal_test  # None where only the return counts
        self.value_bounds = value_bounds  # of a return, where only a goal or a failure is rewarded
        self._grid = grid

    @classmethod
    def of(cls: type[TaskT], task: "Task", needer: str = "this", key: str | None = None) -> TaskT:
        """Refuses a user's choice of task for what is written for this class's observations and actions."""
        if not isinstance(task, cls):
            raise InputError(f"{needer} needs {cls.description}, not {task.name}", key)
        return task

    @property
    def has_targets(self) -> bool:
        return self.goal_space.shape != (0,)

    @property
    def trial(self) -> str:
        """What sets one scored episode apart from another, for a report."""
        if not self.on_arm:
            return "episode"
        return "unseen target" if self.has_targets else "new start"

    def require_targets(self, needer: str, key: str) -> None:
        if not self.has_targets:
            why = f", since its reward is heard on {self.reward_topic}" * bool(self.reward_topic)
            raise InputError(f"{needer} needs a task with targets, and {self.name} has none{why}", key)

    @property
    def has_pixels(self) -> bool:
        """Whether a state is a stack of grey frames, and not a vector."""
        return len(self.state_space.shape) == 3

    def reached(self, achieved: Array, goal: Array) -> Array:
        """By the goal test, over any leading shape."""
        return (self.goal_test or GoalTest()).reached(achieved, goal)

    def state_label(self, index: int) -> str:
        """What one number of the state is, for a plot."""
        return self.joint_space.label(index) if self.joint_space else f"state {index + 1}"

    def cells(self, states: Array) -> set[int]:
        """The coverage grid's cells that `states` (T, d) lie in; none if the task has no grid."""
        return self._grid(states) if self._grid else set()

    def identity(self) -> dict[str, Any]:
        """What gives observations and actions their meaning."""
        return self.on_arm.identity() if self.on_arm else {"task": self.name}

    def accepts(self, key: str, stored: Any, value: Any) -> bool:
        """Whether a policy still fits, where its identity has `stored` and this task's has `value`."""
        return bool(stored == value)

    def resolved_config(self) -> dict[str, Any]:
        """The `TaskConfig` values that the task filled in or normalised."""
        return self.on_arm.resolved_config() if self.on_arm else {}

    def safety_settings(self) -> dict[str, Any]:
        """What changes how the arm answers near its limits, but not what an action means."""
        return {}
