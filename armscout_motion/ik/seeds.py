"""Many random poses of an arm, by where they put the hand. They start the inverse kinematics."""

import numpy as np
from scipy.spatial import KDTree

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.joints import nearest_turn
from armscout_motion.validity.checker import StateValidityChecker

POSES = 20_000
BATCHES = 40  # so that another thread never waits long for Python's interpreter lock
TURN_WEIGHT = 0.12  # m that count as much as a radian


class IkSeedTable:
    def __init__(self, freedom: StateValidityChecker, chain: Chain, here: Array) -> None:
        """Joints that do not move stay as in `here`."""
        self._is_continuous, self._turn_weight = freedom.is_continuous, TURN_WEIGHT * freedom.size
        low, high = freedom.whole_turn(here)
        self._poses = np.random.default_rng(0).uniform(low, high, (POSES, len(here)))
        frames = [chain.hand_frames(batch) for batch in np.split(self._poses, BATCHES)]
        positions, turns = map(np.concatenate, zip(*frames, strict=True))
        self._by_position, self._by_pose = KDTree(positions), KDTree(self._keys(positions, turns))

    def near(self, goal: HandPose, here: Array, count: int) -> Array:
        """The poses (count, n) that come nearest, each joint without a range in the turn nearest `here`."""
        if goal.orientation is None:
            poses = self._poses[self._by_position.query(goal.position, count)[1]]
        else:
            poses = self._poses[self._by_pose.query(self._keys(goal.position, goal.turn), count)[1]]
        return np.where(self._is_continuous, nearest_turn(poses, here), poses)

    def _keys(self, positions: Array, turns: Array) -> Array:
        return np.concatenate(
            [positions, *(self._turn_weight * turns[..., axis] for axis in (0, 2))], axis=-1
        )
