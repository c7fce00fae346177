"""DORA (Fox, Choshen and Loewenstein, 2018), with E-values that are linear in RFF-Q's features."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from armscout_core.arrays import Array
from armscout_core.tasks.task import Observation, Task, Transition
from emuq_node.baselines.q_learning import QLearning
from emuq_node.config import DoraConfig

MIN_COUNT = 1e-9


class Dora(QLearning):
    """Q-learning that explores by E-values.

    E is learned by SARSA with no reward, so it falls with each visit to (s, a) and to what follows it.
    """

    config: DoraConfig

    def __init__(self, task: Task, config: DoraConfig) -> None:
        super().__init__(task, config)
        self.e_weights = np.zeros_like(self.q_weights)  # E = sigmoid(w · φ) starts at a half

    def counts(self, observation: Observation) -> Array:
        """The generalised visit counter of each candidate: log E to the base 1 − α, from E's start."""
        e_values = expit(self.options(observation) @ self.e_weights)
        return np.asarray(np.log(2 * e_values) / np.log1p(-self.config.count_rate))

    def act(self, observation: Observation) -> Array:
        if not self.plan.learning:
            return super().act(observation)
        return np.asarray(self.encoding.candidates[self._explore(observation)])

    def learn(self, transition: Transition) -> None:
        super().learn(transition)
        phi, after = self.phi(transition), transition.after
        future = (
            0.0
            if transition.terminated
            else expit(self.options(after)[self._explore(after)] @ self.e_weights)
        )
        error = self.config.eta * future - expit(phi @ self.e_weights)
        self.e_weights += 4 * self.config.count_rate * error * phi  # the sigmoid's slope starts at a quarter

    def tensors(self) -> dict[str, Array]:
        return super().tensors() | {"e_weights": self.e_weights}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        super().restore(tensors)
        self.e_weights[:] = tensors["e_weights"]

    def _explore(self, observation: Observation) -> int:
        """The paper's LLL rule for a softmax: the action furthest behind its share of the visits."""
        preference = self.options(observation) @ self.q_weights / self.config.temperature
        return self.best(preference - np.log(np.maximum(self.counts(observation), MIN_COUNT)))
