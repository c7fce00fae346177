"""A chain at some joint angles, and how its hand answers small errors in the chain."""

from functools import cached_property

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain, cross, moved, sides
from armscout_core.kinematics.corrections import Links, turns_about

RESTRAINT = 0.03  # m at the hand, that a change of one rad or m in a frame must be worth


def error_count(links: Links) -> int:
    """K: a turn and a shift for each frame at home, and then each joint's give and each joint's play."""
    return 6 * (len(links.axes) + 1) + 2 * len(links.home)


class PosedChain:
    """A chain at N configurations. Everything is in the base frame, and Jacobians are (N, 3, K)."""

    def __init__(self, chain: Chain, angles: Array, directions: Array | None = None) -> None:
        """`directions` (N, n) are the signs of the joints' last motions, where those are known."""
        self.chain, self.loads = chain, chain.loads(angles)
        self.sides = sides(self.loads, directions)
        link_angles = angles + chain.give * self.loads + chain.play * self.sides
        self._motions = chain.link_motions(link_angles).swapaxes(0, 1)

    @cached_property
    def turns(self) -> Array:
        """(N, 3, 3): the hand's rotation matrices."""
        return np.asarray(self._motions[:, -1, :3, :3] @ self.chain.hand_turn)

    def points(self, levers: Array | None = None) -> Array:
        """(N, 3) m: the hand, or the points `levers` of its own frame."""
        return moved(self._motions[:, -1], self.chain.on_hand(levers))

    def point_jacobians(self, levers: Array | None = None) -> Array:
        axes = self._motions[..., :3, :3].swapaxes(2, 3)  # (N, m + 1, axis, 3)
        arms = self.points(levers)[:, None] - self._motions[..., :3, 3]
        return self._with_deflections(cross(axes, arms[:, :, None]), axes)

    def turn_jacobians(self) -> Array:
        """Of the hand's rotation vector."""
        axes = self._motions[..., :3, :3].swapaxes(2, 3)
        return self._with_deflections(axes, np.zeros_like(axes))

    def by_joints(self, jacobians: Array) -> Array:
        """(N, 3, n): the derivatives by the joint angles, from those by the errors."""
        twists = self.chain.joint_twists
        return np.asarray(jacobians[..., : len(twists)] @ twists)

    def _with_deflections(self, by_turns: Array, by_shifts: Array) -> Array:
        by_frames = np.concatenate([by_turns, by_shifts], axis=2).reshape(len(by_turns), -1, 3).swapaxes(1, 2)
        by_joints = self.by_joints(by_frames)
        return np.concatenate(
            [by_frames, by_joints * self.loads[:, None], by_joints * self.sides[:, None]], axis=2
        )


def nearest_rigid(chain: Chain, angles: Array) -> Chain:
    """The chain without give or play whose hand is nearest at these angles (N, n), as a model file needs.

    Its base stays where it is.
    """
    rigid = Chain(chain.links, chain.frame_corrections)
    posed, frames = PosedChain(rigid, angles), len(chain.frame_corrections)
    rows = np.concatenate(posed.point_jacobians()[..., 6 : 6 * frames])
    gaps = (chain.hands(angles) - posed.points()).ravel()
    normal = rows.T @ rows + len(angles) * RESTRAINT**2 * np.eye(rows.shape[1])
    twists = np.linalg.solve(normal, rows.T @ gaps).reshape(-1, 6)
    motions = turns_about(twists[:, :3], np.zeros(3))
    motions[:, :3, 3] = twists[:, 3:]
    corrections = chain.frame_corrections.copy()
    corrections[1:] = np.linalg.inv(chain.placed[:-1]) @ motions @ chain.placed[1:]
    return Chain(chain.links, corrections)
