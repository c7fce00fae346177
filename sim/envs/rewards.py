"""The LIBERTY paper's delayed rewards."""

from typing import Any, SupportsFloat

import gymnasium


class DelayedReward(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Pays what has built up every `delay` steps, and when the episode ends. Returns do not change."""

    def __init__(self, env: gymnasium.Env[Any, Any], delay: int) -> None:
        super().__init__(env)
        self._delay = delay

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._owed: list[float] = []
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        seen, reward, terminated, truncated, info = self.env.step(action)
        self._owed.append(float(reward))
        paid = 0.0
        if terminated or truncated or len(self._owed) == self._delay:
            paid, self._owed = sum(self._owed), []
        return seen, paid, terminated, truncated, info
