"""Measurements of where the true hand was, from a tracker or from a search by the reward."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from armscout_calibration.geometry import Geometry
from armscout_calibration.measurements.measurement import Measurement, MeasurementSet
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain

STORED = "measurements.angles", "measurements.whiteners", "measurements.hands"  # in a checkpoint
GROUP_SECONDS = 0.55  # of a tracker's readings that make one measurement
NOISE = 0.003  # m on each axis, of one reading of a tracker, at least
STRAY = 5.0  # standard deviations from its group's median, beyond which a reading is left out


@dataclass(frozen=True, eq=False)
class HandPoint(Measurement):
    """The hand's position in the base frame."""

    hands: Array  # (N, 3) m

    @classmethod
    def single(cls, angles: Array, hand: Array, covariance: Array) -> "HandPoint":
        return cls(angles[None], np.linalg.inv(np.linalg.cholesky(covariance))[None], hand[None])

    def residuals(self, geometry: Geometry) -> Array:
        return np.asarray(self.hands - geometry.chain.hands(self.angles))

    def jacobians(self, geometry: Geometry) -> Array:
        return geometry.error_jacobians(self.angles)


@dataclass(frozen=True, eq=False)
class LeverPoint(Measurement):
    """The position of another point of the hand's frame. Two of them stand for its orientation."""

    points: Array  # (N, 3) m in the base frame
    levers: Array  # (N, 3) m in the hand's frame

    def residuals(self, geometry: Geometry) -> Array:
        return np.asarray(self.points - geometry.chain.hands(self.angles, self.levers))

    def jacobians(self, geometry: Geometry) -> Array:
        return geometry.error_jacobians(self.angles, self.levers)


def stored_points(measurements: MeasurementSet, joints: int) -> dict[str, Array]:
    """A checkpoint keeps the hand's positions. Without the others, a restored model is only less sure."""
    nothing = HandPoint(np.zeros((0, joints)), np.zeros((0, 3, 3)), np.zeros((0, 3)))
    points = sum((each for each in measurements if isinstance(each, HandPoint)), nothing)
    return dict(zip(STORED, (points.angles, points.whiteners, points.hands), strict=True))


def restored_points(tensors: Mapping[str, Array]) -> MeasurementSet:
    return MeasurementSet([HandPoint(*(tensors[name] for name in STORED))])


def averaged(
    chain: Chain, angles: Array, hands: Array, noise: float = NOISE, lever: Array | None = None
) -> tuple[Array, Array, int]:
    """A group of a tracker's readings as one: its joint angles, its hand, and how many agree on that.

    The model's error changes little within a group, so the readings' errors are averaged.
    """
    errors = hands - chain.hands(angles, lever)
    # Early on, the model's error is large, and so is its change within a group.
    allowed = STRAY * noise + 0.1 * np.linalg.norm(np.median(errors, axis=0))
    is_kept = np.linalg.norm(errors - np.median(errors, axis=0), axis=1) < allowed
    if not is_kept.any():
        return angles[0], hands[0], 0
    middle, error = angles[is_kept].mean(axis=0), errors[is_kept].mean(axis=0)
    return middle, chain.hands(middle[None], lever)[0] + error, int(is_kept.sum())
