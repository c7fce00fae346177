"""RFF-Q, the paper's baseline: Q-learning on the same features, with ε-greedy exploration."""

from collections.abc import Mapping

import numpy as np

from armscout_core.agent import Agent, Transition
from armscout_core.arrays import Array
from armscout_core.task import Observation, Task
from emuq_node.config import RffqConfig
from emuq_node.encoding import Encoding


class Rffq(Agent):
    def __init__(self, task: Task, config: RffqConfig) -> None:
        super().__init__(task, config)
        self.config = config
        self.encoding = Encoding(task, config, goal_in_state=True)
        self.q_weights = np.zeros(config.features)

    def act(self, observation: Observation) -> Array:
        if self.plan.learning and self.plan.rng.random() < self.config.epsilon:
            return self.random_action()
        values = self._values(observation)
        # Until the first reward every action ties, and always taking the first would not explore.
        best = self.plan.rng.choice(np.flatnonzero(values == values.max()))
        return np.asarray(self.encoding.candidates[best])

    def learn(self, transition: Transition) -> None:
        future = 0.0 if transition.terminated else self._values(transition.after).max()
        action = self.encoding.action(transition.action)
        phi = self.encoding.features.with_action(self._state_features(transition.before), action)
        error = transition.reward + self.config.gamma * future - phi @ self.q_weights
        self.q_weights += self.config.learning_rate * error * phi

    def tensors(self) -> dict[str, Array]:
        return self.encoding.tensors() | {"q_weights": self.q_weights}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        self.encoding.restore(tensors)
        self.q_weights[:] = tensors["q_weights"]

    def _state_features(self, observation: Observation) -> Array:
        return self.encoding.features.of_state(self.encoding.state(observation))

    def _values(self, observation: Observation) -> Array:
        phi = self.encoding.features.with_candidates(self._state_features(observation))
        return np.asarray(phi @ self.q_weights)
