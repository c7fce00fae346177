"""The chain of the EMU-Q paper's figure 1, after Osband, Van Roy and Wen (2014)."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from armscout_core.arrays import Array

RIGHT = 1


class ChainEnv(gymnasium.Env[Array, Any]):
    """A row of one-hot states with the goal at its right end. Going right slips one time in `length`."""

    def __init__(self, length: int = 10, penalty_rate: float = 0.0) -> None:
        """A step that misses the goal costs 1 with the probability `penalty_rate`."""
        self.observation_space = Box(0.0, 1.0, (length,), np.float64)
        self.action_space = Discrete(2)
        self._states, self._penalty_rate = np.eye(length), penalty_rate

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._place = 0
        return self._states[0].copy(), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        length, (slip, penalty) = len(self._states), self.np_random.random(2)
        self._place = max(0, self._place + (1 if action == RIGHT and slip >= 1 / length else -1))
        reached = self._place == length - 1
        reward = 1.0 if reached else -1.0 if penalty < self._penalty_rate else 0.0
        return self._states[self._place].copy(), reward, reached, False, {"is_success": reached}
