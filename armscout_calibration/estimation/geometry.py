"""The hand's position as a function of the joint angles and of errors in the arm's geometry."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.corrections import Links, turns_about


class ErrorLayout:
    """What each number of an error vector means. Angles are in rad and shifts in m, along the base's axes.

    First come the faults that have names: each joint's encoder offset, and two numbers for each link's bend.
    Then each joint's frame has a small turn and a small shift, and the hand has a shift.
    """

    def __init__(self, links: Links) -> None:
        self.links, count, hinges = links, len(links.home), np.arange(len(links.axes))
        self.offsets = np.arange(count)
        self.bends = count + np.arange(2 * count).reshape(count, 2)
        self.turns = 3 * count + np.arange(3 * len(hinges)).reshape(-1, 3)
        self.shifts = self.turns.max() + 1 + np.arange(3 * len(hinges) + 3).reshape(-1, 3)
        self.size = int(self.shifts.max()) + 1
        # For each number, but with an offset for each hinge: its slip, its direction, and its pivot.
        all_slips = np.arange(len(hinges) + 1)
        self.slip = np.concatenate(
            [hinges, links.far_frames.repeat(2), hinges.repeat(3), all_slips.repeat(3)]
        )
        self.direction = np.vstack([links.axes, *links.across, np.tile(np.eye(3), (2 * len(hinges) + 1, 1))])
        turning_pivots = [links.anchors, links.middles.repeat(2, axis=0), links.anchors.repeat(3, axis=0)]
        self.pivot = np.vstack([*turning_pivots, np.zeros((self.shifts.size, 3))])
        self.is_shift = np.arange(len(self.slip)) >= len(self.slip) - self.shifts.size

    def frame_corrections(self, errors: Array) -> Array:
        """(m + 1, 4, 4), as `armscout_core.kinematics.corrections` describes them."""
        links, frame_corrections = self.links, self.links.no_corrections()
        frame_corrections[:-1] = turns_about(errors[self.turns], links.anchors) @ links.offset_corrections(
            errors[self.offsets]
        )
        frame_corrections[:, :3, 3] += errors[self.shifts]
        bends = turns_about(np.einsum("jk,jkx->jx", errors[self.bends], links.across), links.middles)
        frame_corrections[links.far_frames] = bends @ frame_corrections[links.far_frames]
        return frame_corrections


class Geometry:
    """The arm with one error vector. Joint angles are (N, n), and positions are in m in the base frame."""

    def __init__(self, layout: ErrorLayout, errors: Array) -> None:
        self.layout, self.errors, links = layout, errors, layout.links
        self.frame_corrections = layout.frame_corrections(errors)
        self._placed = placed = (
            self.frame_corrections.copy()
        )  # how each link, and the hand, has moved at home
        for link in range(1, len(placed)):
            placed[link] = placed[link - 1] @ placed[link]
        self._axes = _turned(placed[:-1], links.axes)
        self._anchors = _moved(placed[:-1], links.anchors)
        self._hand = _moved(placed[-1], links.hand)
        twists = np.zeros((len(links.axes), 4, 4))
        twists[:, :3, :3] = _cross(np.eye(3), self._axes[:, None])
        twists[:, :3, 3] = _cross(self._anchors, self._axes)
        self._twists, self._twists_squared = twists, twists @ twists

    def hands(self, angles: Array, levers: Array | None = None) -> Array:
        """(N, 3). With `levers` (N, 3), those points of the hand's own frame instead."""
        return _moved(self._motions(angles)[:, -1], self._on_hand(levers))

    def hand_frames(self, angles: Array) -> tuple[Array, Array]:
        """The hands (N, 3), and their rotation matrices (N, 3, 3)."""
        motions = self._motions(angles)[:, -1]
        at_home = self._placed[-1, :3, :3] @ self.layout.links.hand_turn
        return _moved(motions, self._hand), motions[:, :3, :3] @ at_home

    def with_joint_jacobians(self, angles: Array) -> tuple[Array, Array]:
        """The hands (N, 3), and their derivatives (N, 3, n) by the joint angles."""
        motions = self._motions(angles)
        hands = _moved(motions[:, -1], self._hand)
        levers = hands[:, None] - _moved(motions[:, 1:], self._anchors)
        by_hinge = _cross(_turned(motions[:, 1:], self._axes), levers).swapaxes(1, 2)
        return hands, by_hinge @ self.layout.links.linkage.matrix

    def lifts(self, angles: Array) -> Array:
        """(N, n) m/rad by which each joint raises the hand against gravity."""
        return np.asarray(self.layout.links.up @ self.with_joint_jacobians(angles)[1])

    def with_error_jacobians(self, angles: Array, levers: Array | None = None) -> tuple[Array, Array]:
        """The hands (N, 3), and their derivatives (N, 3, P) by the errors.

        They are exact for an offset or a shift. For a bend they are off by a share of about half its angle,
        which slows a fit but does not move its result.
        """
        layout, motions = self.layout, self._motions(angles)
        hands = _moved(motions[:, -1], self._on_hand(levers))
        placed = self._placed[layout.slip]
        directions, pivots = _turned(placed, layout.direction), _moved(placed, layout.pivot)
        carriers = motions[:, layout.slip]  # (N, P, 4, 4): each slip moves with the link before it
        directions = _turned(carriers, directions)
        swings = _cross(directions, hands[:, None] - _moved(carriers, pivots))
        jacobians = np.where(layout.is_shift[:, None], directions, swings).swapaxes(1, 2)
        followers = layout.links.linkage.matrix
        by_offset = jacobians[..., : len(followers)] @ followers
        return hands, np.concatenate([by_offset, jacobians[..., len(followers) :]], axis=-1)

    def error_twists(self) -> Array:
        """(6 (m + 1), P): how each error turns and shifts each slip, at home."""
        layout, followers = self.layout, self.layout.links.linkage.matrix
        placed = self._placed[layout.slip]
        directions, pivots = _turned(placed, layout.direction), _moved(placed, layout.pivot)
        turning, shifting = (
            np.hstack([directions, _cross(pivots, directions)]),
            np.pad(directions, [(0, 0), (3, 0)]),
        )
        twists = np.zeros((len(self.frame_corrections), 6, len(layout.slip)))
        twists[layout.slip, :, np.arange(len(layout.slip))] = np.where(
            layout.is_shift[:, None], shifting, turning
        )
        rows = twists.reshape(-1, len(layout.slip))
        return np.hstack([rows[:, : len(followers)] @ followers, rows[:, len(followers) :]])

    def twist_jacobians(self, angles: Array) -> Array:
        """(N, 3, 6 (m + 1)). Times `error_twists` they are the errors' Jacobians, far cheaper."""
        motions = self._motions(angles)
        levers = _moved(motions[:, -1], self._hand)[:, None] - motions[..., :3, 3]
        axes = motions[..., :3, :3].swapaxes(2, 3)  # (N, m + 1, axis, 3)
        columns = np.concatenate([_cross(axes, levers[:, :, None]), axes], axis=2)
        return columns.reshape(len(angles), -1, 3).swapaxes(1, 2)

    def _on_hand(self, levers: Array | None) -> Array:
        if levers is None:
            return self._hand
        return np.asarray(self._hand + levers @ (self._placed[-1, :3, :3] @ self.layout.links.hand_turn).T)

    def _motions(self, angles: Array) -> Array:
        """(N, m + 1, 4, 4): how the base, and then each link, has moved since home."""
        links = self.layout.links
        turned = ((angles - links.home) @ links.linkage.matrix.T)[..., None, None]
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
