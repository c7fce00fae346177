"""The values that a motion server and a map of the workspace give."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from armscout_core.arrays import Array


@dataclass(frozen=True)
class Plan:
    end: Array  # (n,) rad
    seconds: float  # that the motion takes


@dataclass(frozen=True)
class ReachMap:
    """Cubes of space, which lie on a grid from the base's axis and the table."""

    edge: float  # m
    cubes: Array  # (N, 3) whole numbers: each one's lowest corner over `edge`
    is_healthys: Array  # (N,): whether the arm as its profile describes it can bring the hand into the cube
    errors: Array  # (N,) m that the corrected model expects to be off by; NaN where this arm cannot reach

    @property
    def share_left(self) -> float:
        return float(np.isfinite(self.errors[self.is_healthys]).mean())


class Progress(Enum):
    UNDER_WAY = auto()
    ARRIVED = auto()  # at rest at the plan's end, or keeping up with a stream
    LOST = auto()  # a stream has gone where the hand cannot follow without a new plan
    FAILED = auto()
