"""Many environments in one process. Unlike Gymnasium's own, it does not merge their infos at each step."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from armscout_core.arrays import Array


class InTurn(VectorEnv[Any, Any, Any]):
    """A vector environment that steps its members one after another.

    The caller resets those that have ended, by the option `reset_mask`. An info keeps `is_success`.
    """

    metadata = {"autoreset_mode": AutoresetMode.DISABLED}  # noqa: RUF012

    def __init__(self, envs: Sequence[gymnasium.Env[Any, Any]]) -> None:
        self.envs, self.num_envs = envs, len(envs)
        self.single_observation_space, self.single_action_space = (
            envs[0].observation_space,
            envs[0].action_space,
        )
        self.observation_space = batch_space(self.single_observation_space, len(envs))
        self.action_space = batch_space(self.single_action_space, len(envs))
        self._seen: list[Any] = [None] * len(envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        for index in np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs))).tolist():
            self._seen[index] = self.envs[index].reset(seed=None if seed is None else seed + index)[0]
        return self._stacked(), {}

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        steps = [env.step(action) for env, action in zip(self.envs, actions, strict=True)]
        seen, rewards, terminated, truncated, infos = zip(*steps, strict=True)
        self._seen = list(seen)
        successes = {"is_success": [info.get("is_success", False) for info in infos]}
        return (
            self._stacked(),
            np.array(rewards, float),
            np.array(terminated, bool),
            np.array(truncated, bool),
            successes,
        )

    def _stacked(self) -> Any:
        space = self.single_observation_space
        if isinstance(space, gymnasium.spaces.Dict):
            return {key: np.array([each[key] for each in self._seen], space[key].dtype) for key in space}
        return np.array(self._seen, space.dtype)
