"""What every kind of evidence about an arm's geometry has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import TypeVar

import numpy as np

from armscout_calibration.geometry import Geometry
from armscout_core.arrays import Array

M = TypeVar("M", bound="Measurement")


@dataclass(frozen=True, eq=False)
class Measurement(ABC):
    """Evidence of d numbers, with its own noise.

    Every field has a first axis of N, so that N measurements of one kind are evaluated in one call.
    """

    angles: Array  # (N, n) rad, as the encoders read them
    whiteners: Array  # (N, d, d) 1/m: times a residual, they give numbers of unit variance

    @abstractmethod
    def residuals(self, geometry: Geometry) -> Array:
        """(N, d) m: what was measured, less what the geometry predicts."""

    @abstractmethod
    def jacobians(self, geometry: Geometry) -> Array:
        """(N, d, P): the derivatives of the prediction by the geometry's errors."""

    def whitened(self, geometry: Geometry) -> tuple[Array, Array]:
        """The residuals and the Jacobians, in standard deviations."""
        residuals = np.einsum("nxy,ny->nx", self.whiteners, self.residuals(geometry))
        return residuals, self.whiteners @ self.jacobians(geometry)

    def __len__(self) -> int:
        return len(self.angles)

    def __getitem__(self: M, rows: slice) -> M:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    def __add__(self: M, later: M) -> M:
        pairs = ([getattr(self, each.name), getattr(later, each.name)] for each in fields(self))
        return type(self)(*map(np.concatenate, pairs))


class MeasurementSet:
    """Measurements of any kinds, in the order in which they were taken. It never changes."""

    def __init__(self, measurements: Iterable[Measurement] = ()) -> None:
        self._batches: list[Measurement] = []  # neighbours of one kind are joined
        for each in filter(len, measurements):
            if self._batches and type(self._batches[-1]) is type(each):
                self._batches[-1] += each
            else:
                self._batches.append(each)

    def __iter__(self) -> Iterator[Measurement]:
        return iter(self._batches)

    def __len__(self) -> int:
        return sum(map(len, self._batches))

    @property
    def angles(self) -> Array:
        """(N, n). It must not be empty."""
        return np.concatenate([each.angles for each in self])

    def since(self, first: int) -> "MeasurementSet":
        starts = np.cumsum([0, *map(len, self)])
        return MeasurementSet(
            each[max(first - start, 0) :] for each, start in zip(self, starts, strict=False)
        )

    def of_kind(self, kind: type[Measurement]) -> "MeasurementSet":
        return MeasurementSet(each for each in self if type(each) is kind)

    def misfits(self, geometry: Geometry) -> Array:
        """m (N,): the length of each residual."""
        return np.concatenate([[], *(np.linalg.norm(each.residuals(geometry), axis=1) for each in self)])
