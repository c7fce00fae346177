"""Forward kinematics for many configurations at once, as a product of exponentials about home."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.poses import HandPose


class Chain:
    """An arm's hinges with their frame corrections. Angles are (N, n), and points in m in the base frame."""

    def __init__(self, links: Links, frame_corrections: Array) -> None:
        self.links, self.frame_corrections = links, frame_corrections
        self.placed = placed = frame_corrections.copy()  # how each link, and the hand, has moved at home
        for link in range(1, len(placed)):
            placed[link] = placed[link - 1] @ placed[link]
        self._axes = turned(placed[:-1], links.axes)
        self._anchors = moved(placed[:-1], links.anchors)
        self._hand = moved(placed[-1], links.hand)
        twists = np.zeros((len(links.axes), 4, 4))
        twists[:, :3, :3] = cross(np.eye(3), self._axes[:, None])
        twists[:, :3, 3] = cross(self._anchors, self._axes)
        self._twists, self._twists_squared = twists, twists @ twists

    def hand(self, angles: Array) -> Array:
        """(3,), for one configuration (n,)."""
        return np.asarray(self.hands(angles[None])[0])

    def hand_pose(self, angles: Array) -> HandPose:
        """For one configuration (n,)."""
        positions, turns = self.hand_frames(angles[None])
        return HandPose.of_matrix(positions[0], turns[0])

    def hands(self, angles: Array, levers: Array | None = None) -> Array:
        """(N, 3). With `levers` (N, 3), those points of the hand's own frame instead."""
        return moved(self.motions(angles)[:, -1], self.on_hand(levers))

    def hand_frames(self, angles: Array) -> tuple[Array, Array]:
        """The hands (N, 3), and their rotation matrices (N, 3, 3)."""
        motions = self.motions(angles)[:, -1]
        at_home = self.placed[-1, :3, :3] @ self.links.hand_turn
        return moved(motions, self._hand), motions[:, :3, :3] @ at_home

    def with_joint_jacobians(self, angles: Array) -> tuple[Array, Array]:
        """The hands (N, 3), and their derivatives (N, 3, n) by the joint angles."""
        motions = self.motions(angles)
        hands = moved(motions[:, -1], self._hand)
        levers = hands[:, None] - moved(motions[:, 1:], self._anchors)
        by_hinge = cross(turned(motions[:, 1:], self._axes), levers).swapaxes(1, 2)
        return hands, by_hinge @ self.links.linkage.matrix

    def lifts(self, angles: Array) -> Array:
        """(N, n) m/rad by which each joint raises the hand against gravity."""
        return np.asarray(self.links.up @ self.with_joint_jacobians(angles)[1])

    def twist_jacobians(self, angles: Array) -> Array:
        """(N, 3, 6 (m + 1)): the hand's derivatives by a small turn and shift of each frame at home."""
        motions = self.motions(angles)
        levers = moved(motions[:, -1], self._hand)[:, None] - motions[..., :3, 3]
        axes = motions[..., :3, :3].swapaxes(2, 3)  # (N, m + 1, axis, 3)
        columns = np.concatenate([cross(axes, levers[:, :, None]), axes], axis=2)
        return columns.reshape(len(angles), -1, 3).swapaxes(1, 2)

    def on_hand(self, levers: Array | None) -> Array:
        """Where the hand is at home, or the points `levers` (N, 3) of its own frame."""
        if levers is None:
            return self._hand
        return np.asarray(self._hand + levers @ (self.placed[-1, :3, :3] @ self.links.hand_turn).T)

    def motions(self, angles: Array) -> Array:
        """(N, m + 1, 4, 4): how the base, and then each link, has moved since home."""
        links = self.links
        turns = ((angles - links.home) @ links.linkage.matrix.T)[..., None, None]
        own = np.eye(4) + np.sin(turns) * self._twists + (1 - np.cos(turns)) * self._twists_squared
        motions = np.empty((len(angles), own.shape[1] + 1, 4, 4))
        motions[:, 0] = np.eye(4)
        for joint in range(own.shape[1]):
            motions[:, joint + 1] = motions[:, joint] @ own[:, joint]
        return motions


def turned(motions: Array, vectors: Array) -> Array:
    return np.asarray(np.einsum("...xy,...y->...x", motions[..., :3, :3], vectors))


def moved(motions: Array, points: Array) -> Array:
    return np.asarray(turned(motions, points) + motions[..., :3, 3])


def cross(a: Array, b: Array) -> Array:
    """`np.cross` spends several times as long on its arguments."""
    ahead, behind = [1, 2, 0], [2, 0, 1]
    return np.asarray(a[..., ahead] * b[..., behind] - a[..., behind] * b[..., ahead])
