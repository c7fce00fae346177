"""DPBA (Harutyunyan et al., 2015): any advice becomes a potential, by learning the value of its negative.

The LIBERTY paper does not name its advice. Ours is to move: the length of a step in the standardised state.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from armscout_core.arrays import Array
from liberty_node.networks.actor_critic import action_size, mlp
from liberty_node.shaping.bonus import HIDDEN, Bonus, Experience, Minibatch


class Dpba(Bonus):
    """Shaping by a potential that is learned from the advice to move."""

    passes = 10  # a Φ that lags behind the policy favours extreme actions, whatever the advice

    def build(self, generator: torch.Generator) -> nn.Module:
        return mlp(self.setup.state_size + action_size(self.setup.space), HIDDEN, 1, generator, gain=0.01)

    def advice(self, steps: Experience) -> Array:
        change = (steps.next_states - steps.states) / self.moments.std
        return np.asarray(np.sqrt((change**2).mean(-1)))

    def novelty(self, steps: Experience) -> Array:
        """F = γΦ(s′, a′) − Φ(s, a), whose mean tends to the advice as Φ is learned."""
        now = self._potential(self.inputs(steps.states), self.tensor(steps.actions))
        return np.asarray(self._future(steps) - now.numpy(force=True))

    def update(self, steps: Experience, rng: np.random.Generator) -> dict[str, float]:
        """SARSA: the targets for Φ take the rewards' place."""
        return super().update(replace(steps, rewards=self._future(steps) - self.advice(steps)), rng)

    def losses(self, steps: Minibatch) -> dict[str, Tensor]:
        errors = self._potential(steps.states, steps.actions) - steps.rewards
        return {"potential_loss": errors.square().mean()}

    def _future(self, steps: Experience) -> Array:
        """γΦ(s′, a′). Where the rollout or the episode has no a′, the last action is repeated."""
        following = np.concatenate([steps.actions[1:], steps.actions[-1:]])
        following = np.where(steps.ended[..., None], steps.actions, following)
        potentials = self._potential(self.inputs(steps.next_states), self.tensor(following)).numpy(force=True)
        return np.asarray(self.setup.gamma * potentials * ~steps.terminated)

    def _potential(self, states: Tensor, actions: Tensor) -> Tensor:
        values: Tensor = self.model(torch.cat([states, actions], -1))
        return values[..., 0]
