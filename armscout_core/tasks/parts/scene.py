"""What a manipulation task has besides the arm. Arrays may have any leading batch shape."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.definitions import MIN_OBJECT_DISTANCE, TableScene
from armscout_core.robot.joints import ArmState, TrackedObject
from armscout_core.safety.law import SafetyLaw

FALLEN = 0.01  # m below where the object rests
FINGER_SPEED = 0.5  # m/s at full action
FINGER_CENTRING = 5.0  # 1/s
WIDE_OPEN = 0.95  # of the fingers' range


@dataclass(frozen=True)
class Scene:
    """A tracked object on a table. It is the object, and not the hand, that must reach the goal."""

    definition: TableScene
    centre: Array  # (3,) m in the base frame: the object at rest, in the middle of its starts
    velocity_weight: float = 1.0  # with which the tracker's velocity enters the observation

    def observe(self, tracked: TrackedObject, hand: Array) -> list[Array]:
        """Its position from the hand, its velocity, and its x and z axes."""
        return [tracked.position - hand, self.velocity_weight * tracked.velocity, *tracked.forward_and_up()]

    def draw_poses(self, rng: np.random.Generator, count: int) -> Array:
        """Positions and quaternions (count, 7) on the table, drawn as Gymnasium-Robotics draws them.

        They come from a child of `rng`, so a seed gives the same places whether or not it drew goals first.
        """
        spread, offsets, (rng,) = self.definition.object_range, np.zeros((count, 2)), rng.spawn(1)
        while (close := np.linalg.norm(offsets, axis=1) < MIN_OBJECT_DISTANCE).any():
            offsets[close] = rng.uniform(-spread, spread, (close.sum(), 2))
        return np.hstack([self.centre[:2] + offsets, np.tile([self.centre[2], 1, 0, 0, 0], (count, 1))])

    def has_fallen(self, position: Array) -> Array:
        """Off the table."""
        return np.asarray(position[..., 2] <= self.centre[2] - FALLEN)


class Gripper:
    """Two fingers that the agent moves together, by the last number of its action."""

    def __init__(self, law: SafetyLaw) -> None:
        self.joints = law.arm.fingers
        self.wide_open = WIDE_OPEN * law.range.upper[self.joints]  # m for each finger

    def observe(self, state: ArmState) -> list[Array]:
        """The fingers' mean opening, and its rate."""
        values = state.position, state.velocity
        return [each[..., self.joints].mean(axis=-1, keepdims=True) for each in values]

    def velocities(self, action: Array, state: ArmState) -> Array:
        """m/s for each finger, which also keep the pair centred."""
        openings = state.position[..., self.joints]
        off_centre = openings - openings.mean(axis=-1, keepdims=True)
        return np.asarray(FINGER_SPEED * action[..., -1:] - FINGER_CENTRING * off_centre)
