"""What an agent may know about its task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from gymnasium.spaces import Box, Discrete

from armscout_core.arrays import Array
from armscout_core.errors import InputError

if TYPE_CHECKING:
    from armscout_core.tasks.arm_task import ArmTask

TaskT = TypeVar("TaskT", bound="Task")


@dataclass(frozen=True)
class Observation:
    state: Array
    achieved: Array  # where the hand is; empty in a task without targets
    goal: Array  # where it should be; empty likewise

    def parts(self) -> tuple[Array, Array, Array]:
        return self.state, self.achieved, self.goal


@dataclass(frozen=True)
class Transition:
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


class Task(ABC):
    """The spaces that an agent works in, and the goal test."""

    description: ClassVar[str]  # of its class, for a message
    has_goal = True  # false where only the return counts
    is_goal_only = True  # false where steps on the way earn rewards too
    ends_at_goal = True  # otherwise only the last step is judged
    has_practice = False  # whether a learning episode is a practice, in which the agent sets its own goals
    acts_on_the_hand = False  # and sees only it, so that a policy keeps its meaning under any damage
    takes_faults = False  # whether its simulated arm can have any
    has_object = False
    has_gripper = False

    def __init__(self, name: str, state_space: Box, action_space: Box | Discrete) -> None:
        self.name = name
        self.state_space = state_space
        self.action_space = action_space
        self.is_velocity = np.zeros(state_space.shape, dtype=bool)
        self.goal_space = Box(0.0, 1.0, (0,), np.float64)

    @classmethod
    def of(cls: type[TaskT], task: "Task", needer: str = "this", key: str | None = None) -> TaskT:
        """`task`, for code that is written for this class's observations and actions alone."""
        if not isinstance(task, cls):
            raise InputError(f"{needer} needs {cls.description}, not {task.name}", key)
        return task

    @abstractmethod
    def reached(self, achieved: Array, goal: Array) -> Array:
        """The goal test, over any leading shape."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """What gives observations and actions their meaning. A checkpoint must match all of it."""

    @property
    def on_arm(self) -> "ArmTask | None":
        """This task with its arm, its damage and its safety law, or None if it has no arm."""
        return None

    @property
    def has_targets(self) -> bool:
        return self.goal_space.shape != (0,)

    @property
    def has_pixels(self) -> bool:
        """Whether a state is a stack of grey frames, and not a vector."""
        return len(self.state_space.shape) == 3

    def state_label(self, index: int) -> str:
        """What one number of the state is, for a plot."""
        return f"state {index + 1}"

    def could_be_goal(self, achieved: Array) -> Array:
        """Whether places that were reached by accident may stand in for goals."""
        return np.ones(achieved.shape[:-1], dtype=bool)

    def cells(self, states: Array) -> set[int]:
        """The coverage grid's cells that `states` (T, d) lie in; none if the task has no grid."""
        return set()

    def resolved_config(self) -> dict[str, Any]:
        """The `TaskConfig` values that the task filled in or normalised."""
        return {}

    def safety_settings(self) -> dict[str, Any]:
        """What changes how the arm answers near its limits, but not what an action means."""
        return {}


class ArmlessTask(Task):
    """A Gymnasium environment's task. Its goal is fixed, and only the environment can test it."""

    description = "a task without an arm"

    def reached(self, achieved: Array, goal: Array) -> Array:
        return np.zeros(achieved.shape[:-1], dtype=bool)

    def identity(self) -> dict[str, Any]:
        return {"task": self.name}
