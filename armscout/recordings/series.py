"""Values over time."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array

POSITION, VELOCITY, EFFORT = range(3)
ABSURD = 1e9  # in any unit; NaN fails a comparison with it too
SAME_MOMENT = 5_000_000  # ns between a torque's stamp and its state's, whose parts may differ


@dataclass
class Series:
    """One signal's samples, in the order of their stamps."""

    stamps: Array  # (N,) ns, rising
    heard: Array  # (N,) ns on the recorder's clock
    values: Array  # (N, ...)

    @classmethod
    def empty(cls, *shape: int) -> "Series":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, *shape)))

    def __len__(self) -> int:
        return len(self.stamps)

    def __getitem__(self, rows: Array | slice) -> "Series":
        return Series(self.stamps[rows], self.heard[rows], self.values[rows])

    def nearest(self, stamps: Array) -> Array:
        """The rows closest in time. There must be one."""
        after = np.searchsorted(self.stamps, stamps).clip(max=len(self) - 1)
        before = np.maximum(after - 1, 0)
        return np.where(stamps - self.stamps[before] < self.stamps[after] - stamps, before, after)

    def find(self, stamps: Array, within: int) -> tuple[Array, Array]:
        """The nearest rows, and whether each is `within` ns."""
        rows = self.nearest(stamps)
        return rows, np.abs(self.stamps[rows] - stamps) <= within
