"""VIME (Houthooft et al., 2016): the reward is what a step would teach a Bayesian network of the dynamics."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from armscout_core.arrays import Array
from liberty_node.networks.actor_critic import action_size
from liberty_node.shaping.bonus import Bonus, Experience, Minibatch

UNITS = 32  # in one hidden layer, as the paper has for classic control
PRIOR_STD, FIRST_STD, NOISE_STD = 0.5, 0.05, 0.5  # the last in standard deviations of the state
PASSES = 20  # over a rollout, in place of the paper's replay pool


class BayesianLayer(nn.Module):
    """A linear layer whose weights are Gaussian, with σ = softplus(ρ). The last input is the bias."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.randn(inputs + 1, outputs, generator=generator) / math.sqrt(inputs))
        self.rho = nn.Parameter(torch.full_like(self.mean, math.log(math.expm1(FIRST_STD))))

    def moments(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the variance of the outputs."""
        padded = nn.functional.pad(inputs, (0, 1), value=1.0)
        return padded @ self.mean, padded.square() @ softplus(self.rho).square()

    def divergence(self) -> Tensor:
        """KL from the prior."""
        ratio = softplus(self.rho) / PRIOR_STD
        return (0.5 * (ratio.square() + (self.mean / PRIOR_STD).square() - 1) - ratio.log()).sum()


class Vime(Bonus):
    """A bonus for the information that a step gives about the dynamics."""

    def build(self, generator: torch.Generator) -> nn.Module:
        size = self.setup.state_size
        self.layers = [
            BayesianLayer(size + action_size(self.setup.space), UNITS, generator),
            BayesianLayer(UNITS, size, generator),
        ]
        self._noise = torch.Generator()
        return nn.ModuleList(self.layers)

    def update(self, steps: Experience, rng: np.random.Generator) -> dict[str, float]:
        self._noise.manual_seed(int(rng.integers(2**62)))
        return [super(Vime, self).update(steps, rng) for _ in range(PASSES)][-1]

    def losses(self, steps: Minibatch) -> dict[str, Tensor]:
        """The negative variational bound, per step seen."""
        divergence = torch.stack([layer.divergence() for layer in self.layers]).sum()
        return {
            "dynamics_loss": self._misfit(steps)[0].mean(),
            "prior_loss": PASSES * divergence / self.moments.count,
        }

    def novelty(self, steps: Experience) -> Array:
        """Equation 17: the KL after one Newton step on a transition is ½gᵀH⁻¹g, with a diagonal H.

        1/H is σ² for a mean and σ²/2 for a σ. A layer's g is an outer product, so it is never formed.
        """
        self._noise.manual_seed(self.moments.count)
        with torch.enable_grad():
            misfit, seen = self._misfit(self.tensors_of(steps))
            slopes = torch.autograd.grad(misfit.sum(), [part for _, *parts in seen for part in parts])
        gain = torch.zeros_like(misfit)
        for layer, (inputs, *_), by_mean, by_variance in zip(
            self.layers, seen, slopes[::2], slopes[1::2], strict=True
        ):
            squares, variances = (
                nn.functional.pad(inputs, (0, 1), value=1.0).square(),
                softplus(layer.rho).square(),
            )
            gain += 0.5 * (squares @ variances * by_mean.square()).sum(-1)
            gain += (squares.square() @ variances.square() * by_variance.square()).sum(-1)
        return gain.numpy(force=True)

    def _misfit(self, steps: Minibatch) -> tuple[Tensor, list[tuple[Tensor, Tensor, Tensor]]]:
        """−log p(s′ | s, a) under a draw of the weights, and each layer's inputs and output moments."""
        inputs, seen = torch.cat([steps.states, steps.actions], -1), []
        for layer in self.layers:
            mean, variance = layer.moments(inputs)
            seen.append((inputs, mean, variance))
            outputs = mean + variance.sqrt() * torch.randn(mean.shape, generator=self._noise).to(mean.device)
            inputs = outputs.relu()
        return 0.5 * ((steps.states + outputs - steps.next_states) / NOISE_STD).square().sum(-1), seen
