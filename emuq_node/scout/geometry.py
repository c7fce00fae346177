"""The hand's position as a function of the joint angles and of errors in the arm's geometry."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.misalignment import Links, turns_about


class ErrorLayout:
    """What each number of an error vector means. Angles are in rad and shifts in m, along the base's axes.

    First come the faults that have names: each joint's encoder offset, and two numbers for each link's bend.
    Then each joint's frame has a small turn and a small shift, and the hand has a shift.
    """

    def __init__(self, links: Links) -> None:
        self.links, count = links, len(links.home)
        joints = np.arange(count)
        self.offsets = joints
        self.bends = count + np.arange(2 * count).reshape(count, 2)
        self.turns = 3 * count + np.arange(3 * count).reshape(count, 3)
        self.shifts = 6 * count + np.arange(3 * count + 3).reshape(count + 1, 3)
        self.size = 9 * count + 3
        # For each number: the slip that it belongs to, its direction, and the point that it turns about.
        self.slip = np.concatenate(
            [joints, (joints + 1).repeat(2), joints.repeat(3), np.arange(count + 1).repeat(3)]
        )
        self.direction = np.vstack([links.axes, *links.across, np.tile(np.eye(3), (2 * count + 1, 1))])
        turning_pivots = [links.anchors, links.middles.repeat(2, axis=0), links.anchors.repeat(3, axis=0)]
        self.pivot = np.vstack([*turning_pivots, np.zeros((3 * count + 3, 3))])
        self.is_shift = np.arange(self.size) >= 6 * count

    def slips(self, errors: Array) -> Array:
        """(n + 1, 4, 4), as `armscout_core.robot.misalignment` describes them."""
        links = self.links
        rotations = [
            np.einsum("jk,jkx->jx", errors[self.bends], links.across),
            errors[self.turns],
            errors[self.offsets, None] * links.axes,
        ]
        bends, turns, offsets = turns_about(
            np.array(rotations), np.array([links.middles, *[links.anchors] * 2])
        )
        slips = links.no_slips()
        slips[:-1] = turns @ offsets
        slips[:, :3, 3] += errors[self.shifts]
        slips[1:] = bends @ slips[1:]
        return slips


class Geometry:
    """The arm with one error vector. Joint angles are (N, n), and positions are in m in the base frame."""

    def __init__(self, layout: ErrorLayout, errors: Array) -> None:
        self.layout, self.errors, links = layout, errors, layout.links
        self.slips = layout.slips(errors)
        self._placed = placed = self.slips.copy()  # how each link, and the hand, has moved at home
        for link in range(1, len(placed)):
            placed[link] = placed[link - 1] @ placed[link]
        self._axes = _turned(placed[:-1], links.axes)
        self._anchors = _moved(placed[:-1], links.anchors)
        self._hand = _moved(placed[-1], links.hand)
        twists = np.zeros((len(links.home), 4, 4))
        twists[:, :3, :3] = _cross(np.eye(3), self._axes[:, None])
        twists[:, :3, 3] = _cross(self._anchors, self._axes)
        self._twists, self._twists_squared = twists, twists @ twists

    def hands(self, angles: Array) -> Array:
        """(N, 3)."""
        return _moved(self._motions(angles)[:, -1], self._hand)

    def with_joint_jacobians(self, angles: Array) -> tuple[Array, Array]:
        """The hands (N, 3), and their derivatives (N, 3, n) by the joint angles."""
        motions = self._motions(angles)
        hands = _moved(motions[:, -1], self._hand)
        levers = hands[:, None] - _moved(motions[:, 1:], self._anchors)
        return hands, _cross(_turned(motions[:, 1:], self._axes), levers).swapaxes(1, 2)

    def with_error_jacobians(self, angles: Array) -> tuple[Array, Array]:
        """The hands (N, 3), and their derivatives (N, 3, P) by the errors.

        They are exact for an offset or a shift. For a bend they are off by a share of about half its angle,
        which slows a fit but does not move its result.
        """
        layout, motions = self.layout, self._motions(angles)
        hands = _moved(motions[:, -1], self._hand)
        placed = self._placed[layout.slip]
        directions, pivots = _turned(placed, layout.direction), _moved(placed, layout.pivot)
        carriers = motions[:, layout.slip]  # (N, P, 4, 4): each slip moves with the link before it
        directions = _turned(carriers, directions)
        swings = _cross(directions, hands[:, None] - _moved(carriers, pivots))
        return hands, np.where(layout.is_shift[:, None], directions, swings).swapaxes(1, 2)

    def _motions(self, angles: Array) -> Array:
        """(N, n + 1, 4, 4): how the base, and then each link, has moved since home."""
        turned = (angles - self.layout.links.home)[..., None, None]
        own = np.eye(4) + np.sin(turned) * self._twists + (1 - np.cos(turned)) * self._twists_squared
        motions = np.empty((len(angles), own.shape[1] + 1, 4, 4))
        motions[:, 0] = np.eye(4)
        for joint in range(own.shape[1]):
            motions[:, joint + 1] = motions[:, joint] @ own[:, joint]
        return motions


def _turned(motions: Array, vectors: Array) -> Array:
    return np.asarray(np.einsum("...xy,...y->...x", motions[..., :3, :3], vectors))


def _moved(motions: Array, points: Array) -> Array:
    return np.asarray(_turned(motions, points) + motions[..., :3, 3])


def _cross(a: Array, b: Array) -> Array:
    """`np.cross` spends several times as long on its arguments."""
    ahead, behind = [1, 2, 0], [2, 0, 1]
    return np.asarray(a[..., ahead] * b[..., behind] - a[..., behind] * b[..., ahead])
