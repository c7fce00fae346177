"""Forward kinematics for many configurations at once, as a product of exponentials about home."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.poses import HandPose

AHEAD, BEHIND = [1, 2, 0], [2, 0, 1]  # the components that a cross product pairs
LIGHT_LOAD = 0.05  # of a joint's full load, under which gravity does not press it to one side of its play


@dataclass(frozen=True)
class KinematicState:
    """What a servo or a limit needs of a configuration, in the base frame, after any leading batch shape."""

    points: Array  # (P, 3) m: the hand, then the watched bodies
    jacobians: Array  # (P, 3, n)
    turn: Array  # (3, 3): the hand's rotation since home
    axes: Array  # (3, n): the hand's angular Jacobian


class Chain:
    """An arm's hinges with their frame corrections, their give and their play.

    Angles are (N, n) as the encoders read them, and points are in m in the base frame.
    """

    def __init__(
        self, links: Links, frame_corrections: Array | None = None, deflections: Array | None = None
    ) -> None:
        """Without `frame_corrections`, it is the model's own, and without `deflections` it is rigid.

        Those are (2, n) rad: how far each joint gives under its full load, and half its backlash.
        """
        self.links, count = links, len(links.axes)
        self.deflections = np.zeros((2, len(links.home))) if deflections is None else deflections
        self.give: Array = self.deflections[0]
        self.play: Array = self.deflections[1]
        self.is_rigid = not self.deflections.any()
        self.frame_corrections = links.no_corrections() if frame_corrections is None else frame_corrections
        self.placed = placed = self.frame_corrections.copy()  # how each link, and the hand, has moved at home
        for link in range(1, len(placed)):
            placed[link] = placed[link - 1] @ placed[link]
        self._axes = turned(placed[:-1], links.axes)
        self._anchors = moved(placed[:-1], links.anchors)
        self._hand = moved(placed[-1], links.hand)
        self.hand_turn = placed[-1, :3, :3] @ links.hand_turn
        self._hinges = links.linkage.matrix[:count]  # (m, n), so a finger's columns are zero
        twists = np.zeros((count, 4, 4))
        twists[:, :3, :3] = cross(np.eye(3), self._axes[:, None])
        twists[:, :3, 3] = cross(self._anchors, self._axes)
        self._series = np.empty((count, 3, 4, 4))  # the terms of Rodrigues' formula
        self._series[:, 0], self._series[:, 1], self._series[:, 2] = np.eye(4), twists, twists @ twists

    def hand(self, angles: Array) -> Array:
        """(3,), for one configuration (n,)."""
        return np.asarray(self.hands(angles[None])[0])

    def hand_pose(self, angles: Array) -> HandPose:
        """For one configuration (n,)."""
        positions, turns = self.hand_frames(angles[None])
        return HandPose.of_matrix(positions[0], turns[0])

    def hands(self, angles: Array, levers: Array | None = None) -> Array:
        """(N, 3). With `levers` (N, 3), those points of the hand's own frame instead."""
        return moved(self._motions(angles)[-1], self.on_hand(levers))

    def hand_frames(self, angles: Array) -> tuple[Array, Array]:
        """The hands (N, 3), and their rotation matrices (N, 3, 3)."""
        motions = self._motions(angles)[-1]
        return moved(motions, self._hand), motions[:, :3, :3] @ self.hand_turn

    def with_joint_jacobians(self, angles: Array) -> tuple[Array, Array]:
        """The hands (N, 3), and their derivatives (N, 3, n) by the joint angles."""
        motions = self.motions(angles)
        hands = moved(motions[:, -1], self._hand)
        levers = hands[:, None] - moved(motions[:, 1:], self._anchors)
        by_hinge = cross(turned(motions[:, 1:], self._axes), levers).swapaxes(1, 2)
        return hands, by_hinge @ self._hinges

    def lifts(self, angles: Array) -> Array:
        """(N, n) m/rad by which each joint raises the hand against gravity."""
        return np.asarray(self.links.up @ self.with_joint_jacobians(angles)[1])

    def loads(self, angles: Array) -> Array:
        """(N, n): the torque with which gravity turns each joint, as a share of its full load.

        That is the torque of the arm beyond the joint, stretched out level.
        """
        lines, downward, shares = self._weighing
        carried = (self.link_motions(angles)[1:].reshape(len(lines), -1, 4) @ lines).reshape(
            len(lines), -1, 4, 3
        )
        beyond = np.cumsum(carried[::-1, ..., 2], axis=0)[::-1]  # (m, N, 4), as `Links.moments`
        levers = beyond[..., :3] - beyond[..., 3:] * carried[..., :3, 1]
        return np.asarray(np.einsum("mnx,mnx->nm", levers @ downward, carried[..., :3, 0]) @ shares)

    def link_angles(self, angles: Array, directions: Array | None = None) -> Array:
        """(N, n): the angles after give and backlash, for a rigid model. See `sides` for `directions`."""
        if self.is_rigid:
            return angles
        loads = self.loads(angles).reshape(angles.shape)
        return np.asarray(angles + self.give * loads + self.play * sides(loads, directions))

    def lag(self, angles: Array, directions: Array) -> Array:
        """(N, n) rad to add to the angles, for the backlash of the joints that gravity does not load."""
        return np.asarray(self.link_angles(angles, directions) - self.link_angles(angles))

    def points(self, angles: Array) -> Array:
        """(N, P, 3): the hand, and then the watched bodies."""
        return self._points(self._motions(angles)).transpose(1, 0, 2)

    def state(self, angles: Array) -> KinematicState:
        """For angles (..., n) of any leading shape."""
        batch, count, motions = angles.shape[:-1], len(self._axes), self._motions(angles)
        # From here the batch is the last axis, so that NumPy's inner loops are long.
        lines = (motions[1:].reshape(count, -1, 4) @ self._lines).reshape(count, -1, 4, 2)
        axes, anchors = np.ascontiguousarray(lines.transpose(3, 2, 0, 1))[:, :3]  # (3, m, N) each
        points = self._points(motions)
        levers = points.transpose(0, 2, 1)[:, :, None] - anchors  # (P, 3, m, N)
        crossed = axes[AHEAD] * levers[:, BEHIND] - axes[BEHIND] * levers[:, AHEAD]
        by_hinge = np.empty((motions.shape[1], len(points) + 1, 3, count))
        by_hinge[:, :-1] = (crossed * self._moves).transpose(3, 0, 1, 2)
        by_hinge[:, -1] = axes.transpose(2, 0, 1)
        columns = (by_hinge.reshape(-1, count) @ self._hinges).reshape(*batch, len(points) + 1, 3, -1)
        return KinematicState(
            points=points.transpose(1, 0, 2).reshape(*batch, -1, 3),
            jacobians=columns[..., :-1, :, :],
            turn=motions[-1, :, :3, :3].reshape(*batch, 3, 3),
            axes=columns[..., -1, :, :],
        )

    def on_hand(self, levers: Array | None) -> Array:
        """Where the hand is at home, or the points `levers` (N, 3) of its own frame."""
        if levers is None:
            return self._hand
        return np.asarray(self._hand + levers @ self.hand_turn.T)

    def link_motions(self, link_angles: Array) -> Array:
        """(m + 1, N, 4, 4): each hinge's own motion, and then the running product from the base."""
        count = len(self._axes)
        turns = self._hinges @ (link_angles - self.links.home).reshape(-1, link_angles.shape[-1]).T
        weights = np.empty((*turns.shape, 3))
        weights[..., 0], weights[..., 1], weights[..., 2] = 1, np.sin(turns), 1 - np.cos(turns)
        own = (weights @ self._series.reshape(count, 3, 16)).reshape(count, -1, 4, 4)
        motions = np.empty((count + 1, *own.shape[1:]))
        motions[0], motions[1] = np.eye(4), own[0]
        for hinge in range(1, count):
            np.matmul(motions[hinge], own[hinge], out=motions[hinge + 1])
        return motions

    def motions(self, angles: Array) -> Array:
        """(N, m + 1, 4, 4): how the base, and then each link, has moved since home."""
        return self._motions(angles).swapaxes(0, 1)

    def _motions(self, angles: Array) -> Array:
        return self.link_motions(self.link_angles(angles))

    def _points(self, motions: Array) -> Array:
        """(P, N, 3)."""
        depths = self.links.depths
        rows = motions[depths].reshape(len(depths), -1, 4)
        return np.asarray((rows @ self._points_at_home).reshape(len(depths), -1, 4)[..., :3])

    # A fit makes many chains, and needs few of these.

    @cached_property
    def joint_twists(self) -> Array:
        """(6 (m + 1), n): how each joint turns and shifts each frame at home."""
        twists = np.hstack([self._axes, cross(self._anchors, self._axes)])[..., None] * self._hinges[:, None]
        return np.vstack([*twists, np.zeros_like(twists[0])])

    @cached_property
    def full_loads(self) -> Array:
        """(n,) kg·m that each joint carries with the arm beyond it stretched out level."""
        links, masses = self.links, self.links.moments[:, 3]
        own = np.linalg.norm(links.moments[:, :3] - masses[:, None] * links.anchors, axis=1)
        carried = (masses.sum() - masses.cumsum()) * links.lengths
        return np.asarray(np.cumsum((own + carried)[::-1])[::-1] @ np.abs(self._hinges))

    @cached_property
    def _weighing(self) -> tuple[Array, Array, Array]:
        """Each hinge's line and moment (m, 4, 3), a cross product with gravity, and 1 / full loads."""
        links = self.links
        moments = np.einsum("mxy,my->mx", self.placed[:-1], links.moments)
        shares = self._hinges / np.where(self.full_loads > 0, self.full_loads, np.inf)
        return np.dstack([self._lines, moments]), cross(np.eye(3), -links.up), shares

    @cached_property
    def _points_at_home(self) -> Array:
        """(P, 4, 1), in homogeneous coordinates."""
        carriers = np.concatenate([[np.eye(4)], self.placed])[self.links.depths[1:]]
        points = np.vstack([self._hand, moved(carriers, self.links.watched)])
        return np.append(points, np.ones((len(points), 1)), axis=1)[..., None]

    @cached_property
    def _lines(self) -> Array:
        """(m, 4, 2): each axis at home, as a direction and a point in homogeneous coordinates."""
        lines = np.zeros((len(self._axes), 4, 2))
        lines[:, :3, 0], lines[:, :3, 1], lines[:, 3, 1] = self._axes, self._anchors, 1
        return lines

    @cached_property
    def _moves(self) -> Array:
        """(P, 1, m, 1): whether each hinge moves each point."""
        return np.asarray(np.arange(len(self._axes))[:, None] < self.links.depths[:, None, None, None])


def sides(loads: Array, directions: Array | None) -> Array:
    """(N, n) from -1 to 1: where each link lies in its joint's play.

    Gravity presses it to one side. Under a light load it trails the joint's last motion, whose signs are
    `directions`; they are zero where that is not known.
    """
    pressed = np.tanh(loads / LIGHT_LOAD)
    return np.asarray(pressed if directions is None else pressed - (1 - np.abs(pressed)) * directions)


def turned(motions: Array, vectors: Array) -> Array:
    return np.asarray(np.einsum("...xy,...y->...x", motions[..., :3, :3], vectors))


def moved(motions: Array, points: Array) -> Array:
    return np.asarray(turned(motions, points) + motions[..., :3, 3])


def cross(a: Array, b: Array) -> Array:
    """`np.cross` spends several times as long on its arguments."""
    return np.asarray(a[..., AHEAD] * b[..., BEHIND] - a[..., BEHIND] * b[..., AHEAD])
