"""Measurements of where a sensor saw the hand's marker: from a tracker, or from a search by the reward."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from armscout_calibration.geometry import Geometry, Unknown
from armscout_calibration.measurements.measurement import UNSTATED, Measurement, MeasurementSet
from armscout_calibration.measurements.rotations import nearest_turn, turn_rates
from armscout_calibration.measurements.tracker import Mounting
from armscout_core.arrays import Array
from armscout_core.kinematics.posed import PosedChain

POINT_NOISE, TURN_NOISE = 0.0005, 0.002  # m and rad on each axis, as first guesses
LEVER = 0.15  # m at which an error of the orientation counts as a length
MOST_REGISTERED = 100  # rows, from which an unknown frame is first found


@dataclass(frozen=True, eq=False)
class Tracked(Measurement):
    """A reading of a tracker whose pose, scale and delay are estimated, with its marker's place."""

    velocities: Array = field(default_factory=lambda: UNSTATED, kw_only=True)  # (N, n) rad/s at the stamps
    mounting: Mounting = field(default_factory=Mounting, kw_only=True)

    @property
    def source(self) -> str:
        return self.mounting.key(super().source)

    @property
    def sees_base(self) -> bool:
        return self.mounting.pose is not None

    def unknowns(self, length: float) -> list[Unknown]:
        return self.mounting.unknowns(length)

    def posed(self, geometry: Geometry) -> PosedChain:
        shown = self.angles - geometry[self.mounting.key("delay")] * self.velocities
        return PosedChain(geometry.chain, shown, self.directions)

    def _with_sensor(
        self, geometry: Geometry, posed: PosedChain, by_chain: Array, by_sensor: dict[str, Array]
    ) -> Array:
        """(N, 3, P), from the derivatives by the chain's errors and by the sensor's other unknowns."""
        jacobians = geometry.by_errors(by_chain)
        by_delay = -posed.by_joints(by_chain) @ self.velocities[..., None]
        for name, columns in (by_sensor | {self.mounting.key("delay"): by_delay}).items():
            jacobians[..., geometry.layout.numbers[name][: columns.shape[-1]]] = columns
        return jacobians


@dataclass(frozen=True, eq=False)
class HandPoint(Tracked):
    """The marker's position."""

    hands: Array  # (N, 3) m in the sensor's frame

    @classmethod
    def of(cls, angles: Array, hands: Array, noise: float = POINT_NOISE, **others: Any) -> "HandPoint":
        return cls(angles, np.tile(np.eye(3) / noise, (len(angles), 1, 1)), hands, **_stated(others))

    @classmethod
    def single(cls, angles: Array, hand: Array, covariance: Array, **others: Any) -> "HandPoint":
        """From arrays without their first axis."""
        rows = {name: own[None] if isinstance(own, np.ndarray) else own for name, own in others.items()}
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        return cls(angles[None], whitener[None], hand[None], **_stated(rows))

    def start(self, geometry: Geometry) -> dict[str, Array]:
        if self.sees_base:
            return {}
        some = self[:: len(self) // MOST_REGISTERED + 1]
        values = self.mounting.registered(geometry, some.angles, some.hands)
        now, anew = (
            np.quantile(np.linalg.norm(some.residuals(each), axis=1), 0.7)
            for each in (geometry, geometry.with_values(values))
        )
        return values if anew < now / 2 else {}

    def compare(self, geometry: Geometry, posed: PosedChain) -> Array:
        sensor = self.mounting.fitted(geometry)
        return np.asarray(self.hands - sensor.from_base(posed.points(sensor.marker)))

    def jacobians(self, geometry: Geometry, posed: PosedChain) -> Array:
        sensor = self.mounting.fitted(geometry)
        into_frame = sensor.scale * sensor.pose[:3, :3].T
        by_sensor = self.mounting.reading_jacobians(geometry, sensor, posed.points(sensor.marker))
        by_sensor[self.mounting.key("marker")] = into_frame @ posed.turns
        return self._with_sensor(
            geometry, posed, into_frame @ posed.point_jacobians(sensor.marker), by_sensor
        )


@dataclass(frozen=True, eq=False)
class HandTurn(Tracked):
    """The marker's orientation. It follows the `HandPoint`s of the same tracker, which find its frame."""

    turns: Array  # (N, 3, 3) in the sensor's frame

    @classmethod
    def of(cls, angles: Array, turns: Array, noise: float = TURN_NOISE, **others: Any) -> "HandTurn":
        whiteners = np.tile(np.eye(3) / (LEVER * noise), (len(angles), 1, 1))
        return cls(angles, whiteners, turns, **_stated(others))

    def start(self, geometry: Geometry) -> dict[str, Array]:
        if self.mounting.marker_turn is not None:
            return {}
        seen = self.mounting.fitted(geometry).pose[:3, :3] @ self.turns
        turn = nearest_turn(np.median(self.posed(geometry).turns.swapaxes(1, 2) @ seen, axis=0))
        return {self.mounting.key("marker_turn"): Rotation.from_matrix(turn).as_rotvec()}

    def compare(self, geometry: Geometry, posed: PosedChain) -> Array:
        """About the base's axes."""
        sensor = self.mounting.fitted(geometry)
        gaps = sensor.pose[:3, :3] @ self.turns @ (posed.turns @ sensor.marker_turn).swapaxes(1, 2)
        return np.asarray(LEVER * Rotation.from_matrix(gaps).as_rotvec())

    def jacobians(self, geometry: Geometry, posed: PosedChain) -> Array:
        pose, marker = self.mounting.key("pose"), self.mounting.key("marker_turn")
        by_sensor = {
            pose: -turn_rates(geometry[pose][:3]),
            marker: posed.turns @ turn_rates(geometry[marker]),
        }
        return LEVER * self._with_sensor(geometry, posed, posed.turn_jacobians(), by_sensor)


def stored_points(measurements: MeasurementSet, joints: int) -> dict[str, Array]:
    """A checkpoint keeps the marker's positions. Without the others, a restored model is only less sure."""
    nothing: Measurement = HandPoint.of(np.zeros((0, joints)), np.zeros((0, 3)))
    points = sum(measurements.of_kind(HandPoint), nothing)
    names = ["angles", "whiteners", "hands"]
    names += [name for name in ("velocities", "directions") if getattr(points, name).any()]
    return {f"measurements.{name}": getattr(points, name) for name in names}


def restored_points(tensors: Mapping[str, Array], mounting: Mounting) -> MeasurementSet:
    angles, whiteners, hands = (tensors[f"measurements.{name}"] for name in ("angles", "whiteners", "hands"))
    motion = {name: tensors.get(f"measurements.{name}") for name in ("velocities", "directions")}
    return MeasurementSet([HandPoint(angles, whiteners, hands, mounting=mounting, **_stated(motion))])


def _stated(keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: own for name, own in keywords.items() if own is not None}
