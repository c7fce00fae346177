"""What the policy sees of an observation, and the frame that it acts in. Any leading batch shape works."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics import differential_ik
from armscout_core.safety.workcell import Workcell
from armscout_core.tasks import fetch
from armscout_core.tasks.parts.joint_space import JointSpace
from armscout_core.tasks.parts.scene import Scene
from armscout_core.tasks.task import Observation, Task
from liberty_node.config import PpoConfig

NEAR = 0.01  # m within which a direction fades to zero


@dataclass(frozen=True)
class Frame:
    """A turn about the vertical and then, where `mirrored`, a reflection. Planar vectors are complex."""

    heading: Array  # of unit length: the frame's x axis
    mirrored: Array

    def inward(self, planar: Array) -> Array:
        turned = planar * self.heading.conj()
        return np.where(self.mirrored, turned.conj(), turned)

    def outward(self, planar: Array) -> Array:
        return np.asarray(np.where(self.mirrored, planar.conj(), planar) * self.heading)


class View:
    """The observation as it is, with the way to the goal."""

    def features(self, seen: Observation) -> Array:
        if not seen.goal.shape[-1]:
            return seen.state
        return np.concatenate([seen.state, seen.goal, seen.goal - seen.achieved], axis=-1)

    def size(self, task: Task) -> int:
        """How many features there are."""
        blank = Observation(np.zeros(task.state_space.shape), *np.zeros((2, *task.goal_space.shape)))
        return len(self.features(blank))

    def to_task(self, action: Array, seen: Observation) -> Array:
        return action

    def from_task(self, action: Array, seen: Observation) -> Array:
        return action


class FirstInputs(View):
    """A view without the observation's last numbers, such as contact forces.

    Those are mostly zero, so scaling them to unit variance turns each contact into a jolt of the policy.
    """

    def __init__(self, count: int) -> None:
        self._count = count

    def features(self, seen: Observation) -> Array:
        return seen.state[..., : self._count]


class AlignedView(View):
    """A view in a frame that turns with the push, so that the skill is learned once for all directions."""

    def __init__(self, scene: Scene, config: PpoConfig) -> None:
        self._centre = _planar(scene.centre)
        self._faces_goal, self._mirrors = config.aligned_frame == "goal", config.mirror

    def features(self, seen: Observation) -> Array:
        frame, state = self._frame(seen), seen.state
        ways = [state[..., fetch.OBJECT], seen.goal - seen.achieved]
        distances = [np.linalg.norm(way, axis=-1, keepdims=True) for way in ways]
        vectors = [
            *ways,
            *(way / (distance + NEAR) for way, distance in zip(ways, distances, strict=True)),
            state[..., fetch.HAND_VELOCITY],
            state[..., fetch.OBJECT_VELOCITY],
        ]
        planar = [frame.inward(_planar(vector)) for vector in vectors]
        planar.append(frame.inward(_planar(state[..., fetch.HAND]) - self._centre))
        # The fingers look the same after half a turn; the table's friction, and a cube, after a quarter.
        planar += [frame.inward(np.ones_like(frame.heading)) ** power for power in (1, 2, 4)]
        axes = (frame.inward(_planar(state[..., axis])) for axis in (fetch.OBJECT_FORWARD, fetch.OBJECT_UP))
        planar.append(np.sum([axis**4 for axis in axes], axis=0))
        heights = [vector[..., 2:] for vector in (*vectors, state[..., fetch.HAND])]
        flat = np.stack(planar, axis=-1)
        return np.concatenate(
            [flat.real, flat.imag, *heights, *distances, state[..., fetch.FINGERS]], axis=-1
        )

    def to_task(self, action: Array, seen: Observation) -> Array:
        return _with_planar(action, self._frame(seen).outward(_planar(action)))

    def from_task(self, action: Array, seen: Observation) -> Array:
        return _with_planar(action, self._frame(seen).inward(_planar(action)))

    def _frame(self, seen: Observation) -> Frame:
        ahead, aside = _planar(seen.state[..., fetch.OBJECT]), _planar(seen.goal - seen.achieved)
        if self._faces_goal:
            ahead, aside = aside, ahead
        heading = np.exp(1j * np.angle(ahead))
        return Frame(heading, ((aside * heading.conj()).imag < 0) & self._mirrors)


class JointsView(View):
    """A view that adds the way to the goal in the joints' own coordinates, by the arm's model.

    Without that, a policy must learn the arm's kinematics from its few successes.
    """

    def __init__(self, space: JointSpace, cell: Workcell) -> None:
        self._space, self._model, self._radius = space, cell.arm.new_model(), cell.definition.goal_radius

    def features(self, seen: Observation) -> Array:
        free, way = self._space.free, seen.goal - seen.achieved
        shares = seen.state[..., : len(free)].reshape(-1, len(free))
        jacobians = np.array(
            [self._model.watched_points(self._space.configuration(each))[1][0] for each in shares]
        )
        levers = jacobians.reshape(*way.shape, len(self._space.travel))[..., free]  # (..., 3, f) m/rad
        turns = differential_ik.solve(levers, way, self._radius)  # rad
        direction = turns / (np.linalg.norm(turns, axis=-1, keepdims=True) + NEAR)
        return np.concatenate([super().features(seen), turns, direction], axis=-1)


def plain_view(config: PpoConfig) -> View:
    """In the task's own frame."""
    return FirstInputs(config.first_inputs) if config.first_inputs else View()


def make_view(task: Task, config: PpoConfig) -> View:
    """For settings that `require_fit` has passed."""
    if config.aligned_frame == "none":
        return plain_view(config)
    if config.aligned_frame == "joints":
        assert task.joint_space and task.on_arm
        return JointsView(task.joint_space, task.on_arm)
    assert task.scene
    return AlignedView(task.scene, config)


def _planar(vector: Array) -> Array:
    return np.asarray(vector[..., 0] + 1j * vector[..., 1])


def _with_planar(action: Array, planar: Array) -> Array:
    return np.concatenate([planar.real[..., None], planar.imag[..., None], action[..., 2:]], axis=-1)
