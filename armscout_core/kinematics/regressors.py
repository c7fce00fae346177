"""The joint torques that links need, as linear functions of their masses, for many states at once.

A link's ten inertial parameters are its pseudo-inertia: the sum of m·p·pᵀ over its particles, where p is
(x, y, z, 1) in the base frame with the model at home. Its last row, the moments, alone gives its weight.
"""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain, cross


class Regressors:
    """Of one chain at the angles (N, n). It has m links."""

    def __init__(self, chain: Chain, angles: Array) -> None:
        links, count = chain.links, len(chain.links.axes)
        self._links, self._hinges = links, links.linkage.matrix[:count]  # (m, n)
        self._frames = frames = chain.motions(angles)[:, 1:] @ chain.placed[:-1]  # (N, m, 4, 4)
        axes = (frames[..., :3, :3] @ links.axes[..., None])[..., 0]
        anchors = (frames[..., :3, :3] @ links.anchors[..., None])[..., 0] + frames[..., :3, 3]
        self._twists = twists = np.zeros_like(frames)
        twists[..., :3, :3], twists[..., :3, 3] = cross(np.eye(3), axes[..., None, :]), cross(anchors, axes)
        # (N, n, m, 3, 4): how each joint moves each link's particles.
        slopes = np.cumsum(self._hinges.T[..., None, None] * twists[:, None, :, :3], axis=2)
        self._slopes = slopes @ frames[:, None]
        self._rises = links.up @ self._slopes
        hand = frames[:, -1] @ np.linalg.solve(chain.placed[-2], np.append(chain.on_hand(None), 1))
        self.lifts: Array = (links.up @ slopes[:, :, -1] @ hand[..., None])[..., 0]  # (N, n) m/rad

    def by_moments(self) -> Array:
        """(N, n, m, 4): N·m that hold the links still, for each unit of their moments."""
        return np.asarray(self._links.gravity * self._rises)

    def by_inertias(self, velocities: Array, accelerations: Array) -> Array:
        """(N, n, m, 4, 4): N·m that move the links so, for each unit of their pseudo-inertias."""
        own = (velocities @ self._hinges.T)[..., None, None] * self._twists
        speeds = np.cumsum(own, axis=1)
        changes = (accelerations @ self._hinges.T)[..., None, None] * self._twists
        changes = np.cumsum(changes + speeds @ own - own @ speeds, axis=1)
        particles = (changes + speeds @ speeds)[..., :3, :] @ self._frames  # their accelerations
        return np.asarray(self._slopes.swapaxes(3, 4) @ particles[:, None])

    def weights(self, moments: Array) -> Array:
        """(N, n) N·m that hold links with these moments (m, 4) still."""
        return np.asarray(np.einsum("wjka,ka->wj", self.by_moments(), moments))

    def mass_matrices(self, inertias: Array) -> Array:
        """(N, n, n) kg·m², of links with these pseudo-inertias (m, 4, 4)."""
        rows = (*self._slopes.shape[:2], -1)
        momenta = (self._slopes @ inertias).reshape(rows)
        return np.asarray(momenta @ self._slopes.reshape(rows).swapaxes(1, 2))
