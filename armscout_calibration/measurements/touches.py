"""Poses in which the hand rested on a plane: the table, a box's face, or one that nobody has measured."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import ClassVar, NamedTuple

import numpy as np

from armscout_calibration.geometry import TOOL, Geometry, Unknown
from armscout_calibration.measurements.measurement import Measurement, MeasurementSet
from armscout_calibration.measurements.rotations import turn_of, turn_rates
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import cross
from armscout_core.kinematics.posed import PosedChain

TABLE = 0  # among the bodies that are touched; the boxes follow
NOISE = 0.0007  # m, as a first guess
# The standard deviations of a body's stated place, in m and rad, and how far the data may widen them.
TABLE_POSE, BOX_POSE, UNSTATED_POSE, DOUBT = (0.005, 0.002), (0.001, 0.003), (0.3, 0.3), 1.5
BOW = 0.003  # m at 1 m from its middle, by which a plane may be curved. A real lab's table had twice that.
_PAIRS = np.triu_indices(3)  # of the axes, in a quadratic form
SIDE_TOUCHES = 3  # that show whether a box is where it should be
FINGERS, FINGERS_DOUBT = 0.002, 1.0  # of the arm's length, by which the hand's shape may be off
# Only the corners that lie furthest in these directions, within 45° of the plane's, can be the ones to touch.
_STEPS = np.arange(64)
_TILTS, _TURNS = np.radians(45) * np.sqrt(_STEPS / 63), np.pi * (3 - np.sqrt(5)) * _STEPS
FAN = np.stack([np.cos(_TILTS), np.sin(_TILTS) * np.cos(_TURNS), np.sin(_TILTS) * np.sin(_TURNS)], axis=1)


class Plane(NamedTuple):
    """A flat side of a body, in the base frame."""

    body: int
    pivot: Array  # (3,) m: the body's middle, about which it may be turned
    normal: Array  # (3,), pointing out of the body
    depth: float  # m from the pivot to the plane

    def fitted(self, geometry: Geometry) -> "Plane":
        shift, turn = pose_of(self.body, geometry)
        return Plane(self.body, self.pivot + shift, turn_of(turn) @ self.normal, self.depth)

    def heights(self, points: Array) -> Array:
        """(...,) m of the points (..., 3) above it."""
        return np.asarray((points - self.pivot) @ self.normal - self.depth)


def unknowns_of(body: int) -> tuple[str, str]:
    """The names of its shift and its turn."""
    return f"body {body} shift", f"body {body} turn"


def bow_of(body: int) -> str:
    """The name of its curvature. A fit that lacked it would bend the arm's model to the table."""
    return f"body {body} bow"


def pose_of(body: int, geometry: Geometry) -> tuple[Array, Array]:
    """Its shift and its rotation vector from where it was stated. They are zero until it is touched."""
    shift, turn = unknowns_of(body)
    return (geometry[shift], geometry[turn]) if shift in geometry.layout.numbers else (np.zeros(3),) * 2


@dataclass(frozen=True, eq=False)
class Touch(Measurement):
    """The hand's lowest corner lies in a plane. The other fields are each row's `Plane`."""

    least_worth: ClassVar[float] = 0.0  # more of them only trace the dents of the table and of the hand
    corners: Array  # (N, K, 3) m in the hand's frame
    bodies: Array  # (N,) int
    pivots: Array
    normals: Array
    depths: Array
    is_stated: bool = field(default=True, kw_only=True)  # or else the planes are only first guesses

    @classmethod
    def on(cls, plane: Plane, angles: Array, corners: Array, *, is_stated: bool = True) -> "Touch":
        rows = (np.repeat([each], len(angles), axis=0) for each in plane)
        return cls(angles, np.full((len(angles), 1, 1), 1 / NOISE), corners, *rows, is_stated=is_stated)

    @property
    def is_on_a_side(self) -> Array:
        """(N,): whether the plane is upright."""
        return np.asarray(np.abs(self.normals[:, 2]) < 0.5)

    @property
    def sees_base(self) -> bool:
        return self.is_stated and bool(self.is_on_a_side.any())

    def unknowns(self, length: float) -> list[Unknown]:
        """A stated place is never narrowed: an error of the arm's can hide it, and would then be believed."""
        unknowns = [Unknown(TOOL, (FINGERS * length,) * 3, FINGERS_DOUBT)]
        for body in np.unique(self.bodies).tolist():
            sizes = UNSTATED_POSE if not self.is_stated else TABLE_POSE if body == TABLE else BOX_POSE
            for name, size in zip(unknowns_of(body), sizes, strict=True):
                unknowns.append(Unknown(name, (size,) * 3, DOUBT * self.is_stated, may_narrow=False))
            unknowns.append(Unknown(bow_of(body), (BOW,) * len(_PAIRS[0]), FINGERS_DOUBT, may_narrow=False))
        return unknowns

    def can_be_tested(self, is_fitted: Array) -> Array:
        counts = np.bincount(self.bodies[is_fitted], minlength=self.bodies.max() + 1)
        return np.asarray(counts[self.bodies] >= 3 * (not self.is_stated))

    def compare(self, geometry: Geometry, posed: PosedChain) -> Array:
        """Negative where the hand stopped above the plane."""
        pivots, normals, levers = self._contacts(geometry, posed)
        offsets, depths = posed.points(levers) - pivots, self.depths.copy()
        for body in np.unique(self.bodies).tolist():
            if bow_of(body) in geometry.layout.numbers:
                depths[self.bodies == body] += _squares(offsets[self.bodies == body]) @ geometry[bow_of(body)]
        return np.asarray(depths - (offsets * normals).sum(axis=1))[:, None]

    def jacobians(self, geometry: Geometry, posed: PosedChain) -> Array:
        pivots, normals, levers = self._contacts(geometry, posed)
        jacobians = geometry.by_errors(normals[:, None] @ posed.point_jacobians(levers))
        offsets, numbers = posed.points(levers) - pivots, geometry.layout.numbers
        by_turns = cross(normals, offsets)
        for body in np.unique(self.bodies).tolist():
            rows, (shift, turn) = np.flatnonzero(self.bodies == body), unknowns_of(body)
            if shift in numbers:
                jacobians[rows[:, None], 0, numbers[shift]] = -normals[rows]
                jacobians[rows[:, None], 0, numbers[turn]] = by_turns[rows] @ turn_rates(geometry[turn])
                jacobians[rows[:, None], 0, numbers[bow_of(body)]] = -_squares(offsets[rows])
        return jacobians

    def without_untested_sides(self) -> "Touch":
        """With too few touches of its sides, a misplaced box would pass for an offset of joint 1."""
        return self if self.is_on_a_side.sum() >= SIDE_TOUCHES else self[~self.is_on_a_side]

    def places(self, geometry: Geometry) -> Array:
        """(N, 3) m in the base frame, where the geometry has the corner that touched."""
        posed = self.posed(geometry)
        return posed.points(self._contacts(geometry, posed)[2])

    def _contacts(self, geometry: Geometry, posed: PosedChain) -> tuple[Array, Array, Array]:
        """(N, 3) each: the fitted planes' pivots and normals, and the lowest corners in the hand's frame."""
        pivots, normals = self.pivots.copy(), self.normals.copy()
        for body in np.unique(self.bodies).tolist():
            rows, (shift, turn) = self.bodies == body, pose_of(body, geometry)
            pivots[rows], normals[rows] = pivots[rows] + shift, normals[rows] @ turn_of(turn).T
        lowest = np.einsum("nkx,nx->nk", self.corners, np.einsum("nx,nxy->ny", normals, posed.turns))
        return pivots, normals, self.corners[np.arange(len(self)), lowest.argmin(axis=1)]


def _squares(offsets: Array) -> Array:
    return np.asarray(offsets[:, _PAIRS[0]] * offsets[:, _PAIRS[1]])


def touches_in(measurements: MeasurementSet) -> Touch | None:
    """A calibration has at most one batch of them."""
    return next((each for each in measurements if isinstance(each, Touch)), None)


def corners_towards(hand: Array, directions: Array) -> Array:
    """(N, K, 3): those of the hand's corners (k, 3) that may touch first, in its own `directions` (N, 3)."""
    frames = np.linalg.svd(directions[:, None])[2]
    frames[:, 0] = directions
    return np.asarray(hand[(FAN @ frames @ hand.T).argmax(axis=2)])


_POSES = "touched."  # in a checkpoint
_STORED = [each.name for each in fields(Touch) if each.name != "is_stated"]


def stored_touches(measurements: MeasurementSet, geometry: Geometry) -> dict[str, Array]:
    """With the fitted poses of what they touched."""
    if (touches := touches_in(measurements)) is None:
        return {}
    names = [
        name for body in np.unique(touches.bodies).tolist() for name in (*unknowns_of(body), bow_of(body))
    ]
    arrays = {f"touches.{name}": getattr(touches, name).astype(float) for name in _STORED}
    return arrays | {_POSES + name: geometry[name] for name in names}


def restored_poses(tensors: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(_POSES): own for name, own in tensors.items() if name.startswith(_POSES)}


def restored_touches(tensors: Mapping[str, Array]) -> list[Touch]:
    if "touches.angles" not in tensors:
        return []
    arrays = {name: tensors[f"touches.{name}"] for name in _STORED}
    return [Touch(**arrays | {"bodies": arrays["bodies"].astype(int)}, is_stated=True)]
