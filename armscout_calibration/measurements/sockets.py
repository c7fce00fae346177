"""Poses in which the hand's point rested in a socket, whose place nobody has measured."""

from dataclasses import dataclass

import numpy as np

from armscout_calibration.geometry import TOOL, Geometry, Unknown
from armscout_calibration.measurements.measurement import Measurement
from armscout_calibration.measurements.rotations import crossing, turn_of, turn_rates
from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.posed import PosedChain

MOST_SOCKETS = 100
NOISE = 0.0005  # m, as a first guess
TOOL_LENGTH = 0.005  # of the arm's: the standard deviation of the hand's point about the model's
TOOL_DOUBT = 1.5
PAIRED = 0.6  # of a stated distance, by which the nominal model may miss it
FAR = 1.0  # m or rad: that of a fixture about where the nominal model has it


@dataclass(frozen=True, eq=False)
class Socket(Measurement):
    """The hand is at the same place in all the rows of one socket. A fixture is one socket, or a pair."""

    fixtures: Array  # (N,) int
    origins: Array  # (N, 3) m: the fixture's first socket, by the nominal model
    spans: Array  # (N, 3) m from there to this socket. The length is known, and the direction nominal.

    @classmethod
    def of(cls, links: Links, angles: Array, labels: Array, distance: float | None = None) -> "Socket":
        """With a `distance` in m, each socket pairs up with one other that seems about that far from it."""
        names, sockets = np.unique(labels, return_inverse=True)
        if len(names) > MOST_SOCKETS:
            raise InputError(f"there are {len(names)} sockets, over the limit of {MOST_SOCKETS}")
        hands = Chain(links).hands(angles)
        places = np.array([np.median(hands[sockets == each], axis=0) for each in range(len(names))])
        fixtures, spans = np.arange(len(names)), np.zeros_like(places)
        if distance is not None:
            for first, second in _pairs(names, places, distance):
                gap = places[second] - places[first]
                fixtures[second], spans[second] = first, distance * gap / np.linalg.norm(gap)
        whiteners = np.tile(np.eye(3) / NOISE, (len(angles), 1, 1))
        return cls(angles, whiteners, fixtures[sockets], places[fixtures[sockets]], spans[sockets])

    @property
    def sees_base(self) -> bool:
        return False

    def unknowns(self, length: float) -> list[Unknown]:
        fixtures = [Unknown(name, (FAR,) * 6) for name, _ in self._rows()]  # a shift, and a turn
        return [Unknown(TOOL, (TOOL_LENGTH * length,) * 3, TOOL_DOUBT), *fixtures]

    def can_be_tested(self, is_fitted: Array) -> Array:
        sockets = 2 * self.fixtures + self.spans.any(axis=1)
        return np.isin(sockets, sockets[is_fitted])

    def compare(self, geometry: Geometry, posed: PosedChain) -> Array:
        places = self.origins.copy()
        for name, rows in self._rows():
            places[rows] += geometry[name][:3] + self.spans[rows] @ turn_of(geometry[name][3:]).T
        return np.asarray(places - posed.points())

    def jacobians(self, geometry: Geometry, posed: PosedChain) -> Array:
        jacobians = geometry.by_errors(posed.point_jacobians())
        for name, rows in self._rows():
            first, turn = geometry.layout.numbers[name][0], geometry[name][3:]
            jacobians[rows, :, first : first + 3] = -np.eye(3)
            by_turn = crossing(self.spans[rows] @ turn_of(turn).T) @ turn_rates(turn)
            jacobians[rows, :, first + 3 : first + 6] = by_turn
        return jacobians

    def _rows(self) -> list[tuple[str, Array]]:
        """Each fixture's unknown, and which rows (N,) are its."""
        return [(f"fixture {each}", self.fixtures == each) for each in np.unique(self.fixtures)]


def _pairs(names: Array, places: Array, distance: float) -> list[tuple[int, int]]:
    """Those pairs first, whose distance by the nominal model is nearest to the stated one."""
    gaps = np.linalg.norm(places[:, None] - places, axis=2)
    misses = np.abs(gaps - distance) + np.diag(np.full(len(names), np.inf))
    pairs = []
    while misses.min() < PAIRED * distance:
        first, second = divmod(int(misses.argmin()), len(names))
        pairs.append((first, second))
        misses[[first, second]] = misses[:, [first, second]] = np.inf
    if len(names) == 1:
        raise InputError("a distance needs two sockets, and there is only one", "socket_distance")
    if not pairs:
        first, second = divmod(int(misses.argmin()), len(names))
        apart = f"{names[first]} and {names[second]} are about {gaps[first, second]:.3g} m apart"
        raise InputError(f"no two sockets are near {distance:g} m apart: {apart}", "socket_distance")
    return pairs
