"""The gradient of PPO's loss, derived by hand. For small networks that is quicker than autograd."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from liberty_node.config import PpoConfig
from liberty_node.networks.actor_critic import ActorCritic
from liberty_node.networks.perceptron import Perceptron
from liberty_node.ppo.objective import VALUE_WEIGHT, Batch, Imitation


class DirectGradient:
    """The gradient of `objective.loss`, in NumPy.

    It shares the network's memory, so it follows the optimiser's steps.
    """

    def __init__(self, network: ActorCritic, config: PpoConfig) -> None:
        assert network.log_std is not None
        self._config, self._log_std = config, network.log_std.detach().numpy()
        self._actor, self._critic = Perceptron(network.actor), Perceptron(network.critic)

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
        parts = [by_log_std, self._actor.gradient(by_outputs), self._critic.gradient(by_values)]
        return torch.from_numpy(np.concatenate(parts, axis=None, dtype=np.float32))
