"""PPO's update (Schulman et al., 2017): minibatch descent on the clipped objective."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from liberty_node.config import PpoConfig
from liberty_node.networks.actor_critic import ActorCritic
from liberty_node.networks.optimiser import Optimiser

VALUE_WEIGHT = 0.5
IMITATION_SHARE = 0.5  # relabelled steps in a minibatch, per ordinary step


class Batch(NamedTuple):
    inputs: Tensor
    actions: Tensor
    log_probabilities: Tensor  # under the policy that acted
    advantages: Tensor
    returns: Tensor


class Imitation(NamedTuple):
    inputs: Tensor
    actions: Tensor
    weight: float


def clipped_loss(log_ratios: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """−mean of min(ρA, clip(ρ, 1 ± ε)·A)."""
    ratios = log_ratios.exp()
    return -torch.minimum(
        ratios * advantages, ratios.clamp(1 - clip_range, 1 + clip_range) * advantages
    ).mean()


def optimise(
    network: ActorCritic,
    optimiser: Optimiser,
    batch: Batch,
    imitation: Imitation | None,
    config: PpoConfig,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Returns figures from the last minibatch."""
    size = len(batch.inputs)
    for _ in range(config.epochs):
        order = torch.as_tensor(rng.permutation(size), device=batch.inputs.device)
        columns = (column[order].tensor_split(max(1, size // config.minibatch)) for column in batch)
        for inputs, actions, old_log_probabilities, advantages, returns in zip(*columns, strict=True):
            encoded = network.encoder(inputs)
            outputs = network.actor(encoded)
            log_ratios = network.log_probability(outputs, actions) - old_log_probabilities
            value_loss = torch.nn.functional.mse_loss(network.critic(encoded).squeeze(-1), returns)
            loss = clipped_loss(log_ratios, advantages, config.clip_range).add(value_loss, alpha=VALUE_WEIGHT)
            if config.entropy_weight:
                loss = loss - config.entropy_weight * network.entropy(outputs)
            if imitation is not None:
                rows = rng.integers(len(imitation.inputs), size=max(1, int(IMITATION_SHARE * len(inputs))))
                errors = network.actor(imitation.inputs[rows]) - imitation.actions[rows]
                loss = loss + imitation.weight * errors.square().sum(-1).mean()
            optimiser.descend(loss)
    return {
        "value_loss": value_loss.item(),
        "entropy": network.entropy(outputs).item(),
        "kl": (log_ratios.expm1() - log_ratios).mean().item(),
    }
