"""Q-learning on Fourier features, and RFF-Q, the paper's baseline, which explores ε-greedily."""

from collections.abc import Mapping

import numpy as np
from gymnasium.spaces import flatdim

from armscout_core.arrays import Array
from armscout_core.errors import InputError, RunError
from armscout_core.learning.agent import Agent
from armscout_core.tasks.task import Observation, Task, Transition
from emuq_node.config import QLearningConfig, RffqConfig
from emuq_node.encoding import TaskEncoding, require_encodable

MAX_BASIS = 2**16


def require_fit(task: Task, config: QLearningConfig) -> None:
    require_encodable(task, config)
    dimensions = sum(map(flatdim, (task.state_space, task.goal_space, task.action_space)))
    if (config.fourier_order + 1) ** dimensions > MAX_BASIS:
        size = f"{config.fourier_order + 1}^{dimensions} features"
        raise InputError(f"that Fourier basis has {size}, over the limit of {MAX_BASIS:,}", "fourier_order")


class QLearning(Agent):
    """Linear Q-learning that acts greedily. A subclass says how it explores."""

    def __init__(self, task: Task, config: QLearningConfig) -> None:
        super().__init__(task, config)
        self.config = config
        self.encoding = TaskEncoding(task, config, goal_in_state=True, fourier_order=config.fourier_order)
        self.q_weights = np.zeros(self.encoding.features.size)
        # Features are cosines and sines in turn, and the Fourier basis has no sines.
        self._learns = np.resize([1, not config.fourier_order], len(self.q_weights))

    def act(self, observation: Observation) -> Array:
        return np.asarray(self.encoding.candidates[self.best(self.options(observation) @ self.q_weights)])

    def learn(self, transition: Transition) -> None:
        future = 0.0 if transition.terminated else (self.options(transition.after) @ self.q_weights).max()
        phi = self.phi(transition)
        error = transition.reward + self.config.gamma * future - phi @ self.q_weights
        if not abs(error) < 1e30:
            raise RunError("Q-learning diverged; try a lower learning_rate")
        self.q_weights += self.config.learning_rate * error * phi * self._learns

    def tensors(self) -> dict[str, Array]:
        return self.encoding.tensors() | {"q_weights": self.q_weights}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        self.encoding.restore(tensors)
        self.q_weights[:] = tensors["q_weights"]

    def best(self, scores: Array) -> int:
        """Until the first reward every action ties, so this rule decides how it explores."""
        tied = np.flatnonzero(scores == scores.max())
        return int(self.plan.rng.choice(tied) if self.config.ties == "random" else tied[0])

    def options(self, observation: Observation) -> Array:
        """φ(s, aₖ) for every candidate, (K, M)."""
        return self.encoding.features.with_candidates(self._state_features(observation))

    def phi(self, transition: Transition) -> Array:
        action = self.encoding.action(transition.action)
        return self.encoding.features.with_action(self._state_features(transition.before), action)

    def _state_features(self, observation: Observation) -> Array:
        return self.encoding.features.of_state(self.encoding.state(observation))


class Rffq(QLearning):
    """RFF-Q: Q-learning that explores ε-greedily."""

    config: RffqConfig

    def act(self, observation: Observation) -> Array:
        if self.plan.learning and self.plan.rng.random() < self.config.epsilon:
            return self.random_action()
        return super().act(observation)
