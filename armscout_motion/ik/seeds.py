"""Where the inverse kinematics starts from."""

import numpy as np
from scipy.spatial import KDTree

from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose
from armscout_motion.validity.checker import StateValidityChecker

CONFIGURATIONS = 20_000
BATCHES = 40  # so that another thread never waits long for Python's interpreter lock
TURN_WEIGHT = 0.12  # m that count as much as a radian
SEEDS = 24  # for one goal


class IkSeedTable:
    """Many random configurations of an arm, by where they put the hand. It is slow to build."""

    def __init__(self, checker: StateValidityChecker, start: Array) -> None:
        """Joints that do not move stay as in `start`."""
        self._turn_weight, (low, high) = TURN_WEIGHT * checker.scale, checker.one_turn(start)
        self._configurations = np.random.default_rng(0).uniform(low, high, (CONFIGURATIONS, len(start)))
        frames = [checker.model.chain.hand_frames(batch) for batch in np.split(self._configurations, BATCHES)]
        positions, turns = map(np.concatenate, zip(*frames, strict=True))
        self._by_position, self._by_pose = KDTree(positions), KDTree(self._keys(positions, turns))

    def near(self, goal: HandPose) -> Array:
        """The configurations (SEEDS, n) that bring the hand nearest."""
        if goal.orientation is None:
            rows = self._by_position.query(goal.position, SEEDS)[1]
        else:
            rows = self._by_pose.query(self._keys(goal.position, goal.turn), SEEDS)[1]
        return np.asarray(self._configurations[rows])

    def _keys(self, positions: Array, turns: Array) -> Array:
        return np.concatenate(
            [positions, *(self._turn_weight * turns[..., axis] for axis in (0, 2))], axis=-1
        )


def random_seeds(start: Array, low: Array, high: Array, rng: np.random.Generator) -> Array:
    """(SEEDS, n), ever further from `start`. They serve a small range, or a model that keeps changing."""
    spread = np.linspace(0, 1, SEEDS + 1)[1:, None]
    return np.asarray(start + spread * (rng.uniform(low, high, (SEEDS, len(start))) - start))
