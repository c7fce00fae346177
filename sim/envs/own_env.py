"""A user's own Gymnasium environment."""

from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Space, flatdim, flatten

from armscout_core.errors import InputError
from armscout_core.own_code import blaming, place_of

RETURNS = {
    "reset": ("observation", "info"),
    "step": ("observation", "reward", "terminated", "truncated", "info"),
}


def is_own(spec: EnvSpec) -> bool:
    """Whether it is any other than Gymnasium's and Atari's."""
    return not _module(spec).startswith(("gymnasium.envs.", "ale_py."))


def _module(spec: EnvSpec) -> str:
    entry = spec.entry_point
    return entry.partition(":")[0] if isinstance(entry, str) else str(getattr(entry, "__module__", ""))


class OwnEnv(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Calls a user's environment, checks what it returns, and names the user's line if it fails."""

    def __init__(self, spec: EnvSpec) -> None:
        """Without a time limit, whose wrapper would be the first to trip over a malformed step."""
        self._module = _module(spec)
        with blaming(self._module, spec.entry_point, "task"):
            env = gymnasium.make(replace(spec, max_episode_steps=None), disable_env_checker=True)
        for name in ("observation_space", "action_space"):
            if not isinstance(getattr(env, name, None), Space):
                place = place_of(type(env.unwrapped))
                raise InputError(f"{place}: {name} must be one of gymnasium.spaces", "task")
        super().__init__(env)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return self._call("reset", seed=seed, options=options)

    def step(self, action: Any) -> Any:
        result = self._call("step", action)
        with blaming(self._module, self.unwrapped.step):
            if np.size(result[1]) != 1:
                raise self._refusal("step", f"a reward of {np.size(result[1])} numbers, and agents need one")
            if not np.isfinite(reward := np.asarray(result[1], dtype=float).item()):
                raise self._refusal("step", f"the reward {result[1]}")
            info = {"is_success": bool(result[4]["is_success"])} if "is_success" in result[4] else {}
            return result[0], reward, bool(result[2]), bool(result[3]), result[4] | info

    def _call(self, name: str, *arguments: Any, **options: Any) -> Any:
        parts, space = RETURNS[name], self.observation_space
        with blaming(self._module, getattr(self.unwrapped, name)):
            result = getattr(self.env, name)(*arguments, **options)
            if not (isinstance(result, tuple) and len(result) == len(parts) and isinstance(result[-1], dict)):
                raise self._refusal(name, f"something other than ({', '.join(parts)})")
            seen = np.array(result[0]) if isinstance(space, Box) else np.asarray(flatten(space, result[0]))
            if seen.shape != (shape := space.shape if isinstance(space, Box) else (flatdim(space),)):
                raise self._refusal(name, f"an observation of shape {seen.shape}, and its space has {shape}")
            if not np.isfinite(seen).all():
                raise self._refusal(name, "an observation that is not finite")
        # A copy, since an environment that changes its state in place would change what agents remember.
        return (seen, *result[1:]) if isinstance(space, Box) else result

    def _refusal(self, method: str, what: str) -> InputError:
        return InputError(f"{place_of(getattr(self.unwrapped, method))}: {method} returned {what}")


def tells_success(env: gymnasium.Env[Any, Any]) -> bool:
    """Whether `is_success` is in an info of one random episode. Many give it only with the last step."""
    env.action_space.seed(0)
    info, is_over = env.reset(seed=0)[1], False
    while not (is_over or "is_success" in info):
        *_, terminated, truncated, info = env.step(env.action_space.sample())
        is_over = terminated or truncated
    return "is_success" in info
