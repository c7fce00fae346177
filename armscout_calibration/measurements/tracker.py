"""A camera or tracker as its user stated it, and the unknowns by which the true one differs from that."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from armscout_calibration.geometry import FREE, TOOL, Geometry, Unknown
from armscout_calibration.measurements.rotations import crossing, nearest_turn, turn_of, turn_rates
from armscout_core.arrays import Array
from armscout_core.robot.sensor_model import SensorModel

# Standard deviations on each axis of what was stated. Lengths are shares of the arm's.
TURN = 0.01  # rad, so about a degree in all: of the sensor's pose, and of the marker's
SHIFT = 0.01
MARKER, UNKNOWN_MARKER, TOOL_LENGTH = 0.0015, 0.2, 0.001
SCALE, DELAY = 0.003, 0.03  # a share, and s
DOUBT = 1.2  # a careful measurement is ten times better than these, and a careless guess ten times worse
SCALE_DOUBT = 2.0  # from a laser tracker to a marker that was printed too small
MARKER_GUESSES = 0.2 * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
ROUNDS = 10  # of a registration


@dataclass(frozen=True, eq=False)
class Mounting:
    """What is stated of a tracker. All of it may be a little off, and None is wholly unknown."""

    pose: Array | None = field(default_factory=lambda: np.eye(4))  # of the readings' frame, in the base's
    marker: Array | None = field(default_factory=lambda: np.zeros(3))  # m in the hand's frame
    marker_turn: Array | None = field(default_factory=lambda: np.eye(3))  # in the hand's frame
    name: str = "tracker"  # which tells two apart
    # Whether the stated marker may be far off. Otherwise it is believed, and the tool's length is not.
    is_marker_a_guess: bool = False

    @classmethod
    def unknown(cls, name: str = "tracker") -> "Mounting":
        return cls(None, None, None, name)

    @classmethod
    def restored(cls, tensor: Array) -> "Mounting":
        parts = tensor[:16].reshape(4, 4), tensor[16:19], tensor[19:28].reshape(3, 3)
        pose, marker, turn = (None if np.isnan(each).any() else each for each in parts)
        return cls(pose, marker, turn, is_marker_a_guess=bool(tensor[28:].any()))

    def tensor(self) -> Array:
        parts = (
            (self.pose, 16),
            (self.marker, 3),
            (self.marker_turn, 9),
            (np.array(self.is_marker_a_guess), 1),
        )
        return np.concatenate(
            [np.full(size, np.nan) if own is None else np.ravel(own) for own, size in parts]
        )

    def key(self, part: str) -> str:
        """The name of one of its unknowns: pose, scale, delay, marker or marker_turn."""
        return f"{self.name}.{part}"

    def unknowns(self, length: float) -> list[Unknown]:
        """A stated pose is never narrowed: an error of the arm's can hide it, and would then be believed."""
        pose, marker, turn = self.key("pose"), self.key("marker"), self.key("marker_turn")
        shift, is_believed = length * SHIFT, self.marker is not None and not self.is_marker_a_guess
        return [
            Unknown(pose, (FREE,) * 6)
            if self.pose is None
            else Unknown(pose, (TURN,) * 3 + (shift,) * 3, DOUBT, may_narrow=False),
            Unknown(self.key("scale"), (SCALE,), SCALE_DOUBT if self.pose is None else DOUBT),
            Unknown(self.key("delay"), (DELAY,), DOUBT),
            Unknown(
                marker,
                (length * (UNKNOWN_MARKER if self.marker is None else MARKER),) * 3,
                0 if is_believed else DOUBT,
            ),
            *[Unknown(TOOL, (length * TOOL_LENGTH,) * 3, DOUBT, may_narrow=False)] * is_believed,
            Unknown(turn, (FREE,) * 3) if self.marker_turn is None else Unknown(turn, (TURN,) * 3, DOUBT / 2),
        ]

    def fitted(self, geometry: Geometry) -> SensorModel:
        if self not in geometry.sensors:
            geometry.sensors[self] = self._with_errors(geometry)
        return geometry.sensors[self]

    def _with_errors(self, geometry: Geometry) -> SensorModel:
        """The stated frame turns and scales about its origin, and is then shifted."""
        errors, [scale], pose = geometry[self.key("pose")], 1 + geometry[self.key("scale")], self._pose.copy()
        turn = turn_of(errors[:3])
        pose[:3, :3], pose[:3, 3] = turn @ pose[:3, :3], pose[:3, 3] + turn @ errors[3:] / scale
        marker = geometry[self.key("marker")] + (0 if self.marker is None else self.marker)
        marker_turn = turn_of(geometry[self.key("marker_turn")])
        if self.marker_turn is not None:
            marker_turn = marker_turn @ self.marker_turn
        delay = float(geometry[self.key("delay")][0])
        return SensorModel(pose, float(scale), delay, marker, marker_turn, self.pose is not None)

    def reading_jacobians(self, geometry: Geometry, sensor: SensorModel, points: Array) -> dict[str, Array]:
        """(N, 3, k) by each unknown of the pose and the scale, for the markers `points` in the base frame."""
        arms, into_frame = points - self._pose[:3, 3], sensor.pose[:3, :3].T
        by_turn = sensor.scale * into_frame @ crossing(arms) @ turn_rates(geometry[self.key("pose")][:3])
        by_shift = np.broadcast_to(-self._pose[:3, :3].T, by_turn.shape)
        by_scale = (arms @ into_frame.T)[..., None]
        return {self.key("pose"): np.concatenate([by_turn, by_shift], axis=2), self.key("scale"): by_scale}

    def registered(self, geometry: Geometry, angles: Array, readings: Array) -> dict[str, Array]:
        """An unknown pose, and an unknown marker, that lay the hands on the readings despite strays.

        Each has a closed form once the other is known, so they take turns, from several guessed markers.
        """
        hands, turns = geometry.chain.hand_frames(angles)
        is_free, length = self.marker is None, geometry.layout.length
        markers = length * MARKER_GUESSES if self.marker is None else self.marker[None]  # (G, 3)
        weights = _weights(np.linalg.norm(readings - np.median(readings, axis=0), axis=1)[None], length)
        for _ in range(ROUNDS):
            points = hands + np.einsum("nxy,gy->gnx", turns, markers)
            seen = readings - (weights @ readings)[:, None]  # (G, N, 3), about their mean
            middles = (weights[..., None] * points).sum(axis=1)
            turn = nearest_turn((weights[..., None] * points).swapaxes(1, 2) @ seen)
            gaps = seen @ turn.swapaxes(1, 2) + middles[:, None] - points
            shifts = np.einsum("gx,gxy->gy", middles, turn) - weights @ readings
            misfits, registered = np.linalg.norm(gaps, axis=2), markers
            weights = _weights(misfits, length)
            if is_free:
                levers = turns - np.einsum("gn,nxy->gxy", weights, turns)[:, None]
                weighed = (weights[..., None, None] * levers).reshape(len(markers), -1, 3).swapaxes(1, 2)
                normal = weighed @ levers.reshape(len(markers), -1, 3) + 1e-3 * np.eye(3)
                markers = (
                    markers + np.linalg.solve(normal, weighed @ gaps.reshape(len(markers), -1, 1))[..., 0]
                )
        best = np.quantile(misfits, 0.7, axis=1).argmin()
        pose = np.append(Rotation.from_matrix(turn[best]).as_rotvec(), shifts[best])
        marker = registered[best] if is_free else np.zeros(3)
        return {self.key("pose"): pose, self.key("scale"): np.zeros(1), self.key("marker"): marker}

    @property
    def _pose(self) -> Array:
        return np.eye(4) if self.pose is None else self.pose


def _weights(misfits: Array, length: float) -> Array:
    """(G, N), each row summing to 1. They fall off quickly beyond twice the median."""
    weights = (1 + (misfits / (2 * np.median(misfits, axis=1, keepdims=True) + 1e-3 * length)) ** 2) ** -2
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
