"""The errors in an arm's geometry that a calibration estimates, and how each moves the hand."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain, cross, moved, turned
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
        # For each number, but with an offset for each hinge: its frame, its direction, and its pivot.
        all_frames = np.arange(len(hinges) + 1)
        self.frame = np.concatenate(
            [hinges, links.far_frames.repeat(2), hinges.repeat(3), all_frames.repeat(3)]
        )
        self.direction = np.vstack([links.axes, *links.across, np.tile(np.eye(3), (2 * len(hinges) + 1, 1))])
        turning_pivots = [links.anchors, links.middles.repeat(2, axis=0), links.anchors.repeat(3, axis=0)]
        self.pivot = np.vstack([*turning_pivots, np.zeros((self.shifts.size, 3))])
        self.is_shift = np.arange(len(self.frame)) >= len(self.frame) - self.shifts.size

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
    """The arm with one error vector: its chain, and how that answers each error."""

    def __init__(self, layout: ErrorLayout, errors: Array) -> None:
        self.layout, self.errors = layout, errors
        self.chain = Chain(layout.links, layout.frame_corrections(errors))

    @classmethod
    def nominal(cls, layout: ErrorLayout) -> "Geometry":
        return cls(layout, np.zeros(layout.size))

    def error_jacobians(self, angles: Array, levers: Array | None = None) -> Array:
        """(N, 3, P): the derivatives by the errors of the hands, or of the points `levers` in their frame.

        They are exact for an offset or a shift. For a bend they are off by a share of about half its angle,
        which slows a fit but does not move its result.
        """
        layout, motions = self.layout, self.chain.motions(angles)
        hands = moved(motions[:, -1], self.chain.on_hand(levers))
        directions, pivots = self._lines()
        carriers = motions[:, layout.frame]  # (N, P, 4, 4): each frame moves with the link before it
        directions = turned(carriers, directions)
        swings = cross(directions, hands[:, None] - moved(carriers, pivots))
        return self._by_errors(np.where(layout.is_shift[:, None], directions, swings).swapaxes(1, 2))

    def error_twists(self) -> Array:
        """(6 (m + 1), P): how each error turns and shifts each frame at home."""
        layout, (directions, pivots) = self.layout, self._lines()
        turning = np.hstack([directions, cross(pivots, directions)])
        shifting = np.pad(directions, [(0, 0), (3, 0)])
        twists = np.zeros((len(self.chain.frame_corrections), 6, len(layout.frame)))
        twists[layout.frame, :, np.arange(len(layout.frame))] = np.where(
            layout.is_shift[:, None], shifting, turning
        )
        return self._by_errors(twists.reshape(-1, len(layout.frame)))

    def _lines(self) -> tuple[Array, Array]:
        """Each error's direction and pivot on the corrected arm at home."""
        placed = self.chain.placed[self.layout.frame]
        return turned(placed, self.layout.direction), moved(placed, self.layout.pivot)

    def _by_errors(self, columns: Array) -> Array:
        """From a column for each hinge's offset to one for each joint's, which its mimics share."""
        followers = self.layout.links.linkage.matrix
        by_offset = columns[..., : len(followers)] @ followers
        return np.concatenate([by_offset, columns[..., len(followers) :]], axis=-1)
