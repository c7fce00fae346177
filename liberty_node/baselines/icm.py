"""ICM (Pathak et al., 2017): curiosity is the error of a forward model, in features that actions can move."""

import torch
from gymnasium.spaces import Discrete
from torch import Tensor, nn

from armscout_core.arrays import Array
from liberty_node.networks.actor_critic import action_size, mlp
from liberty_node.shaping.bonus import EMBEDDING, HIDDEN, Bonus, Experience, Minibatch, Setup

FORWARD_SHARE = 0.2  # the paper's β


class InverseFeatures(nn.Module):
    """φ(s), learned by telling the action from φ(s) and φ(s′). It need not keep what no action affects."""

    def __init__(self, setup: Setup, generator: torch.Generator) -> None:
        super().__init__()
        self._is_discrete = isinstance(setup.space, Discrete)
        self.encoder = mlp(setup.state_size, HIDDEN, EMBEDDING, generator)
        self.inverse = mlp(2 * EMBEDDING, HIDDEN, action_size(setup.space), generator, gain=0.1)

    def loss(self, steps: Minibatch) -> Tensor:
        guess = self.inverse(torch.cat([self.encoder(steps.states), self.encoder(steps.next_states)], -1))
        return (nn.functional.cross_entropy if self._is_discrete else nn.functional.mse_loss)(
            guess, steps.actions
        )


class Icm(Bonus):
    """A bonus for a forward model's error."""

    def build(self, generator: torch.Generator) -> nn.Module:
        self.features = InverseFeatures(self.setup, generator)
        self.forward = mlp(EMBEDDING + action_size(self.setup.space), HIDDEN, EMBEDDING, generator)
        return nn.ModuleList([self.features, self.forward])

    def losses(self, steps: Minibatch) -> dict[str, Tensor]:
        return {
            "inverse_loss": (1 - FORWARD_SHARE) * self.features.loss(steps),
            "forward_loss": FORWARD_SHARE * self._surprise(steps).mean(),
        }

    def novelty(self, steps: Experience) -> Array:
        return self._surprise(self.tensors_of(steps)).numpy(force=True)

    def _surprise(self, steps: Minibatch) -> Tensor:
        """½‖φ̂(s′) − φ(s′)‖². It does not train φ, which would shrink to make itself predictable."""
        with torch.no_grad():
            before, after = map(self.features.encoder, (steps.states, steps.next_states))
        errors: Tensor = self.forward(torch.cat([before, steps.actions], -1)) - after
        return 0.5 * errors.square().sum(-1)
