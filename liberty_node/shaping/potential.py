"""LIBERTY's shaping reward (equations 6 and 7), for any learner."""

import numpy as np
import torch
from torch import Tensor, nn

from armscout_core.arrays import Array
from liberty_node.config import ShapingConfig
from liberty_node.rollout import last_of_episode
from liberty_node.shaping.bonus import Bonus, Experience, Minibatch
from liberty_node.shaping.metric import BisimulationMetric


def shaping_rewards(
    potentials: Array, next_potentials: Array, terminated: Array, ended: Array, gamma: float, horizon: int = 1
) -> Array:
    """F_t = γΦ(s_{t+h}) − Φ(s_t), looking no further than the episode or the rollout. Arrays are (T, N).

    Φ is zero at a termination. At a time-out it is not, because the learner bootstraps there.
    """
    later = np.minimum(np.arange(len(ended))[:, None] + horizon - 1, last_of_episode(ended))
    return np.asarray(gamma * np.take_along_axis(next_potentials * ~terminated, later, axis=0) - potentials)


class Shaping(Bonus):
    """LIBERTY's potential-based shaping. The potential changes only in `update`, and is zero until then."""

    model: BisimulationMetric

    def build(self, generator: torch.Generator) -> nn.Module:
        setup = self.setup
        assert isinstance(setup.config, ShapingConfig)
        self._config, self._mean_distance = setup.config, np.array([np.inf])
        self.passes = setup.config.metric_passes
        inverse_dynamics = setup.config.inverse_dynamics
        return BisimulationMetric(setup.state_size, setup.space, generator, inverse_dynamics=inverse_dynamics)

    def potential(self, states: Array, origins: Array) -> Array:
        """Φ(s) = d(s, s₀), scaled so that its mean over the last minibatch learned was `shaping_scale`."""
        return np.asarray(
            self._config.shaping_scale * self.distance(states, origins) / self._mean_distance[0]
        )

    def distance(self, states: Array, others: Array) -> Array:
        with torch.no_grad():
            return self.model.distance(self.inputs(states), self.inputs(others)).numpy(force=True)

    def rewards(self, steps: Experience) -> Array:
        before, after = self.potential(np.stack([steps.states, steps.next_states]), steps.origins)
        gamma, horizon = self.setup.gamma, self._config.shaping_horizon
        return shaping_rewards(before, after, steps.terminated, steps.ended, gamma, horizon)

    def losses(self, steps: Minibatch) -> dict[str, Tensor]:
        return self.model.losses(*steps, self.setup.gamma)

    def update(self, steps: Experience, rng: np.random.Generator) -> dict[str, float]:
        figures, at = super().update(steps, rng), self._last_learned
        self._mean_distance[0] = self.distance(steps.next_states[at], steps.origins[at]).mean() or np.inf
        return figures

    def scales(self) -> dict[str, Array]:
        return {"moments": self.moments.table, "mean_distance": self._mean_distance}
