"""What every kind of evidence about an arm's geometry has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from armscout_calibration.geometry import Geometry, Unknown
from armscout_core.arrays import Array
from armscout_core.kinematics.posed import PosedChain

M = TypeVar("M", bound="Measurement")
UNSTATED = np.zeros(1)  # stands for zeros (N, n)


@dataclass(frozen=True, eq=False)
class Measurement(ABC):
    """Evidence of d numbers, with a guess at its noise. A fit finds one factor on that for each source.

    Every array has a first axis of N, so that N measurements of one kind are evaluated in one call.
    """

    least_worth: ClassVar[float] = 0.4  # of an independent one, that each still has among very many
    angles: Array  # (N, n) rad, as the encoders read them
    whiteners: Array  # (N, d, d) 1/m: times a residual, they give numbers of unit variance
    # (N, n): the sign of each joint's last motion, or zero if that is not known
    directions: Array = field(default_factory=lambda: UNSTATED, kw_only=True)

    def __post_init__(self) -> None:
        for name, own in self._arrays().items():
            if own is UNSTATED:
                object.__setattr__(self, name, np.zeros_like(self.angles))

    @abstractmethod
    def compare(self, geometry: Geometry, posed: PosedChain) -> Array:
        """(N, d) m: what was measured, less what the geometry predicts."""

    @abstractmethod
    def jacobians(self, geometry: Geometry, posed: PosedChain) -> Array:
        """(N, d, P): the derivatives of the prediction by the errors."""

    @property
    def source(self) -> str:
        """Measurements of one source share their noise's factor."""
        return type(self).__name__

    @property
    def sees_base(self) -> bool:
        """Whether it would notice that the whole arm has turned about its base."""
        return True

    def unknowns(self, length: float) -> list[Unknown]:
        """What must be estimated of its sensor, beside an arm of that length in m."""
        return []

    def start(self, geometry: Geometry) -> dict[str, Array]:
        """Values for those unknowns that a fit would not find from where the geometry has them."""
        return {}

    def can_be_tested(self, is_fitted: Array) -> Array:
        """(N,): which rows a fit to the rows `is_fitted` can predict."""
        return np.ones(len(self), bool)

    def posed(self, geometry: Geometry) -> PosedChain:
        return PosedChain(geometry.chain, self.angles, self.directions)

    def residuals(self, geometry: Geometry) -> Array:
        return self.compare(geometry, self.posed(geometry))

    def linearised(self, geometry: Geometry) -> tuple[Array, Array]:
        """The residuals and the Jacobians."""
        posed = self.posed(geometry)
        return self.compare(geometry, posed), self.jacobians(geometry, posed)

    def whitened(self, geometry: Geometry) -> tuple[Array, Array]:
        """The same in standard deviations."""
        residuals, jacobians = self.linearised(geometry)
        return np.einsum("nxy,ny->nx", self.whiteners, residuals), self.whiteners @ jacobians

    def __len__(self) -> int:
        return len(self.angles)

    def __getitem__(self: M, rows: slice | Array) -> M:
        return replace(self, **{name: own[rows] for name, own in self._arrays().items()})

    def __add__(self: M, later: M) -> M:
        joined: dict[str, Any] = {
            name: np.concatenate([own, getattr(later, name)]) for name, own in self._arrays().items()
        }
        return replace(self, **joined)

    def _arrays(self) -> dict[str, Any]:
        return {name: own for name, own in vars(self).items() if isinstance(own, np.ndarray)}


class MeasurementSet:
    """Measurements of any kinds, in the order in which they were taken. It never changes."""

    def __init__(self, measurements: Iterable[Measurement] = ()) -> None:
        self._batches: list[Measurement] = []  # neighbours of one source are joined
        for each in filter(len, measurements):
            if self._batches and self._batches[-1].source == each.source:
                self._batches[-1] += each
            else:
                self._batches.append(each)

    def __iter__(self) -> Iterator[Measurement]:
        return iter(self._batches)

    def __len__(self) -> int:
        return sum(map(len, self._batches))

    def __getitem__(self, is_kept: Array) -> "MeasurementSet":
        return MeasurementSet(each[own] for each, own in self.split(is_kept))

    @property
    def angles(self) -> Array:
        """(N, n). It must not be empty."""
        return np.concatenate([each.angles for each in self])

    def split(self, values: Array) -> Iterator[tuple[Measurement, Array]]:
        """Each batch with its share of the values (N, ...)."""
        return zip(self, np.split(values, np.cumsum([len(each) for each in self], dtype=int)), strict=False)

    def since(self, first: int) -> "MeasurementSet":
        return self[np.arange(len(self)) >= first]

    def of_kind(self, *kinds: type[Measurement]) -> "MeasurementSet":
        return MeasurementSet(each for each in self if type(each) in kinds)

    def misfits(self, geometry: Geometry) -> Array:
        """m (N,): the length of each residual."""
        return np.concatenate([[], *(np.linalg.norm(each.residuals(geometry), axis=1) for each in self)])
