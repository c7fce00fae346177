"""Kinematics for many poses at once, as a product of exponentials about one reference pose."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.forward import Kinematics


@dataclass(frozen=True)
class ArmPose:
    """In the base frame, after any leading batch shape. Columns of other joints are zero."""

    points: Array  # (P, 3) m: the hand, then the watched bodies
    jacobians: Array  # (P, 3, n)
    turn: Array  # (3, 3): the hand's rotation since the reference pose
    axes: Array  # (3, n): the hand's angular Jacobian


class BatchKinematics:
    """The hinges from the base to the hand, which must be the profile's first joints."""

    def __init__(self, kinematics: Kinematics, reference: Array) -> None:
        points, _ = kinematics.watched_points(reference)
        axes, anchors, depths = kinematics.hinges(reference)
        self._linkage, angles = kinematics.linkage, kinematics.linkage.angles(reference)
        self.length, self._joints = len(axes), len(angles)
        self._reference = angles[: self.length]
        self._last_joint = depths - 1
        self._moves = np.arange(self.length) < depths[:, None, None]  # (P, 1, length)
        self._points = np.append(points, np.ones((len(points), 1)), axis=1)[..., None]
        self._lines = np.zeros((self.length, 4, 2))  # each axis as a direction and a point
        self._lines[:, :3, 0], self._lines[:, :3, 1], self._lines[:, 3, 1] = axes, anchors, 1
        twists = np.zeros((self.length, 4, 4))
        twists[:, :3, :3] = np.cross(np.eye(3), axes[:, None])
        twists[:, :3, 3] = np.cross(anchors, axes)
        identity = np.broadcast_to(np.eye(4), twists.shape)
        self._series = np.stack([identity, twists, twists @ twists], axis=1).reshape(self.length, 3, 16)

    def points(self, position: Array) -> Array:
        """Only the `points` of `pose`, (N, P, 3), for positions (N, n)."""
        return self._moved_points(self._motions(self._linkage.angles(position))).transpose(1, 0, 2)

    def pose(self, position: Array) -> ArmPose:
        """In the model's joints, so a mimic has its own angle and its own column."""
        batch, motions = position.shape[:-1], self._motions(position)
        # From here the batch is the last axis, so that NumPy's inner loops are long.
        rows = motions.reshape(self.length, -1, 4)
        axes, anchors = np.ascontiguousarray(
            (rows @ self._lines).reshape(self.length, -1, 4, 2).transpose(3, 2, 0, 1)
        )[:, :3]
        points = self._moved_points(motions)
        levers = points.transpose(0, 2, 1)[:, :, None] - anchors  # (P, 3, length, N)
        ahead, behind = [1, 2, 0], [2, 0, 1]
        crossed = axes[ahead] * levers[:, behind] - axes[behind] * levers[:, ahead]
        columns = np.zeros((motions.shape[1], len(points) + 1, 3, self._joints))
        columns[:, :-1, :, : self.length] = (crossed * self._moves[..., None]).transpose(3, 0, 1, 2)
        columns[:, -1, :, : self.length] = axes.transpose(2, 0, 1)
        columns = columns.reshape(*batch, *columns.shape[1:])
        return ArmPose(
            points=points.transpose(1, 0, 2).reshape(*batch, -1, 3),
            jacobians=columns[..., :-1, :, :],
            turn=motions[-1, :, :3, :3].reshape(*batch, 3, 3),
            axes=columns[..., -1, :, :],
        )

    def _motions(self, position: Array) -> Array:
        """Rodrigues' formula, and then the running product from the base: (length, N, 4, 4)."""
        angles = (position.reshape(-1, self._joints)[:, : self.length] - self._reference).T
        weights = np.stack([np.ones_like(angles), np.sin(angles), 1 - np.cos(angles)], axis=-1)
        motions: Array = (weights @ self._series).reshape(self.length, -1, 4, 4)
        for joint in range(1, self.length):
            motions[joint] = motions[joint - 1] @ motions[joint]
        return motions

    def _moved_points(self, motions: Array) -> Array:
        rows = motions.reshape(self.length, -1, 4)[self._last_joint]
        return np.asarray((rows @ self._points).reshape(len(self._points), -1, 4)[..., :3])
