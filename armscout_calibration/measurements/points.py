"""Measurements of where the true hand was."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array

STORED = "angles", "hands", "whiteners"


@dataclass(frozen=True)
class Sightings:
    angles: Array  # (N, n) rad
    hands: Array  # (N, 3) m
    whiteners: Array  # (N, 3, 3) 1/m: times an error, they give numbers of unit variance
    levers: Array | None = None  # (N, 3) m in the hand's frame, if other points of it were seen too

    @classmethod
    def none(cls, joints: int) -> "Sightings":
        return cls(np.zeros((0, joints)), np.zeros((0, 3)), np.zeros((0, 3, 3)))

    @classmethod
    def restored(cls, tensors: Mapping[str, Array]) -> "Sightings":
        return cls(*(tensors[f"sightings.{name}"] for name in STORED))

    def __len__(self) -> int:
        return len(self.angles)

    @property
    def is_of_the_hand(self) -> Array:
        """(N,). The others stand for its orientation."""
        return np.ones(len(self), bool) if self.levers is None else np.asarray(~self.levers.any(axis=1))

    def plus(self, angles: Array, hand: Array, covariance: Array) -> "Sightings":
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        return Sightings(
            np.vstack([self.angles, angles]),
            np.vstack([self.hands, hand]),
            np.vstack([self.whiteners, [whitener]]),
        )

    def since(self, first: int) -> "Sightings":
        """For sightings of the hand's own point."""
        return Sightings(self.angles[first:], self.hands[first:], self.whiteners[first:])

    def tensors(self) -> dict[str, Array]:
        """Of the hand's own point."""
        return {f"sightings.{name}": getattr(self, name)[self.is_of_the_hand] for name in STORED}
