"""LIBERTY's inverse dynamic bisimulation metric, and the two models that it is learned from."""

from typing import TypeVar

import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from armscout_core.arrays import Array
from liberty_node.networks.actor_critic import action_size, mlp
from liberty_node.shaping.bonus import EMBEDDING, HIDDEN

MIN_STD = 0.01  # of the dynamics model, in standard deviations of the state

T = TypeVar("T", Tensor, Array)


def metric_target(reward_gap: T, transition_gap: T, action_gap: T, gamma: float) -> T:
    """The right side of equation 4: |r_i − r_j| + γ·W(P_i, P_j) + γ·‖I_i − I_j‖₁."""
    return reward_gap + gamma * transition_gap + gamma * action_gap


def gaussian_w2(mean_i: Tensor, std_i: Tensor, mean_j: Tensor, std_j: Tensor) -> Tensor:
    """The 2-Wasserstein distance between diagonal Gaussians, over the last axis."""
    return ((mean_i - mean_j).square() + (std_i - std_j).square()).sum(-1).sqrt()


class BisimulationMetric(nn.Module):
    """A learned distance d(s_i, s_j) = ‖f(s_i) − f(s_j)‖₁, which is a pseudometric for any f."""

    def __init__(
        self, state_size: int, space: Box | Discrete, generator: torch.Generator, *, inverse_dynamics: bool
    ) -> None:
        super().__init__()
        actions = action_size(space)
        self._is_discrete = isinstance(space, Discrete)
        self.embedding = mlp(state_size, HIDDEN, EMBEDDING, generator, gain=0.1)
        self.dynamics = mlp(state_size + actions, HIDDEN, 2 * state_size, generator, gain=0.1)
        self.inverse = mlp(2 * state_size, HIDDEN, actions, generator, gain=0.1) if inverse_dynamics else None

    def distance(self, states: Tensor, others: Tensor) -> Tensor:
        gaps: Tensor = self.embedding(states) - self.embedding(others)
        return gaps.abs().sum(-1)

    def predict_next(self, states: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and standard deviation of the next state."""
        change, spread = self.dynamics(torch.cat([states, actions], -1)).chunk(2, -1)
        return states + change, nn.functional.softplus(spread) + MIN_STD

    def predict_action(self, states: Tensor, next_states: Tensor) -> Tensor:
        """The action between two states, or the probabilities of discrete ones."""
        assert self.inverse is not None
        outputs: Tensor = self.inverse(torch.cat([states, next_states - states], -1))
        return outputs.softmax(-1) if self._is_discrete else outputs

    def losses(
        self, states: Tensor, actions: Tensor, rewards: Tensor, next_states: Tensor, gamma: float
    ) -> dict[str, Tensor]:
        """For a shuffled batch, in which each step is paired with its neighbour."""
        mean, std = self.predict_next(states, actions)
        losses = {"dynamics_loss": (0.5 * ((next_states - mean) / std).square() + std.log()).mean()}
        action_gap = torch.zeros_like(rewards)
        if self.inverse is not None:
            predicted = self.predict_action(states, next_states)
            losses["inverse_loss"] = (predicted - actions).square().mean()  # equation 3
            action_gap = (predicted - predicted.roll(1, 0)).abs().sum(-1)
        with torch.no_grad():
            transition_gap = gaussian_w2(mean, std, mean.roll(1, 0), std.roll(1, 0))
            target = metric_target((rewards - rewards.roll(1, 0)).abs(), transition_gap, action_gap, gamma)
        embedded = self.embedding(states)
        distance = (embedded - embedded.roll(1, 0)).abs().sum(-1)
        return losses | {"metric_loss": (distance - target).square().mean()}  # equation 5
