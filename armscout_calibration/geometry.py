"""The errors that a calibration estimates: those of an arm's geometry, and those of its sensors."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain, cross, moved, turned
from armscout_core.kinematics.corrections import Links, turns_about
from armscout_core.kinematics.posed import PosedChain, error_count
from armscout_core.robot.sensor_model import SensorModel

OFFSETS, TURNS, SHIFTS, TOOL, GIVE, PLAY = "offsets", "turns", "shifts", "tool", "give", "play"
BASE_TURN, BASE_SHIFT = "base turn", "base shift"
FREE = 100.0  # m or rad: the standard deviation of what is wholly unknown


class Unknown(NamedTuple):
    """A group of numbers in the error vector. Each is normal about zero, and they share a factor on that."""

    name: str
    deviations: tuple[float, ...]
    doubt: float = 0.0  # the standard deviation of the factor's logarithm, so that the data can choose it
    may_narrow: bool = True  # or else the factor is at least 1


class ErrorLayout:
    """What each number of an error vector means. Angles are in rad and shifts in m, along the base's axes.

    First come the faults that have names: each joint's encoder offset, and two numbers for each link's bend.
    Then each joint's frame has a small turn and a small shift, and the hand has a shift. Then come each
    joint's give and play, and last whatever the measurements declare of their sensors.
    """

    def __init__(self, links: Links, declared: Iterable[Unknown] = ()) -> None:
        self.links, count, hinges = links, len(links.home), np.arange(len(links.axes))
        self.length = float(links.lengths.sum())  # m, which scales every length in a prior
        self.offsets = np.arange(count)
        self.bends = count + np.arange(2 * count).reshape(count, 2)
        self.turns = 3 * count + np.arange(3 * len(hinges)).reshape(-1, 3)
        self.shifts = self.turns.max() + 1 + np.arange(3 * len(hinges) + 3).reshape(-1, 3)
        self.rigid_size = int(self.shifts.max()) + 1
        self.deflections = self.rigid_size + np.arange(2 * count).reshape(2, count)
        self.size = self.arm_size = self.rigid_size + 2 * count
        self.numbers = {OFFSETS: self.offsets, BASE_TURN: self.turns[0], BASE_SHIFT: self.shifts[0]}
        self.numbers |= {TURNS: self.turns[1:].ravel(), SHIFTS: self.shifts[1:-1].ravel()}
        self.numbers |= {TOOL: self.shifts[-1], GIVE: self.deflections[0], PLAY: self.deflections[1]}
        self.declared = {each.name: each for each in declared}
        for name, deviations, *_ in self.declared.values():
            if name not in self.numbers:
                self.numbers[name] = self.size + np.arange(len(deviations))
                self.size += len(deviations)
        # For each rigid error, but with an offset for each hinge: its frame, its direction, and its pivot.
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
        rotations = [
            errors[self.turns],
            (links.linkage.matrix @ errors[self.offsets])[:, None] * links.axes,
            np.einsum("jk,jkx->jx", errors[self.bends], links.across),
        ]
        motions = turns_about(np.vstack(rotations), np.vstack([links.anchors, links.anchors, links.middles]))
        turns, offsets, bends = np.split(motions, [len(links.axes), 2 * len(links.axes)])
        frame_corrections[:-1] = turns @ offsets
        frame_corrections[:, :3, 3] += errors[self.shifts]
        frame_corrections[links.far_frames] = bends @ frame_corrections[links.far_frames]
        return frame_corrections


class Geometry:
    """The arm and its sensors with one error vector: the arm's chain, and how that answers each error."""

    def __init__(self, layout: ErrorLayout, errors: Array) -> None:
        self.layout, self.errors = layout, errors
        self.chain = Chain(layout.links, layout.frame_corrections(errors), errors[layout.deflections])
        self.sensors: dict[object, SensorModel] = {}  # as far as they have been worked out, by their mounting

    @classmethod
    def nominal(cls, layout: ErrorLayout) -> "Geometry":
        return cls(layout, np.zeros(layout.size))

    def __getitem__(self, name: str) -> Array:
        """The values of the unknown of that name."""
        return np.asarray(self.errors[self.layout.numbers[name]])

    def with_values(self, values: dict[str, Array]) -> "Geometry":
        errors = self.errors.copy()
        for name, own in values.items():
            errors[self.layout.numbers[name]] = own
        return Geometry(self.layout, errors)

    def in_layout(self, layout: ErrorLayout) -> "Geometry":
        """The same arm, with the values of those sensors that the other layout has too."""
        errors = np.pad(self.errors[: layout.arm_size], (0, layout.size - layout.arm_size))
        shared = self.layout.declared.keys() & layout.declared.keys()
        return Geometry(layout, errors).with_values({name: self[name] for name in shared})

    def error_jacobians(self, angles: Array) -> Array:
        """(N, 3, P): the derivatives of the hands by the errors."""
        return self.by_errors(PosedChain(self.chain, angles).point_jacobians())

    def by_errors(self, jacobians: Array) -> Array:
        """(N, d, P), from the Jacobians (N, d, K) of a `PosedChain`. The sensors' columns are zero."""
        count, dimension, columns = jacobians.shape
        return np.asarray(jacobians.reshape(-1, columns) @ self.twists).reshape(count, dimension, -1)

    @cached_property
    def twists(self) -> Array:
        """(K, P): what each error does to the chain.

        That is exact for an offset or a shift. For a bend it is off by a share of about half its angle,
        which slows a fit but does not move its result.
        """
        layout, followers = self.layout, self.layout.links.linkage.matrix
        placed = self.chain.placed[layout.frame]
        directions, pivots = turned(placed, layout.direction), moved(placed, layout.pivot)
        turning = np.hstack([directions, cross(pivots, directions)])
        shifting = np.hstack([np.zeros_like(directions), directions])
        by_hinge = np.zeros((len(self.chain.frame_corrections), 6, len(layout.frame)))
        by_hinge[layout.frame, :, np.arange(len(layout.frame))] = np.where(
            layout.is_shift[:, None], shifting, turning
        )
        of_frames = by_hinge.reshape(-1, len(layout.frame))
        twists = np.zeros((error_count(layout.links), layout.size))
        # A joint's mimics share its offset.
        twists[: len(of_frames), : layout.rigid_size] = np.hstack(
            [of_frames[:, : len(followers)] @ followers, of_frames[:, len(followers) :]]
        )
        twists[len(of_frames) :, layout.rigid_size : layout.arm_size] = np.eye(layout.deflections.size)
        return twists
