"""PPO's update: minibatch descent on its loss."""

from collections.abc import Iterator

import numpy as np
import torch

from liberty_node.config import PpoConfig
from liberty_node.networks.actor_critic import ActorCritic
from liberty_node.networks.optimiser import Optimiser
from liberty_node.ppo.gradient import DirectGradient
from liberty_node.ppo.objective import Batch, Imitation, figures_of, loss

IMITATION_SHARE = 0.5  # relabelled steps in a minibatch, per ordinary step


def optimise(
    network: ActorCritic,
    optimiser: Optimiser,
    batch: Batch,
    imitation: Imitation | None,
    config: PpoConfig,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Returns figures from the last minibatch."""
    gradient = DirectGradient(network, config) if DirectGradient.suits(network) else None
    count = max(1, len(batch.inputs) // config.minibatch)
    for number, minibatch in enumerate(_minibatches(batch, count, config.epochs, rng), 1):
        if number == count * config.epochs:
            figures = figures_of(network, minibatch)
        examples = imitation and _drawn(imitation, len(minibatch.inputs), rng)
        if gradient:
            optimiser.step(gradient(minibatch, examples))
        else:
            optimiser.descend(loss(network, minibatch, examples, config))
    return figures


def _minibatches(batch: Batch, count: int, epochs: int, rng: np.random.Generator) -> Iterator[Batch]:
    for _ in range(epochs):
        order = torch.as_tensor(rng.permutation(len(batch.inputs)), device=batch.inputs.device)
        columns = (column.index_select(0, order).tensor_split(count) for column in batch)
        yield from map(Batch._make, zip(*columns, strict=True))


def _drawn(imitation: Imitation, steps: int, rng: np.random.Generator) -> Imitation:
    rows = rng.integers(len(imitation.inputs), size=max(1, int(IMITATION_SHARE * steps)))
    return Imitation(imitation.inputs[rows], imitation.actions[rows], imitation.weight)
