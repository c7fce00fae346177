"""LIBERTY's shaping reward (equations 6 and 7), for any learner."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete

from armscout_core.arrays import Array
from liberty_node.config import ShapingConfig
from liberty_node.metric import BisimulationMetric
from liberty_node.moments import Moments
from liberty_node.networks import arrays_of, load_arrays
from liberty_node.optimiser import Optimiser
from liberty_node.rollout import last_of_episode

LEARNING_RATE = 1e-3
MINIBATCH = 512


@dataclass(frozen=True)
class Experience:
    """T steps of N environments. Every array starts with (T, N)."""

    states: Array
    actions: Array  # one-hot if discrete
    rewards: Array
    next_states: Array
    origins: Array  # s₀: the first state of each step's episode
    terminated: Array
    ended: Array  # terminated, or timed out


def shaping_rewards(
    potentials: Array, next_potentials: Array, terminated: Array, ended: Array, gamma: float, horizon: int = 1
) -> Array:
    """F_t = γΦ(s_{t+h}) − Φ(s_t), looking no further than the episode or the rollout. Arrays are (T, N).

    Φ is zero at a termination. At a time-out it is not, because the learner bootstraps there.
    """
    later = np.minimum(np.arange(len(ended))[:, None] + horizon - 1, last_of_episode(ended))
    return np.asarray(gamma * np.take_along_axis(next_potentials * ~terminated, later, axis=0) - potentials)


class Shaping:
    """The potential changes only in `update`, so call that between rollouts. It is zero until then."""

    def __init__(
        self,
        state_size: int,
        space: Box | Discrete,
        gamma: float,
        config: ShapingConfig,
        seed: int,
        device: str,
    ) -> None:
        self._gamma, self._config, self._device = gamma, config, device
        self.metric = BisimulationMetric(
            state_size, space, inverse_dynamics=config.inverse_dynamics, seed=seed
        )
        self._optimiser = Optimiser(self.metric.to(device), LEARNING_RATE)
        self.moments = Moments(state_size)
        self._mean_distance = np.array([np.inf])

    def potential(self, states: Array, origins: Array) -> Array:
        """Φ(s) = d(s, s₀), scaled so that its mean over the last minibatch learned was `shaping_scale`."""
        return np.asarray(
            self._config.shaping_scale * self.distance(states, origins) / self._mean_distance[0]
        )

    def distance(self, states: Array, others: Array) -> Array:
        with torch.no_grad():
            return self.metric.distance(self._inputs(states), self._inputs(others)).numpy(force=True)

    def rewards(self, steps: Experience) -> Array:
        potentials = self.potential(np.stack([steps.states, steps.next_states]), steps.origins)
        return shaping_rewards(
            potentials[0],
            potentials[1],
            steps.terminated,
            steps.ended,
            self._gamma,
            self._config.shaping_horizon,
        )

    def update(self, steps: Experience, rng: np.random.Generator) -> dict[str, float]:
        """One pass over a random half of `steps`, which keeps the cost low. Returns the last losses."""
        self.moments.update(steps.states)
        size = steps.rewards.size
        chosen = rng.permutation(size)[: max(size // 2, MINIBATCH)]
        for rows in np.array_split(chosen, max(1, len(chosen) // MINIBATCH)):
            at = np.unravel_index(rows, steps.rewards.shape)
            actions, rewards = (
                torch.as_tensor(column[at], dtype=torch.float32, device=self._device)
                for column in (steps.actions, steps.rewards)
            )
            states, next_states = self._inputs(steps.states[at]), self._inputs(steps.next_states[at])
            losses = self.metric.losses(states, actions, rewards, next_states, self._gamma)
            self._optimiser.descend(torch.stack(list(losses.values())).sum())
        self._mean_distance[0] = self.distance(steps.next_states[at], steps.origins[at]).mean() or np.inf
        return {name: loss.item() for name, loss in losses.items()}

    def is_finite(self) -> bool:
        return self._optimiser.is_finite()

    def tensors(self) -> dict[str, Array]:
        scales = {"shaping.moments": self.moments.table, "shaping.mean_distance": self._mean_distance}
        return arrays_of(self.metric, "shaping.") | scales | self._optimiser.arrays("training.shaping.")

    def restore(self, tensors: Mapping[str, Array]) -> None:
        load_arrays(self.metric, tensors, "shaping.")
        self.moments.table = tensors["shaping.moments"].reshape(self.moments.table.shape)
        self._mean_distance[:] = tensors["shaping.mean_distance"]
        self._optimiser.load(tensors, "training.shaping.")

    def _inputs(self, states: Array) -> torch.Tensor:
        return torch.as_tensor(self.moments.normalise(states), device=self._device)
