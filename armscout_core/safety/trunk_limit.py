"""The limit that keeps the hand and the wrist from touching the arm's own base and upper arm."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.profile import RobotProfile
from armscout_core.safety.walls import Gaps, WallLimit

HAND = "hand"


class TrunkLimit(WallLimit):
    """near = the distance from a kept point to a piece of the trunk, less that point's clearance.

    The trunk is a line of straight pieces, between fixed points and watched bodies.
    """

    name = "trunk"

    def __init__(self, profile: RobotProfile) -> None:
        assert profile.hardware
        trunk, kept = profile.hardware.trunk, profile.hardware.trunk_clearance
        watched = [HAND, *profile.safety.watched_bodies]
        # Each corner is a mix of the watched points, plus a constant.
        self._mix = np.array([[corner == name for name in watched] for corner in trunk], dtype=float)
        self._fixed = np.array([(0, 0, 0) if isinstance(corner, str) else corner for corner in trunk])
        self._kept = [watched.index(name) for name in kept]
        self._clearance = np.array(list(kept.values()))[:, None]

    def gaps(self, points: Array, jacobians: Array) -> Gaps:
        corners = (self._mix @ points + self._fixed)[..., None, :, :]
        start, along = corners[..., :-1, :], np.diff(corners, axis=-2)  # (..., 1, pieces, 3)
        offset = points[..., self._kept, None, :] - start  # (..., kept, pieces, 3)
        squares = np.maximum((along**2).sum(axis=-1), 1e-12)  # a piece may be a point
        share = np.clip((offset * along).sum(axis=-1) / squares, 0, 1)[..., None]
        away = offset - share * along
        distance = np.maximum(np.linalg.norm(away, axis=-1), 1e-9)
        # The closest point of a piece moves as a blend of its two ends.
        kept = np.eye(points.shape[-2])[self._kept, None]
        mix = kept - (1 - share) * self._mix[:-1] - share * self._mix[1:]
        rates = np.einsum("...ksx,...ksp,...pxn->...ksn", away / distance[..., None], mix, jacobians)
        near = (distance - self._clearance).reshape(*points.shape[:-2], -1)
        return Gaps(near, np.full_like(near, np.inf), rates.reshape(*near.shape, -1))
