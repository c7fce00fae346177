"""A table's rows as arrays."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from armscout.recordings.table.quantities import SOCKET
from armscout_core.arrays import Array

PAUSE = 2.0  # s that are put between the motions of two files, or of two episodes


def is_whole(values: Array) -> Array:
    """(N,): whether each row of (N, k) has all of its cells."""
    return np.asarray(np.isfinite(values).all(axis=1))


@dataclass(frozen=True)
class Table:
    """N rows of an arm with n joints, in the profile's order and in SI. An empty cell is NaN."""

    paths: list[Path]
    files: Array  # (N,) which of the paths each row is from
    lines: Array  # (N,) and from which line
    angles: Array  # (N, n) rad
    seconds: Array | None = None  # (N,) rising, if the rows are a motion
    velocities: Array | None = None  # (N, n) rad/s
    efforts: Array | None = None  # (N, n)
    commands: Array | None = None  # (N, n) rad
    points: Array | None = None  # (N, 3) m: a marker in the tracker's frame
    quaternions: Array | None = None  # (N, 4) w, x, y, z of that marker
    labels: Array | None = None  # (N,) places in `label_names`
    label_kind: str = SOCKET  # or PLANE: what the hand rested in, or on
    label_names: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)  # the titles of the other columns
    warnings: list[str] = field(default_factory=list)  # what the reader left out
    line_word: str = "line"  # or "frame", for a dataset

    def __len__(self) -> int:
        return len(self.angles)

    def __getitem__(self, rows: Array | slice) -> "Table":
        selected: dict[str, Any] = {name: values[rows] for name, values in self.arrays().items()}
        return replace(self, **selected)

    def arrays(self) -> dict[str, Array]:
        return {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}

    def place(self, row: int) -> str:
        return f"{self.paths[self.files[row]]}, {self.line_word} {self.lines[row]}"

    def warned(self, warning: str) -> "Table":
        return replace(self, warnings=[*self.warnings, warning])
