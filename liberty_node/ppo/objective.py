"""PPO's loss (Schulman et al., 2017), with our hindsight term. `gradient.py` must change with it."""

from typing import NamedTuple

import torch
from torch import Tensor

from liberty_node.config import PpoConfig
from liberty_node.networks.actor_critic import ActorCritic

VALUE_WEIGHT = 0.5


class Batch(NamedTuple):
    """The steps of one descent on PPO's loss."""

    inputs: Tensor
    actions: Tensor
    log_probabilities: Tensor  # under the policy that acted
    advantages: Tensor
    returns: Tensor


class Imitation(NamedTuple):
    """Relabelled steps whose actions the policy is drawn towards, and how strongly."""

    inputs: Tensor
    actions: Tensor
    weight: float


def clipped_loss(log_ratios: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """−mean of min(ρA, clip(ρ, 1 ± ε)·A)."""
    ratios = log_ratios.exp()
    return -torch.minimum(
        ratios * advantages, ratios.clamp(1 - clip_range, 1 + clip_range) * advantages
    ).mean()


def loss(network: ActorCritic, batch: Batch, imitation: Imitation | None, config: PpoConfig) -> Tensor:
    outputs, log_ratios, value_loss = _judged(network, batch)
    total = clipped_loss(log_ratios, batch.advantages, config.clip_range) + VALUE_WEIGHT * value_loss
    if config.entropy_weight:
        total = total - config.entropy_weight * network.entropy(outputs)
    if imitation is not None:
        errors = network.actor(imitation.inputs) - imitation.actions
        total = total + imitation.weight * errors.square().sum(-1).mean()
    return total


def figures_of(network: ActorCritic, batch: Batch) -> dict[str, float]:
    """For the run's metrics."""
    with torch.no_grad():
        outputs, log_ratios, value_loss = _judged(network, batch)
    return {
        "value_loss": value_loss.item(),
        "entropy": network.entropy(outputs).item(),
        "kl": (log_ratios.expm1() - log_ratios).mean().item(),
    }


def _judged(network: ActorCritic, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """The actor's outputs, the log ratios to the policy that acted, and the critic's mean squared error."""
    encoded = network.encoder(batch.inputs)
    outputs = network.actor(encoded)
    log_ratios = network.log_probability(outputs, batch.actions) - batch.log_probabilities
    return outputs, log_ratios, (network.critic(encoded).squeeze(-1) - batch.returns).square().mean()
