"""What LIBERTY's shaping and its baselines share: a reward from a model that learns between rollouts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from armscout_core.arrays import Array
from liberty_node.config import BonusConfig
from liberty_node.networks.actor_critic import arrays_of, load_arrays
from liberty_node.networks.moments import Moments
from liberty_node.networks.optimiser import Optimiser

LEARNING_RATE = 1e-3
MINIBATCH = 512
HIDDEN = 64
EMBEDDING = 32


@dataclass(frozen=True)
class Experience:
    """T steps of N environments. Every array starts with (T, N)."""

    states: Array
    actions: Array  # one-hot if discrete
    rewards: Array
    next_states: Array
    origins: Array  # s₀: the first state of each step's episode
    terminated: Array
    ended: Array  # terminated, or timed out


class Minibatch(NamedTuple):
    """Some of an `Experience`, as tensors, with the states standardised."""

    states: Tensor
    actions: Tensor
    rewards: Tensor
    next_states: Tensor


@dataclass(frozen=True)
class Setup:
    """What a bonus is built from."""

    state_size: int
    space: Box | Discrete
    gamma: float
    config: BonusConfig
    seed: int
    device: str = "cpu"


class Bonus:
    """A learned reward on top of the task's.

    A subclass gives `build`, `losses`, and either `novelty` or its own `rewards`.
    For each rollout, call `rewards` once and then `update`.
    """

    passes = 1

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.model = self.build(torch.Generator().manual_seed(setup.seed)).to(setup.device)
        self._optimiser = Optimiser(self.model, LEARNING_RATE)
        self.moments = Moments(setup.state_size)
        self._sizes = Moments(1)

    def build(self, generator: torch.Generator) -> nn.Module:
        raise NotImplementedError

    def losses(self, steps: Minibatch) -> dict[str, Tensor]:
        """Of a shuffled minibatch. Their sum is minimised."""
        raise NotImplementedError

    def novelty(self, steps: Experience) -> Array:
        """The bonus (T, N), at any scale."""
        raise NotImplementedError

    def rewards(self, steps: Experience) -> Array:
        """The novelty, scaled so that its root mean square so far is `shaping_scale`."""
        if not self.moments.count:  # states of an unknown scale would set the bonus's for good
            return np.zeros(steps.rewards.shape)
        with torch.no_grad():
            novelty = self.novelty(steps)
        self._sizes.update(novelty**2)
        return np.asarray(self.setup.config.shaping_scale * novelty / (self._sizes.mean**0.5 + 1e-12))

    def update(self, steps: Experience, rng: np.random.Generator) -> dict[str, float]:
        """Each pass covers a random half of `steps`, which keeps the cost low. Returns the last losses."""
        self.moments.update(steps.states)
        size = steps.rewards.size
        for _ in range(self.passes):
            chosen = rng.permutation(size)[: max(size // 2, MINIBATCH)]
            for rows in np.array_split(chosen, max(1, len(chosen) // MINIBATCH)):
                self._last_learned = np.unravel_index(rows, steps.rewards.shape)
                losses = self.losses(self.tensors_of(steps, self._last_learned))
                self._optimiser.descend(torch.stack(list(losses.values())).sum())
        return {name: loss.item() for name, loss in losses.items()}

    def is_finite(self) -> bool:
        return self._optimiser.is_finite()

    def scales(self) -> dict[str, Array]:
        """The arrays to save beside the model."""
        return {"moments": self.moments.table, "sizes": self._sizes.table}

    def tensors(self) -> dict[str, Array]:
        scales = {f"shaping.{name}": array for name, array in self.scales().items()}
        return arrays_of(self.model, "shaping.") | scales | self._optimiser.arrays("training.shaping.")

    def restore(self, tensors: Mapping[str, Array]) -> None:
        load_arrays(self.model, tensors, "shaping.")
        for name, array in self.scales().items():
            array[:] = tensors[f"shaping.{name}"].reshape(array.shape)
        self._optimiser.load(tensors, "training.shaping.")

    def tensors_of(self, steps: Experience, at: tuple[Array, ...] = ()) -> Minibatch:
        actions, rewards = (self.tensor(column[at]) for column in (steps.actions, steps.rewards))
        return Minibatch(self.inputs(steps.states[at]), actions, rewards, self.inputs(steps.next_states[at]))

    def inputs(self, states: Array) -> Tensor:
        return self.tensor(self.moments.normalise(states))

    def tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.setup.device)
