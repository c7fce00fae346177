"""An agent of your own: it learns how each torque moves the hand, and pushes towards the goal."""

from typing import Any

import numpy as np

import armscout


class LinearConfig(armscout.RunConfig):
    gain: float = 8.0
    """The action for each m that the hand is from the goal."""


class Linear(armscout.Agent):
    config_class = LinearConfig

    def __init__(self, task: Any, config: LinearConfig) -> None:
        super().__init__(task, config)
        self.gain = config.gain
        self.effects = np.zeros((*task.action_space.shape, 3))  # the hand's motion, summed for each action

    def act(self, observation: Any) -> np.ndarray:
        if self.plan.learning:
            return self.random_action()
        directions = self.effects / (np.linalg.norm(self.effects, axis=1, keepdims=True) + 1e-9)
        return np.clip(self.gain * directions @ (observation.goal - observation.achieved), -1, 1)

    def learn(self, transition: Any) -> None:
        self.effects += np.outer(transition.action, transition.after.achieved - transition.before.achieved)

    def tensors(self) -> dict[str, np.ndarray]:
        return {"effects": self.effects}

    def restore(self, tensors: Any) -> None:
        self.effects = tensors["effects"].copy()
