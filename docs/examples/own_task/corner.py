"""An environment of your own: a point in a square is rewarded only in one corner."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box


class Corner(gymnasium.Env):
    observation_space = Box(-1, 1, (2,), np.float64)
    action_space = Box(-1, 1, (2,), np.float64)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.place = self.np_random.uniform(-1, 0, 2)
        return self.place, {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        self.place = np.clip(self.place + 0.2 * np.clip(action, -1, 1), -1, 1)
        is_there = bool((self.place > 0.7).all())
        return self.place, float(is_there), is_there, False, {"is_success": is_there}


gymnasium.register("Corner-v0", Corner, max_episode_steps=40)
