"""RND (Burda et al., 2018): novelty is the error in predicting a fixed random network's output."""

import torch
from torch import Tensor, nn

from armscout_core.arrays import Array
from liberty_node.networks.actor_critic import mlp
from liberty_node.shaping.bonus import EMBEDDING, HIDDEN, Bonus, Experience, Minibatch

INPUT_CLIP = 5.0  # standard deviations


class Distillation(nn.Module):
    """A fixed random network, and another that learns to predict it."""

    def __init__(self, state_size: int, generator: torch.Generator) -> None:
        super().__init__()
        self.target = mlp(state_size, HIDDEN, EMBEDDING, generator).requires_grad_(False)
        self.predictor = mlp(state_size, HIDDEN, EMBEDDING, generator)

    def error(self, states: Tensor) -> Tensor:
        clipped = states.clamp(-INPUT_CLIP, INPUT_CLIP)
        errors: Tensor = self.predictor(clipped) - self.target(clipped)
        return errors.square().mean(-1)


class Rnd(Bonus):
    """A bonus for the error of a distillation."""

    model: Distillation

    def build(self, generator: torch.Generator) -> nn.Module:
        return Distillation(self.setup.state_size, generator)

    def losses(self, steps: Minibatch) -> dict[str, Tensor]:
        return {"distillation_loss": self.model.error(steps.next_states).mean()}

    def novelty(self, steps: Experience) -> Array:
        return self.model.error(self.inputs(steps.next_states)).numpy(force=True)
