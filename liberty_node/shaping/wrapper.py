"""LIBERTY's shaping as a Gymnasium wrapper, for other libraries' learners."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, flatdim, flatten

from armscout_core.arrays import Array
from liberty_node.config import ShapingConfig
from liberty_node.shaping.bonus import Experience, Setup
from liberty_node.shaping.potential import Shaping
from liberty_node.shaping.unpaid import UnpaidReward


class LibertyShaping(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Adds γΦ(s′) − Φ(s) to each reward. `info["task_reward"]` keeps the reward without it.

    `gamma` must be the learner's discount, and the learner must bootstrap at time-outs. The metric learns
    after every `update_every` steps, so make that the learner's rollout length. `scale` is the potential's
    mean size, in units of the task's reward.

    `unpaid_reward` adds our own potential for rewards that come late: what has been earned and not yet paid.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        *,
        gamma: float,
        update_every: int = 2048,
        scale: float = 0.1,
        inverse_dynamics: bool = True,
        seed: int = 0,
        unpaid_reward: bool = False,
    ) -> None:
        super().__init__(env)
        space = env.action_space
        if not (isinstance(space, Discrete) or (isinstance(space, Box) and len(space.shape) == 1)):
            raise ValueError(f"the actions must be vectors or discrete, not {space}")
        if not 0 <= gamma <= 1 or update_every < 2:
            raise ValueError(f"need 0 ≤ gamma ≤ 1 and update_every ≥ 2, not {gamma} and {update_every}")
        config = ShapingConfig.model_validate({"shaping_scale": scale, "inverse_dynamics": inverse_dynamics})
        self._shaping = Shaping(Setup(flatdim(env.observation_space), space, gamma, config, seed))
        sizes = flatdim(env.observation_space), flatdim(space)
        self._unpaid = UnpaidReward(*sizes, gamma, seed) if unpaid_reward else None
        self._update_every, self._rng = update_every, np.random.default_rng(seed)
        self._steps: list[tuple[Any, ...]] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if self._unpaid:
            self._unpaid.forget_unpaid()  # the last episode may have been cut short
        self._state = self._origin = _flat(self.observation_space, observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        before, self._state = self._state, _flat(self.observation_space, observation)
        taken, ended = _flat(self.action_space, action), terminated or truncated
        step = _experience([(before, taken, float(reward), self._state, self._origin, terminated, ended)])
        advance, earned = self._unpaid.shape(step) if self._unpaid else (0.0, step.rewards)
        shaped = (step.rewards + advance + self._shaping.rewards(step)).item()
        self._steps.append((before, taken, earned.item(), self._state, self._origin, terminated, ended))
        if len(self._steps) == self._update_every:
            self._shaping.update(_experience(self._steps), self._rng)
            self._steps.clear()
            if self._unpaid:
                self._unpaid.update()
        return observation, shaped, terminated, truncated, info | {"task_reward": float(reward)}


def _flat(space: gymnasium.Space[Any], value: Any) -> Array:
    """Discrete values become one-hot."""
    return np.array(flatten(space, value), dtype=float)


def _experience(steps: list[tuple[Any, ...]]) -> Experience:
    return Experience(*(np.array(column)[:, None] for column in zip(*steps, strict=True)))
