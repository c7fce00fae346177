"""The actor and the critic, and the NumPy copy of the actor that acts."""

import math
from collections.abc import Mapping
from copy import deepcopy

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from armscout_core.arrays import Array
from liberty_node.networks.perceptron import Perceptron
from liberty_node.networks.pixels import ConvEncoder

ACTIVATIONS = {"tanh": nn.Tanh, "elu": nn.ELU, "relu": nn.ReLU}


def mlp(
    inputs: int,
    hidden: int,
    outputs: int,
    generator: torch.Generator,
    activation: str = "elu",
    gain: float = 1.0,
) -> nn.Sequential:
    """Two hidden layers, initialised orthogonally. `gain` scales the last layer."""
    first, second, last = (
        nn.utils.skip_init(nn.Linear, *sizes)  # type: ignore[no-untyped-call]
        for sizes in ((inputs, hidden), (hidden, hidden), (hidden, outputs))
    )
    for layer, scale in ((first, math.sqrt(2)), (second, math.sqrt(2)), (last, gain)):
        nn.init.orthogonal_(layer.weight, scale, generator)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(first, ACTIVATIONS[activation](), second, ACTIVATIONS[activation](), last)


def action_size(space: Box | Discrete) -> int:
    return int(space.n) if isinstance(space, Discrete) else space.shape[0]


class ActorCritic(nn.Module):
    """The policy's network and the value function's.

    The actor gives the logits of discrete actions, or the mean of a Gaussian over continuous ones.
    Both take what `encoder` gives: the inputs themselves, unless they are pixels.
    """

    def __init__(
        self,
        inputs: int | ConvEncoder,
        space: Box | Discrete,
        hidden: int,
        activation: str,
        std: float,
        seed: int,
    ) -> None:
        super().__init__()
        self.encoder: nn.Module = nn.Identity() if isinstance(inputs, int) else inputs
        inputs = inputs if isinstance(inputs, int) else inputs.size
        generator, size = torch.Generator().manual_seed(seed), action_size(space)
        self.is_discrete = isinstance(space, Discrete)
        self.actor = mlp(inputs, hidden, size, generator, activation, gain=0.01)
        self.critic = mlp(inputs, hidden, 1, generator, activation)
        self.log_std = None if self.is_discrete else nn.Parameter(torch.full((size,), math.log(std)))

    def log_probability(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """Of actions (B, size), one-hot if discrete, under the actor's outputs (B, size)."""
        if self.log_std is None:
            return (outputs.log_softmax(-1) * actions).sum(-1)
        deviations = (actions - outputs) * (-self.log_std).exp()
        return -0.5 * deviations.square().sum(-1) - (self.log_std + 0.5 * math.log(2 * math.pi)).sum()

    def entropy(self, outputs: Tensor) -> Tensor:
        """The mean over the batch."""
        if self.log_std is None:
            return -(outputs.softmax(-1) * outputs.log_softmax(-1)).sum(-1).mean()
        return (self.log_std + 0.5 * math.log(2 * math.pi * math.e)).sum()


class Sampler:
    """A frozen copy of the actor. On small batches NumPy is several times quicker than torch."""

    def __init__(self, network: ActorCritic) -> None:
        self._actor = Perceptron(deepcopy(network.actor).cpu())
        self._std = None if network.log_std is None else network.log_std.exp().numpy(force=True)

    def act(self, inputs: Array, rng: np.random.Generator | None) -> Array:
        """Draws actions (..., size), one-hot if discrete. Without `rng`, gives the likeliest."""
        outputs = self._actor.forward(inputs)
        if self._std is not None:
            return outputs if rng is None else outputs + self._std * rng.standard_normal(outputs.shape)
        scores = outputs if rng is None else outputs + rng.gumbel(size=outputs.shape)
        return np.asarray(np.eye(outputs.shape[-1])[scores.argmax(axis=-1)])


def arrays_of(module: nn.Module, prefix: str = "") -> dict[str, Array]:
    return {prefix + name: tensor.numpy(force=True).copy() for name, tensor in module.state_dict().items()}


def load_arrays(module: nn.Module, arrays: Mapping[str, Array], prefix: str) -> None:
    try:
        module.load_state_dict({name: torch.tensor(arrays[prefix + name]) for name in module.state_dict()})
    except RuntimeError as error:
        raise ValueError(f"the {prefix}* tensors have other shapes") from error
