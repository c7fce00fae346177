"""Experience for one update, from a vector environment or from a node's episodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import VectorEnv

from armscout_core.arrays import Array
from armscout_core.tasks.task import Observation, Task, as_observation


class Step(NamedTuple):
    """One step of N environments. A `Rollout` has the same fields with time in front."""

    before: Observation
    action: Array  # (N, size) as drawn, before clipping; one-hot if discrete
    reward: Array
    after: Observation  # the true successor, also where the episode ends
    terminated: Array
    ended: Array  # terminated, or timed out
    origin: Observation  # the episode's first observation


@dataclass(frozen=True)
class Rollout:
    """T steps of N environments."""

    before: Observation
    actions: Array
    rewards: Array
    after: Observation
    terminated: Array
    ended: Array
    origins: Observation

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "Rollout":
        return cls(*(_stack(column) for column in zip(*steps, strict=True)))


@dataclass(frozen=True)
class EpisodeResult:
    """How an episode ended."""

    success: bool
    total_reward: float


class Collector:
    """Steps a vector environment, and gathers rollouts.

    Resets each environment itself, just before its next step. So no step spans two episodes.
    """

    _seen: Observation

    def __init__(
        self, envs: VectorEnv[Any, Any, Any], as_command: Callable[[Array, Observation], Array]
    ) -> None:
        self.envs, self._as_command = envs, as_command
        self._ended = np.ones(envs.num_envs, dtype=bool)
        self._totals = np.zeros(envs.num_envs)
        self._origin: Observation | None = None

    def collect(
        self, policy: Callable[[Observation], Array], length: int, rng: np.random.Generator
    ) -> tuple[Rollout, list[EpisodeResult]]:
        """Also returns the episodes that ended. `rng` seeds every reset."""
        steps, outcomes = [], []
        for _ in range(length):
            if self._ended.any():
                self._reset(rng)
            action = policy(self._seen)
            seen, reward, terminated, truncated, info = self.envs.step(self._as_command(action, self._seen))
            before, self._seen, self._ended = self._seen, as_observation(seen), terminated | truncated
            assert self._origin is not None
            steps.append(Step(before, action, reward, self._seen, terminated, self._ended, self._origin))
            self._totals += reward
            if self._ended.any():
                success = info.get("is_success", np.zeros_like(self._ended))
                outcomes += [
                    EpisodeResult(bool(success[i]), self._totals[i]) for i in np.flatnonzero(self._ended)
                ]
        return Rollout.of(steps), outcomes

    def _reset(self, rng: np.random.Generator) -> None:
        fresh, old = self._ended, self._origin
        options = None if fresh.all() else {"reset_mask": fresh}
        self._seen = new = as_observation(self.envs.reset(seed=int(rng.integers(2**62)), options=options)[0])
        self._totals[fresh] = 0
        self._origin = new
        if old is not None:
            pairs = zip(new.parts(), old.parts(), strict=True)
            self._origin = Observation(*(np.where(fresh, now.T, then.T).T for now, then in pairs))


def as_command(task: Task, action: Array) -> Array:
    """What an environment takes, for a drawn action."""
    space = task.action_space
    if isinstance(space, Discrete):
        return np.asarray(space.start + action.argmax(axis=-1))
    return np.asarray(action.clip(space.low, space.high))


def last_of_episode(ended: Array) -> Array:
    """For each step of (T, N), the time of its episode's last step in this rollout."""
    times = np.where(ended, np.arange(len(ended))[:, None], len(ended) - 1)
    return np.asarray(np.minimum.accumulate(times[::-1])[::-1])


def _stack(column: Sequence[Any]) -> Any:
    if isinstance(column[0], Observation):
        return Observation(*map(np.array, zip(*(seen.parts() for seen in column), strict=True)))
    return np.array(column)
