"""Our addition for reach tasks: learn over the hand's motion, and choose the hand's velocity.

The state and the action then have the same size however many joints are free.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np
from gymnasium.spaces import Box

from armscout_core.arrays import Array
from armscout_core.learning.recent_choices import RecentChoices
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.task import Observation, Task, Transition
from emuq_node.config import EmuqConfig
from emuq_node.encoding import Encoding
from emuq_node.features import draw_frequencies
from emuq_node.hand_drive import HandDrive

MANY_JOINTS = 4  # free joints, from which torques are too many to learn. Stored runs with `auto` rely on it.
COAST_SHARE = 0.375  # of the response time, for which the kernel takes the hand to keep its velocity
PUSH_SHARE = 0.5  # of a decision, for which it takes the hand to have the chosen velocity
VELOCITY_LENGTH_SCALE = 8.0  # for the velocity and the action by themselves, which span [0, 1]
POSITION, VELOCITY, ACTION = slice(0, 3), slice(3, 6), slice(-3, None)  # columns; any goal lies between
_SPEED_TENSOR = "hand_speed"


def chooses_hand_velocity(task: Task, config: EmuqConfig) -> bool:
    """What `actions` means on this task. Raises an `InputError` if the task has no such choice."""
    if config.actions == "auto":
        return task.joint_space is not None and len(task.joint_space.free) >= MANY_JOINTS
    if config.actions == "hand_velocity":
        _reach_task(task)
    return config.actions == "hand_velocity"


def gentle_on_a_driver(task: Task, config: EmuqConfig) -> dict[str, str]:
    """Swinging between full torques would wear a physical arm's gearboxes."""
    is_physical = task.joint_space and task.on_arm and task.on_arm.arm.driver
    return {"actions": "hand_velocity"} if is_physical and config.actions == "auto" else {}


def holds_hand_velocities(tensors: Mapping[str, Array]) -> bool:
    return _SPEED_TENSOR in tensors


class HandEncoding(Encoding):
    """An encoding whose state is the hand's position and velocity, and whose actions are unit directions."""

    def __init__(self, task: Task, config: EmuqConfig, *, goal_in_state: bool) -> None:
        self._reach = reach = _reach_task(task)
        self._drive = HandDrive(reach, config.hand_response_time)
        self._speed = config.hand_speed * reach.definition.goal_radius / self._drive.decision_time  # m/s
        self._chosen = RecentChoices()  # directions
        fastest = np.full(3, self._speed)
        low, high = np.append(reach.workspace.low, -fastest), np.append(reach.workspace.high, fastest)
        states, actions = Box(low, high, dtype=np.float64), Box(-1, 1, (3,), np.float64)
        super().__init__(task, states, actions, goal_in_state=goal_in_state)
        self._set_features(self._frequencies(config, reach.definition.goal_radius), _directions())

    def task_action(self, candidate: int, observation: Observation) -> Array:
        direction = self.candidates[candidate]
        self._chosen.add(observation, direction)
        command = self._drive.command(self._speed * direction, observation)
        self.joint_velocity = command.velocity
        return self._reach.actions.action_of(command.effort)

    def action_taken(self, transition: Transition) -> Array:
        """A recorded step holds only torques, so its direction is the one that explains the hand's motion."""
        if (direction := self._chosen.at(transition.before)) is not None:
            return self.action(direction)
        velocity = self._drive.velocity_behind(transition.before, transition.after)
        return self.action(velocity / max(float(np.linalg.norm(velocity)), self._speed))

    def state_label(self, index: int) -> str:
        return f"the hand's {'velocity in ' * (index >= VELOCITY.start)}{'xyz'[index % 3]}"

    def tensors(self) -> dict[str, Array]:
        return super().tensors() | {_SPEED_TENSOR: np.array([self._speed])}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        super().restore(tensors)
        self._speed = float(tensors[_SPEED_TENSOR][0])

    def _raw_state(self, observation: Observation) -> Array:
        return np.append(observation.achieved, self._drive.hand_velocity(observation))

    def _frequencies(self, config: EmuqConfig, goal_radius: float) -> Array:
        """Ω of a kernel under which two steps are alike if they take the hand to the same place.

        That place is x + coast × v + push × u, for the position x, the velocity v and the chosen velocity u.
        It is linear in the state and the action, so the features still factor.
        """
        length_scales = np.full(len(self.low) + self.action_size, config.goal_length_scale)
        length_scales[POSITION] = config.hand_length_scale * goal_radius / self.span[POSITION]
        length_scales[VELOCITY] = length_scales[ACTION] = VELOCITY_LENGTH_SCALE
        frequencies = draw_frequencies(config.features, length_scales, config.seed)
        per_second = frequencies[:, POSITION] / self.span[POSITION] * self.span[VELOCITY]  # u spans as v does
        frequencies[:, VELOCITY] += COAST_SHARE * self._drive.response_time * per_second
        frequencies[:, ACTION] += PUSH_SHARE * self._drive.decision_time * per_second
        return frequencies


def _reach_task(task: Task) -> ReachTask:
    return ReachTask.of(task, "hand_velocity", "actions")


def _directions() -> Array:
    """(26, 3), to a cube's faces, edges and corners. Given a zero too, the policy would stand still."""
    steps = np.array([step for step in product((-1.0, 0.0, 1.0), repeat=3) if any(step)])
    return np.asarray(steps / np.linalg.norm(steps, axis=1, keepdims=True))
