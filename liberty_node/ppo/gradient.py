"""The gradient of PPO's loss, derived by hand. For small networks that is quicker than autograd."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from armscout_core.arrays import Array
from liberty_node.config import PpoConfig
from liberty_node.networks.actor_critic import ActorCritic, activate
from liberty_node.ppo.objective import VALUE_WEIGHT, Batch, Imitation


class DirectGradient:
    """The gradient of `objective.loss`, in NumPy.

    It shares the network's memory, so it follows the optimiser's steps.
    """

    def __init__(self, network: ActorCritic, config: PpoConfig) -> None:
        assert network.log_std is not None
        self._config, self._log_std = config, network.log_std.detach().numpy()
        self._actor, self._critic = _Perceptron(network.actor), _Perceptron(network.critic)

    @staticmethod
    def suits(network: ActorCritic) -> bool:
        """Continuous actions from vectors, on the CPU."""
        is_plain = isinstance(network.encoder, nn.Identity)
        return is_plain and network.log_std is not None and network.log_std.is_cpu

    def __call__(self, batch: Batch, imitation: Imitation | None) -> Tensor:
        """One vector, in the order of the network's parameters."""
        inputs, actions, old_log_probabilities, advantages, returns = (column.numpy() for column in batch)
        count, clip_range, precision = len(inputs), self._config.clip_range, np.exp(-self._log_std)
        outputs = self._actor.forward(np.vstack([inputs, imitation.inputs.numpy()]) if imitation else inputs)
        deviations = (actions - outputs[:count]) * precision
        squares = deviations**2
        log_probabilities = -0.5 * squares.sum(axis=1) - (self._log_std + 0.5 * math.log(2 * math.pi)).sum()
        ratios = np.exp(log_probabilities - old_log_probabilities)
        is_unclipped = np.where(advantages > 0, ratios <= 1 + clip_range, ratios >= 1 - clip_range)

        # Each `by_x` is the loss's derivative by x.
        by_log_probabilities = -advantages * ratios * is_unclipped / count
        by_log_std = by_log_probabilities @ (squares - 1) - self._config.entropy_weight
        by_outputs = by_log_probabilities[:, None] * deviations * precision
        if imitation:
            errors = outputs[count:] - imitation.actions.numpy()
            by_outputs = np.vstack([by_outputs, 2 * imitation.weight / len(errors) * errors])
        by_values = 2 * VALUE_WEIGHT / count * (self._critic.forward(inputs) - returns[:, None])
        parts = [by_log_std, *self._actor.backward(by_outputs), *self._critic.backward(by_values)]
        return torch.from_numpy(np.concatenate(parts, axis=None, dtype=np.float32))


class _Perceptron:
    """A multilayer perceptron's forward and backward passes, on its own weights."""

    def __init__(self, layers: nn.Sequential) -> None:
        linear = [layer for layer in layers if isinstance(layer, nn.Linear)]
        self._layers = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in linear]
        self._is_elu = isinstance(layers[1], nn.ELU)

    def forward(self, inputs: Array) -> Array:
        self._inputs = [inputs]  # of each layer
        for weight, bias in self._layers[:-1]:
            self._inputs.append(activate(self._inputs[-1] @ weight.T + bias, is_elu=self._is_elu))
        weight, bias = self._layers[-1]
        return np.asarray(self._inputs[-1] @ weight.T + bias)

    def backward(self, by_outputs: Array) -> list[Array]:
        """The derivatives by each layer's weight and bias, for the last `forward`."""
        parts: list[Array] = []
        ones = np.ones(len(by_outputs), np.float32)
        for depth in reversed(range(len(self._layers))):
            inputs = self._inputs[depth]
            parts = [by_outputs.T @ inputs, ones @ by_outputs, *parts]
            if depth:
                slopes = np.minimum(inputs, 0) + 1 if self._is_elu else 1 - inputs * inputs
                by_outputs = np.dot(by_outputs, self._layers[depth][0]) * slopes
        return parts
