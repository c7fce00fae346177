"""A camera that tracks the block beside a stand-in."""

from dataclasses import replace

import numpy as np

from armscout_core.robot.joints import TrackedObject

from .config import Fault

RATE, NOISE = 30.0, 0.001  # Hz, and the standard deviation in m
JUMP = np.array([0.2, 0, 0])  # m, as when it takes another thing for the block


class Camera:
    """Noisy poses of the block at a camera's rate, with a camera's faults."""

    def __init__(self, now: float) -> None:
        self._due, self._rng, self._is_fooled = now, np.random.default_rng(0), False

    def sight(self, block: TrackedObject | None, now: float, fault: Fault) -> TrackedObject | None:
        """None unless a frame is due, and shows a block."""
        if block is None or now < self._due or fault == "object_lost":
            return None
        self._due = max(self._due + 1 / RATE, now)
        self._is_fooled = fault == "object_jumps" and not self._is_fooled
        return replace(block, position=self._rng.normal(block.position, NOISE) + self._is_fooled * JUMP)
